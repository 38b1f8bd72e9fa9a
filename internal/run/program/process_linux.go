package program

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/run/remote"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Process is one of a program's processes, from its first GPU call on, as the shim in it sees it.
type Process struct {
	// Runtime is its first thread.
	Runtime *hip.Runtime
	Table   *turns.Table
	// Link is its way to the node, and Driver its handle there.
	Link   kfd.Link
	Driver kfd.Process

	// It has the node, or is a client of the process that has.
	node   *sharedNode
	client *remote.Client
}

// Join starts the calling process's use of the run's node. The calling thread has the turn, unless the table is the process's own.
func (r Request) Join(table *turns.Table, environ []string, options hip.Options, progress *session.Progress) (*Process, error) {
	config, env, err := r.resolve(session.Getenv(environ))
	if err != nil {
		return nil, err
	}
	if env.Print {
		_, _ = fmt.Fprintf(options.Log, "gfxsim: the environment has %s, which sets [%s]\n", strings.Join(env.Used, " "), strings.Join(env.Settings, " "))
	}
	// A process that sees no GPU starts no run.
	if v := env.Visible; v != nil && (len(v) == 0 || slices.Max(v) >= config.Devices().GPUs) {
		return nil, hip.ErrNoDevice.Because("the visible GPUs are %v, and the machine has 0 to %d", v, config.Devices().GPUs-1)
	}
	options.CUMasks, options.Visible = env.CUMasks, env.Visible
	options.Priority = env.Priority
	p, hello := &Process{Table: table}, remote.Hello{Command: os.Args, Environ: environ, Preferred: r.Preferred}
	if table.Scheduler() == os.Getpid() {
		table.SetClocks()
	} else if !table.HasTurn() {
		return nil, turns.ErrOver
	} else if p.client, err = remote.Join(table, hello); err != nil {
		return nil, err
	}
	if p.client == nil {
		return p, p.takeNode(r, hello, options, progress)
	}
	if options.Debug, err = hip.ParseDebug(r.Debug + "," + env.Debug.String()); err != nil {
		return nil, err
	}
	standIn, err := machine.New(config, machine.Options{})
	if err != nil {
		return nil, err
	}
	options.Snapshot = r.CaptureRequest(p.client.WantsCapture, p.client.Captured)
	options.Link = p.keep(p.client.Link(standIn))
	p.Runtime, err = hip.New(standIn, options)
	return p, err
}

func (p *Process) takeNode(r Request, hello remote.Hello, options hip.Options, progress *session.Progress) error {
	n := newSharedNode(r, p.Table, hello.Command, options.Log, progress)
	if err := n.start(hello, &options, p.keep); err != nil {
		p.Table.End()
		return err
	}
	p.node, p.Runtime = n, n.session.Runtime
	n.Opened(1, hello)
	go n.scheduler.Run()
	return nil
}

// keep notes a link, and the process that a runtime will open on it.
func (p *Process) keep(link kfd.Link) kfd.Link {
	p.Link = link
	link.Opened = func(handle kfd.Process) { p.Driver = handle }
	return link
}

// HasNode reports whether the run ends with this process.
func (p *Process) HasNode() bool { return p.node != nil }

// Await is a wait on the driver outside any call of the runtime.
func (p *Process) Await(w driver.Wait) (err error) {
	defer session.Recover(&err) // a call has panicked before, and left the node half done
	p.Link.Threads.Enter(nil)
	defer p.Link.Threads.Leave()
	w.Yield = true
	_, err = p.Driver.Wait(w)
	return err
}

// Blame makes the run a failed one.
func (p *Process) Blame(cause error) {
	if p.HasNode() {
		p.node.Blame(cause)
	} else {
		p.client.Blame(cause)
	}
}

// MarkUnsupported notes that the program has called a function in vain.
func (p *Process) MarkUnsupported(function string) {
	if p.HasNode() {
		p.node.session.Report.MarkUnsupported(function)
	} else {
		p.client.MarkUnsupported(function)
	}
}

// Flush writes the rows so far, if they are this process's to write. Any goroutine may call it.
func (p *Process) Flush() {
	if p.HasNode() {
		p.node.session.Report.Flush()
	}
}

// AwaitOthers keeps the node for as long as other processes use it.
func (p *Process) AwaitOthers() {
	if n := p.node; n != nil && n.server.Clients() > 0 {
		n.scheduler.Lock()
		defer n.scheduler.Unlock()
		_ = n.scheduler.Await(func() bool { return n.server.Clients() == 0 }, sim.Forever, true) // if they wait for this one, it goes first
	}
}

// End makes all later calls fail. If the process has the node it also ends the run, and then any goroutine may call it.
// It calls flush before it prints the summary. Its error says that the results could not be written.
func (p *Process) End(interrupted bool, flush func()) (err error) {
	n := p.node
	if n == nil {
		p.Runtime.Halt(p.client.Leave)
		return nil
	}
	n.scheduler.Quit()
	p.Runtime.Halt(func() {
		summary, unwritten := n.close(interrupted)
		if err = unwritten; !n.request.Quiet {
			flush()
			_ = summary.Print(n.log)
		}
	})
	p.Table.End()
	return err
}
