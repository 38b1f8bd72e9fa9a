package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/sim"
)

// Every point of a program reads a copy of the sweep's standard input, which is kept in the sweep's directory.
//
// A pipe may never end, as under ssh, and most programs never read it. So points do not wait for the copy.
// One that starts before the copy is whole gets a pipe, which is filled once it is.
const (
	stdinFile  = "stdin"
	stdinInput = "the standard input" // its name among a point's inputs

	maxPipedInput = 4 * sim.GiB
	// stdinPatience is how long a pipe is given to end before the points start.
	stdinPatience = 200 * time.Millisecond
	stdinPeriod   = 50 * time.Millisecond
)

// stdinCopy is a copy of standard input in a temporary file. Its other fields may be read once done is closed.
type stdinCopy struct {
	done chan struct{}
	path string
	err  error
}

// copyStdin starts a copy in dir, and waits for it unless it is of a pipe that is slow to end. A terminal counts as empty.
func copyStdin(stdin *os.File, dir string) (*stdinCopy, error) {
	c := &stdinCopy{done: make(chan struct{}), path: filepath.Join(dir, "."+stdinFile+"-partial")}
	out, err := os.Create(c.path)
	if err != nil {
		return nil, err
	}
	var patience <-chan time.Time // for ever
	fill := func() error { return nil }
	switch info, err := stdin.Stat(); {
	case err != nil || info.Mode()&fs.ModeCharDevice != 0:
	case info.Mode().IsRegular():
		fill = func() error { return copyRest(out, stdin) }
	default:
		fill = func() error { return copyPipe(out, stdin) }
		patience = time.After(stdinPatience)
	}
	go func() {
		c.err = cmp.Or(fill(), out.Close())
		close(c.done)
	}()
	select {
	case <-c.done:
	case <-patience:
	}
	return c, nil
}

// copyRest leaves the file's position as it is, for whoever reads it next.
func copyRest(out io.Writer, file *os.File) error {
	at, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		_, err = io.Copy(out, io.NewSectionReader(file, at, math.MaxInt64-at))
	}
	return err
}

func copyPipe(out io.Writer, pipe io.Reader) error {
	n, err := io.Copy(out, io.LimitReader(pipe, int64(maxPipedInput)+1))
	if sim.Bytes(n) > maxPipedInput {
		return fmt.Errorf("it has more than the limit of %v for a pipe; redirect it from a file", maxPipedInput)
	}
	return err
}

func (c *stdinCopy) whole() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// changedStdin says so if a complete point had another standard input, or returns "".
func (s *Sweep) changedStdin(ctx context.Context) (string, error) {
	for _, o := range s.outcomes {
		if o == nil || o.Status != report.Complete || o.Inputs[stdinInput] == "" {
			continue
		}
		if !s.stdin.whole() {
			if o.Inputs[stdinInput] == digestText("") { // nothing has shown that the program reads it; merge checks again
				continue
			}
			fmt.Fprintln(os.Stderr, "gfxsim: waiting for the end of standard input, to compare it with that of the finished points")
		}
		select {
		case <-ctx.Done():
			return "", sim.ErrInterrupted
		case <-s.stdin.done:
		}
		if s.stdin.err == nil && s.digests.of(s.stdin.path) != o.Inputs[stdinInput] {
			return stdinInput + " has changed", nil
		}
	}
	return "", nil
}

// publish gives the copy its name as soon as it is whole. If the copy fails, it calls stop.
func (c *stdinCopy) publish(dir string, stop func(error)) error {
	path := filepath.Join(dir, stdinFile)
	rename := func() error {
		<-c.done
		if c.err != nil {
			return fmt.Errorf("cannot keep standard input for the points: %w", c.err)
		}
		return os.Rename(c.path, path)
	}
	if c.whole() {
		return rename()
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	go func() {
		if err := rename(); err != nil {
			stop(err)
		}
	}()
	return nil
}

// openStdin returns a point's standard input. Ending ctx stops filling it.
func openStdin(ctx context.Context, dir string) (*os.File, error) {
	path := filepath.Join(dir, stdinFile)
	if file, err := os.Open(path); !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	stdin, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer pipe.Close()
		for ctx.Err() == nil {
			if file, err := os.Open(path); err == nil {
				defer file.Close()
				_, _ = io.Copy(pipe, file) // the program need not read it all
				return
			}
			time.Sleep(stdinPeriod)
		}
	}()
	return stdin, nil
}
