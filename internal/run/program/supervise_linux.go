package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
)

// supervise runs a command, schedules its processes, and serves them the node unless the command takes that itself.
func (p Program) supervise(ctx context.Context, r Request, cmd *exec.Cmd) (usedGPU bool, err error) {
	table, err := turns.NewTable(r.HostTime == session.Measured)
	if err != nil {
		return false, fmt.Errorf("cannot share memory with the program: %w", err)
	}
	defer table.Close()
	defer table.End()
	// An orphan stays a descendant, which is how the run knows its own.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return false, err
	}
	progress := &session.Progress{}
	n := newSharedNode(r, table, p.Command, progress.Above(cmp.Or(p.Stderr, io.Discard)), progress)
	n.mayHandOver, progress.Simulating = true, n.simulating.Load

	cmd.Env = append(cmd.Env, turns.Variable+"="+table.Path())
	// The program is interrupted if gfxsim is killed, or it would simulate on with nobody waiting.
	// The kernel watches the thread that starts it, which must therefore be locked.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return false, fmt.Errorf("cannot run %s: %w", p.Command[0], err)
	}
	n.scheduler.SetRoot(cmd.Process.Pid)
	stop := interruptTheRest(ctx, table)
	broken := n.serveUntilEnd(ctx, cmd)
	stop()
	if n.session == nil {
		return n.handedOver, cmp.Or(broken, n.unstarted)
	}
	if broken != nil {
		n.Blame(broken)
	}
	defer n.server.Close()
	if state := cmd.ProcessState; !state.Success() {
		n.Blame(errors.New(howItEnded(state)))
	}
	interrupted := ctx.Err() != nil || wasInterrupted(cmd.ProcessState)
	summary, err := n.close(interrupted)
	if !r.Quiet {
		_ = summary.Print(n.log)
	} else if n.vanished() && !interrupted {
		_, _ = fmt.Fprintln(n.log, "gfxsim:", n.cause)
	}
	return true, cmp.Or(broken, err)
}

// wasInterrupted matters because Ctrl-C may end the command before gfxsim has noticed it.
func wasInterrupted(state *os.ProcessState) bool {
	wait, ok := state.Sys().(syscall.WaitStatus)
	return ok && wait.Signaled() && wait.Signal() == syscall.SIGINT
}

// interruptTheRest passes an interrupt on to the command's descendants if it does not do so itself, as a shell that waits for one does not.
func interruptTheRest(ctx context.Context, table *turns.Table) (stop func()) {
	const grace = time.Second
	ended, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		select {
		case <-ctx.Done():
		case <-ended:
		}
		select {
		case <-time.After(grace):
			for _, pid := range table.Descendants() {
				_ = unix.Kill(pid, unix.SIGINT) // it may have ended
			}
		case <-ended:
		}
	}()
	return func() {
		close(ended)
		<-stopped
	}
}

// serveUntilEnd returns when the command has ended, and after it any process that uses the GPU.
func (n *sharedNode) serveUntilEnd(ctx context.Context, cmd *exec.Cmd) (broken error) {
	var commandEnded atomic.Bool
	isOver := func() bool { return commandEnded.Load() && n.server.Clients() == 0 }
	n.scheduler.Idle = func() {
		if isOver() {
			n.scheduler.Quit()
		}
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer func() {
			if broken != nil {
				n.table.End()
			}
		}()
		defer session.Recover(&broken)
		n.scheduler.Run()
	}()
	_ = cmd.Wait() // its state says how it ended
	commandEnded.Store(true)
	n.scheduler.Prod()
	// A process that was left running may be about to use the GPU, or may compute for ever without it.
	const grace = 2 * time.Second
	for told, done := false, ctx.Done(); ; {
		select {
		case <-served:
			return broken
		case <-done:
			done = nil
			n.scheduler.Quit()
		case <-time.After(grace):
			if isOver() {
				n.scheduler.Quit()
			} else if !told && !n.request.Quiet {
				told = true
				_, _ = fmt.Fprintln(n.log, "gfxsim: the command has ended, but processes that it started still use the GPU; waiting for them")
			}
		}
	}
}
