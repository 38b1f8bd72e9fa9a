//go:build linux

package remote

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Run is the run that a Server belongs to.
type Run interface {
	// Admit lets a process use the node, and starts that if need be. With no driver the process is to have the node itself.
	Admit(*turns.Process, Hello) (*driver.Driver, *machine.Node, error)
	// Opened gives the process's number.
	Opened(id int, hello Hello)
	// Closing precedes the freeing of what a process had, which has ended without a word if it has not left.
	Closing(hasLeft bool)
	Blame(error)
	Session() *session.Session
	// Simulating says whether the node runs now, or one of the program's threads.
	Simulating(bool)
}

// Server carries out the calls of all the run's other processes. It is a turns.Server.
type Server struct {
	run     Run
	mailbox mailbox
	reader  reader

	node      *machine.Node // nil until a process has joined
	component *sim.Component
	clients   []*client
	count     atomic.Int32 // of clients

	process *turns.Process // that is being served
	thread  Waiter         // of that process, until it begins to wait
	request request
	// While a request is served again after its wait, waited holds how that ended.
	again  bool
	waited error
	event  driver.Event // on its way into a reply
}

// Waiter is a thread that has made a request: a [turns.Thread], or a test's stand-in.
type Waiter interface {
	Await(over func() bool, until sim.Time, yield bool, then func(error))
}

// request is a call that has a result.
type request struct {
	from   *client
	serve  func(*client) error
	layout layout
	result unsafe.Pointer
}

// client is the server's end of a process.
type client struct {
	codeFile []byte // that is on its way

	server  *Server
	pid     int
	name    string
	driver  *driver.Driver
	process *driver.Process
	held    []*vm.Backing
	copies  []copiedPart
	hasLeft bool
}

// NewServer returns the server of a run.
func NewServer(table *turns.Table, run Run) *Server {
	return &Server{run: run, mailbox: mailboxOf(table)}
}

// Clients counts the processes that it serves. Any goroutine may call it.
func (s *Server) Clients() int { return int(s.count.Load()) }

func (s *Server) clientOf(pid int) *client {
	for _, c := range s.clients {
		if c.pid == pid {
			return c
		}
	}
	return nil
}

var join = answered(func(c *client, hello *Hello) (int, error) {
	s := c.server
	d, node, err := s.run.Admit(s.process, *hello)
	if d == nil {
		return 0, err
	}
	if s.node == nil {
		s.node, s.component = node, node.Engine.NewComponent("Processes")
	}
	c.pid, c.name = s.process.Pid, filepath.Base(append(hello.Command, "?")[0])
	c.driver = d.Connect()
	c.driver.SetHost(s.await)
	c.process = c.driver.Open()
	c.process.Memory.ExpectTwin()
	s.clients = append(s.clients, c)
	s.count.Add(1)
	s.run.Opened(c.process.ID, *hello)
	return c.process.ID, nil
})

// HasMail reports whether there is anything to collect.
func (s *Server) HasMail() bool { return s.mailbox.length.Load() > 0 }

// Collect carries out the posted calls, and keeps the request that may follow them.
func (s *Server) Collect() {
	length := s.mailbox.length.Load()
	if length == 0 {
		return
	}
	s.mailbox.length.Store(0)
	s.request = request{}
	r := &s.reader
	for r.rest = s.mailbox.body[:length]; len(r.rest) > 0; {
		number, from := r.uint32(), s.clientOf(int(r.uint32()))
		if from == nil && number == join.number {
			from = &client{server: s}
		}
		handlers[number](s, from, r)
	}
}

// await is the driver.Host of all clients. A server cannot block, so it lets the wait end at once, and makes the call again when it is really over.
func (s *Server) await(over func() bool, until sim.Time, yield bool) error {
	if s.again {
		return s.waited
	}
	request := s.request
	s.thread.Await(over, until, yield, func(err error) {
		s.again, s.waited = true, err
		s.reply(request, request.serve(request.from))
		s.again = false
	})
	s.thread = nil
	return nil
}

// Serve answers a thread's request, now or when its wait is over.
func (s *Server) Serve(t *turns.Thread) { s.ServeFor(t.Process, t) }

// ServeFor is Serve for any thread of a process.
func (s *Server) ServeFor(p *turns.Process, t Waiter) {
	s.Collect()
	s.process, s.thread = p, t
	request := s.request
	if request.from == nil {
		s.reply(request, turns.ErrOver)
	} else if err := request.serve(request.from); s.thread != nil {
		s.reply(request, err)
	}
}

func (s *Server) reply(to request, err error) {
	message := to.layout.append(appendError(s.mailbox.body[:0], err), to.result)
	for to.from != nil && to.from.driver != nil {
		e, ok := to.from.driver.NextEvent()
		if !ok {
			break
		}
		s.event = e
		message = eventLayout.append(binary.LittleEndian.AppendUint32(message, 1), unsafe.Pointer(&s.event))
	}
	_ = binary.LittleEndian.AppendUint32(message, 0) // in place
}

// BeforeNode precedes each run of the node.
func (s *Server) BeforeNode() {
	s.run.Simulating(true)
	for _, c := range s.clients {
		c.fetchCopies()
	}
}

// AfterNode follows it. A thread is about to run if one is ready.
func (s *Server) AfterNode(isReady bool) {
	for _, c := range s.clients {
		c.returnCopies()
	}
	if isReady {
		s.run.Simulating(false)
	}
}

func (c *client) blame(cause error) {
	c.server.run.Blame(fmt.Errorf("process %d (%s): %w", c.process.ID, c.name, cause))
}

// Ended frees a process's queues and memory.
func (s *Server) Ended(p *turns.Process) {
	c := s.clientOf(p.Pid)
	if c == nil {
		return
	}
	s.run.Closing(c.hasLeft)
	if !c.hasLeft && !p.Terminated {
		c.blame(ErrVanished)
	}
	s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
	s.count.Add(-1)
	s.BeforeNode() // it runs until the process's last wave has stopped
	c.close()
	s.AfterNode(true)
}

func (c *client) close() {
	for _, b := range c.held {
		b.Release()
	}
	c.process.Close()
}

// Close frees the memory of the processes that are left, once the node has stopped.
func (s *Server) Close() {
	for _, c := range s.clients {
		c.process.Memory.Close()
	}
}

// ErrVanished fails a run.
var ErrVanished = errors.New("it crashed, was killed, or ended without running its exit handlers")
