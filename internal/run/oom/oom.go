// Package oom turns running out of memory into one message and a failed run.
//
// When Go's runtime is refused memory it prints every stack and exits with status 2, and no Go code can step in.
// So where the process has a limit on memory, a child does the work, and its parent reads what the runtime prints.
// Without such a limit there is no child, and no cost.
package oom

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/report"
)

// Error says that the host would give no more memory.
type Error struct{}

func (Error) Error() string {
	return strings.Join(append([]string{"out of memory: the host would give the simulation no more"}, limits()...), "; ")
}

// Unwrap returns the error that a refused mapping gives too.
func (Error) Unwrap() error { return syscall.ENOMEM }

// limits describes the limits on this process's memory.
func limits() (descriptions []string) {
	const unlimited = 1<<63 - 1 // or more
	for _, limit := range []struct {
		resource int
		name     string
	}{{syscall.RLIMIT_AS, "address space (ulimit -v)"}, {syscall.RLIMIT_DATA, "data (ulimit -d)"}} {
		var set syscall.Rlimit
		if syscall.Getrlimit(limit.resource, &set) == nil && set.Cur < unlimited {
			descriptions = append(descriptions, fmt.Sprintf("%s is limited to %s", limit.name, humanize.IBytes(set.Cur)))
		}
	}
	return descriptions
}

// Limited reports whether this process has a limit on its memory.
func Limited() bool { return len(limits()) > 0 }

const (
	childVariable = "GFXSIM_CHILD"
)

// A child's descriptor 2 leads to its parent, since Go's runtime writes there. It also has these.
const (
	realStderr    = 3
	interruptPipe = 4 // a byte asks the child to stop in good order
)

// toParent is nil unless this process is a child.
var toParent *os.File

// IsChild reports whether Adopt has found a parent.
func IsChild() bool { return toParent != nil }

// Adopt sets up a process that RunChild started, and returns a context that ends when the parent interrupts it.
// In any other process it does nothing, and the context never ends.
func Adopt() context.Context {
	if os.Getenv(childVariable) == "" {
		return context.Background()
	}
	_ = os.Unsetenv(childVariable) // the name is valid
	syscall.CloseOnExec(realStderr)
	syscall.CloseOnExec(interruptPipe)
	toParent = os.Stderr
	os.Stderr = os.NewFile(realStderr, "/dev/stderr")
	ctx, interrupt := context.WithCancel(context.Background())
	go func() {
		pipe, request := os.NewFile(interruptPipe, "interrupt"), make([]byte, 1)
		for {
			if _, err := pipe.Read(request); err != nil { // the parent was killed, so the user wants no more of this
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
			interrupt()
		}
	}()
	return ctx
}

// The kinds of note that a child leaves for its parent, each on a line with a quoted value.
const (
	runNote   = "gfxsim-run-directory"
	retryNote = "gfxsim-retry-with"
)

var anyNote = lazy.Regexp(`(?m)^(` + runNote + `|` + retryNote + `) (".*")\n`)

func note(kind string, values ...string) {
	for _, value := range values {
		if IsChild() {
			_, _ = fmt.Fprintf(toParent, "%s %q\n", kind, value) // without a parent nobody needs it
		}
	}
}

func notes(printed, kind string) (values []string) {
	for _, m := range anyNote().FindAllStringSubmatch(printed, -1) {
		if value, err := strconv.Unquote(m[2]); err == nil && m[1] == kind {
			values = append(values, value)
		}
	}
	return values
}

// NoteRun tells the parent, if any, of a run directory that it must mark if this process dies.
func NoteRun(dir string) { note(runNote, dir) }

// NoteRetry asks the parent, if any, to run the command again with more arguments if this process dies.
func NoteRetry(args ...string) { note(retryNote, args...) }

// runtimeIsRefused matches the ways in which Go's runtime dies of it.
var runtimeIsRefused = lazy.Regexp(`(?m)^fatal error: .*(out of memory|allocate memory|failed to reserve|newosproc)` +
	`|^runtime/cgo: pthread_create failed` +
	// The garbage collector uses some of its memory without checking that it got any.
	`|^SIGSEGV.*\nPC=.* addr=0x[0-9a-f]{1,3}\n\ngoroutine 0 .*\nruntime\.`)

// RunChild runs this executable again with some arguments, and returns its exit status.
// Ending ctx interrupts it. If it runs out of memory its runs are marked as failed, and the error is an Error.
func RunChild(ctx context.Context, args ...string) (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	interrupted, interrupt, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer interrupted.Close()
	defer interrupt.Close()
	var printed bytes.Buffer
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = os.Args[0]
	cmd.Env = append(os.Environ(), childVariable+"=1")
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = &printed
	cmd.ExtraFiles = []*os.File{os.Stderr, interrupted}
	cmd.Cancel = func() error {
		_, err := interrupt.Write([]byte{0})
		return err
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}

	if runtimeIsRefused().Match(printed.Bytes()) {
		err = Error{}
	} else {
		_, _ = os.Stderr.Write(anyNote().ReplaceAll(printed.Bytes(), nil)) // any other crash is shown as it is
		if cmd.ProcessState.Exited() {
			return cmd.ProcessState.ExitCode(), nil
		}
		err = fmt.Errorf("the simulation was killed (%v), perhaps for want of memory: %w", cmd.ProcessState, syscall.ENOMEM)
	}
	for _, dir := range notes(printed.String(), runNote) {
		_ = report.Abandon(dir, report.Failed, err.Error()) // the run may have been discarded
	}
	if more := notes(printed.String(), retryNote); more != nil && ctx.Err() == nil {
		return RunChild(ctx, slices.Concat(args, more)...)
	}
	return 0, err
}
