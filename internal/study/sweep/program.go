package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/sim"
)

// runProgram runs a program's point, and notes in result what it read.
func (r *runner) runProgram(ctx context.Context, s session.Settings, command []string, result *outcome) (report.Run, error) {
	ctx, stopFilling := context.WithCancel(ctx)
	defer stopFilling()
	stdin, err := openStdin(ctx, r.dir)
	if err != nil {
		return report.Run{}, err
	}
	defer stdin.Close()
	output, err := os.Create(filepath.Join(s.Out, outputFile))
	if err != nil {
		return report.Run{}, err
	}
	defer output.Close()

	began := time.Now()
	p := program.Program{Command: command, Settings: s, Library: r.library, Quiet: true, NoteReads: true, Stdin: stdin, Stdout: output, Stderr: output}
	ended, err := p.Run(ctx)
	if err != nil {
		return report.Run{}, err
	}
	result.Variables = ended.Reads.Variables
	if err := r.noteFiles(result.Inputs, command, ended.Reads.Files, began); err != nil {
		return report.Run{}, err
	}
	r.noteStdin(result.Inputs, stdin)

	run := ended.Run
	switch signal := syscall.Signal(ended.Status - program.KilledBySignal); {
	case run.Status == report.Interrupted || signal == syscall.SIGINT || signal == syscall.SIGTERM:
		return run, sim.ErrInterrupted // the signal may reach the program before it reaches us
	case run.Error != "" || ended.Status != 0:
		printed, _ := filepath.Rel(r.dir, output.Name()) // it is within
		return run, fmt.Errorf("%s; see %s", cmp.Or(run.Error, fmt.Sprint("the program ended with status ", ended.Status)), printed)
	case ended.Dir == "":
		return run, errors.New("the program made no GPU call")
	}
	return run, r.keepFigures(s.Out, &run)
}

// noteFiles takes as inputs the program, and the files that it used or has as arguments and left unchanged.
func (r *runner) noteFiles(inputs map[string]string, command, used []string, began time.Time) error {
	path, _ := exec.LookPath(command[0]) // it has just run
	here, err := syscall.Getwd()         // unlike os.Getwd it has no links, like the program's own
	if err != nil {
		return err
	}
	for i, name := range slices.Concat(used, []string{path}, command[1:]) {
		name = strings.TrimPrefix(name, here+"/") // so that the study can be moved
		switch info, err := os.Stat(name); {
		case errors.Is(err, fs.ErrNotExist) && i < len(used):
			inputs[name] = absent
		case err != nil || !info.Mode().IsRegular():
		// A time in the future is that of a file server whose clock is ahead.
		case info.ModTime().Before(began) || info.ModTime().After(time.Now()):
			inputs[name] = r.digests.of(name)
		}
	}
	return nil
}

// noteStdin takes standard input as an input, unless it can be seen that the program left it unread.
func (r *runner) noteStdin(inputs map[string]string, stdin *os.File) {
	digest := r.digests.of(filepath.Join(r.dir, stdinFile))
	read, err := stdin.Seek(0, io.SeekCurrent)
	unread := err == nil && read == 0 && digest != digestText("")
	if digest != absent && !unread {
		inputs[stdinInput] = digest
	}
}

// keepFigures writes the figures that a program printed to its results.csv.
func (r *runner) keepFigures(dir string, run *report.Run) error {
	output, err := os.Open(filepath.Join(dir, outputFile))
	if err != nil {
		return err
	}
	defer output.Close()
	rows, whole := r.readFigures(output)
	if !whole {
		text := fmt.Sprintf("the program printed more than %d kinds or %d rows of figures, and results.csv has only the first; choose some with --figure",
			maxFigureColumns, maxFigureRows)
		run.Warnings = append(run.Warnings, sim.Warning{Kind: sim.WarnProgram, Text: text})
	}
	if len(rows) == 0 {
		return nil
	}
	if err := report.WriteResults(dir, rows); err != nil {
		return &report.WriteError{Err: err}
	}
	return nil
}
