package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/remote"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// sharedNode is a run's one node, in the OS process that has it. That is the program itself if it
// is alone at its first GPU call, so that its calls cross to no other process. Otherwise it is gfxsim.
type sharedNode struct {
	request   Request
	log       io.Writer
	table     *turns.Table
	scheduler *turns.Scheduler
	server    *remote.Server
	command   []string // of the whole run

	// These are nil until the first GPU call.
	session *session.Session
	driver  *driver.Driver
	device  *amdkfd.Device // or nil until the program opens /dev/kfd

	progress   *session.Progress
	simulating atomic.Bool
	// mayHandOver lets a lone program take the node, and handedOver says that it has.
	mayHandOver, handedOver bool
	waits                   string // what the queues were doing when a process last ended abruptly
	unstarted               error  // why the node could not be made

	mutex sync.Mutex
	cause error // why the run has failed
}

func newSharedNode(r Request, table *turns.Table, command []string, log io.Writer, progress *session.Progress) *sharedNode {
	n := &sharedNode{request: r, table: table, command: command, log: log, progress: progress}
	n.server = remote.NewServer(table, n)
	n.scheduler = turns.NewScheduler(table, nodeServer{n.server, n})
	return n
}

// start builds the machine that the first process's environment asks for. Without options that process is a client.
func (n *sharedNode) start(hello remote.Hello, options *hip.Options, link func(kfd.Link) kfd.Link) error {
	r := n.request
	r.Preferred = hello.Preferred
	config, env, err := r.resolve(session.Getenv(hello.Environ))
	if err != nil {
		return err
	}
	if !r.Quiet && r.Debug == "" && env.Debug == 0 {
		n.progress.Terminal = session.Terminal()
	}
	subject := session.Subject{Command: n.command, Environ: hello.Environ, OwnTimers: true, Progress: n.progress, NoProcess: options == nil}
	subject.Process.Log = n.log
	if options != nil {
		subject.Process = *options
		r.Debug += "," + env.Debug.String()
	}
	subject.Link = func(node *machine.Node) kfd.Link {
		n.driver = driver.New(node)
		n.driver.SetHost(n.scheduler.Await)
		return link(kfd.Link{Driver: kfd.Local(n.driver, node), Threads: kfd.Locked(n.scheduler), CPU: node.CPU, Numbers: remote.Numbers(n.table)})
	}
	if n.session, err = session.Open(context.Background(), config, r.Settings, subject); err != nil {
		return err
	}
	n.scheduler.Start(n.session.Node.Engine, func(text string) { n.session.Warn(sim.WarnNotReproducible, text) })
	return nil
}

func (n *sharedNode) Admit(p *turns.Process, hello remote.Hello) (*driver.Driver, *machine.Node, error) {
	if n.session == nil {
		n.scheduler.Settle()
		n.table.SetClocks() // first, so that the program does not see the time that starting takes
		n.handedOver = n.mayHandOver && n.scheduler.IsAlone(p)
		if n.handedOver {
			n.scheduler.Quit()
			return nil, nil, nil
		}
		if n.unstarted = n.start(hello, nil, func(l kfd.Link) kfd.Link { return l }); n.unstarted != nil {
			return nil, nil, n.unstarted
		}
	}
	n.session.WarnOfEnvironment(hello.Environ)
	if getenv := session.Getenv(hello.Environ); getenv("PMIX_RANK") != "" || getenv("PMI_RANK") != "" {
		n.session.Warn(sim.WarnNotReproducible, "MPI's launcher and its ranks race as they start, so another run may number the processes otherwise and give slightly other times")
	}
	return n.driver, n.session.Node, nil
}

func (n *sharedNode) Opened(id int, hello remote.Hello) {
	env, _ := hip.ReadEnvironment(session.Getenv(hello.Environ)) // the process has read it already
	n.session.Report.AddProcess(report.Process{ID: id, Command: hello.Command, Environment: env.Used})
}

func (n *sharedNode) Closing(hasLeft bool) {
	if !hasLeft {
		n.waits = cmp.Or(n.session.Node.Diagnose(), n.waits)
	}
}

func (n *sharedNode) Blame(err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.cause = cmp.Or(n.cause, err)
}

func (n *sharedNode) Session() *session.Session { return n.session }

func (n *sharedNode) Simulating(is bool) {
	if n.simulating.Swap(is) && !is {
		n.progress.Hide()
	}
}

func (n *sharedNode) vanished() bool { return errors.Is(n.cause, remote.ErrVanished) }

// close ends the run directory, while the scheduler is locked. Its error says that the results could not be written.
func (n *sharedNode) close(interrupted bool) (report.Summary, error) {
	n.mutex.Lock()
	cause := n.cause
	n.mutex.Unlock()
	if node := n.session.Node; interrupted {
		cause = sim.ErrInterrupted
		_, _ = fmt.Fprintf(n.log, "\ngfxsim: interrupted at %s\n%s\n", node.Engine.Now().Rounded(), cmp.Or(node.Diagnose(), n.waits))
	}
	n.scheduler.WarnOfDoubts()
	summary, err := n.session.Close(cause)
	if err == cause { //nolint:errorlint // Close returns the very cause unless it has failed itself
		return summary, nil
	}
	return summary, err
}
