//go:build linux

package remote

import (
	"io"
	"os"
	"sync"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Turns is the run's scheduler as a client sees it: a [turns.Table], or a test's stand-in.
type Turns interface {
	Request() error
	IsOver() bool
	Now() sim.Time
	Scheduler() int
}

// Client is a process's end of the mailbox. Only a thread that has the turn may use it.
type Client struct {
	mutex   sync.Mutex // is held in every call on the driver, and matters only once the run is over
	table   Turns
	mailbox mailbox
	numbers *kfd.Numbers
	pid     uint32
	id      int

	reader    reader
	events    []driver.Event
	delivered int
}

// Hello is what a process says of itself at its first GPU call.
type Hello struct {
	Command, Environ []string
	Preferred        []string // settings: see program.Request
}

// Join asks for the run's node. It returns no client if the calling process is to have the node itself.
func Join(table *turns.Table, hello Hello) (*Client, error) {
	return JoinAs(os.Getpid(), table, table, hello)
}

// JoinAs is Join for a test, which runs several clients and their scheduler in one OS process.
func JoinAs(pid int, table *turns.Table, scheduler Turns, hello Hello) (*Client, error) {
	c := &Client{table: scheduler, mailbox: mailboxOf(table), numbers: Numbers(table), pid: uint32(pid)}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var err error
	if c.id, err = join.ask(c, hello); c.id == 0 {
		return nil, err
	}
	return c, nil
}

// Link connects a runtime that is made on a stand-in for the node. That is never run, and its records go to the server.
func (c *Client) Link(standIn *machine.Node) kfd.Link {
	standIn.Engine.Log = io.Discard
	standIn.Engine.Observe(sim.Observer(c.record))
	link := &connection{Client: c, standIn: standIn, space: vm.NewTwin(standIn.Memory, owner{c})}
	return kfd.Link{Driver: link, Threads: kfd.Locked(&c.mutex), CPU: link, Numbers: c.numbers}
}

var blame = posted(func(c *client, cause *error) { c.blame(*cause) })

// Blame makes the run a failed one.
func (c *Client) Blame(cause error) { _ = blame.post(c, cause) } // it fails only once the run has ended

var unsupported = posted(func(c *client, function *string) { c.server.run.Session().Report.MarkUnsupported(*function) })

// MarkUnsupported notes that the process has called a function in vain.
func (c *Client) MarkUnsupported(function string) { _ = unsupported.post(c, function) } // likewise

var wantsCapture = answered(func(c *client, kernel *string) (*session.Capture, error) {
	return c.server.run.Session().WantsCapture(*kernel), nil
})

// WantsCapture is the run's [session.Session.WantsCapture]. It is called within a call on the driver.
func (c *Client) WantsCapture(kernel string) *session.Capture {
	wanted, _ := wantsCapture.ask(c, kernel) // the launch meets the same failure
	return wanted
}

var captured = posted(func(c *client, err *error) { c.server.run.Session().Captured(*err) })

// Captured is the run's [session.Session.Captured].
func (c *Client) Captured(err error) { _ = captured.post(c, err) } // likewise

var leave = posted(func(c *client, _ *none) { c.hasLeft = true })

// Leave says that the process is exiting in good order.
func (c *Client) Leave() { _ = leave.post(c, none{}) } // likewise

func (c *Client) hasEvent() bool { return c.delivered < len(c.events) }

// connection is the driver, its one process and the node's CPU, as a client's runtime sees them.
type connection struct {
	*Client
	standIn *machine.Node
	space   *vm.Space
}

func (c *connection) Now() sim.Time { return c.table.Now() }

func (c *connection) NextEvent() (e driver.Event, ok bool) {
	if !c.hasEvent() {
		c.events, c.delivered = c.events[:0], 0
		return e, false
	}
	c.delivered++
	return c.events[c.delivered-1], true
}

func (c *connection) Open() (kfd.Process, int, *vm.Space) { return c, c.id, c.space }

// Close has nothing to do: the server closes a process when it has ended.
func (c *connection) Close() {}

func (c *connection) Allocate(size sim.Bytes, home sim.Agent) (memory.VAddr, error) {
	r, err := c.space.Alloc(size, home, vm.Simulated)
	if err != nil {
		return 0, err
	}
	return r.Base, nil
}

func (c *connection) Free(base memory.VAddr) error {
	r := c.space.Find(base)
	if r == nil || r.Base != base {
		return driver.ErrInvalid
	}
	c.space.Free(r)
	return nil
}

func (c *connection) Pageable(offset sim.Bytes) memory.PAddr { return c.standIn.CPU.Pageable(offset) }
