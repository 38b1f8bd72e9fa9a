//go:build linux

package remote

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/sim"
)

// mailbox holds the holder's messages, or the reply to its last. A message is its call's number, its process's pid and the arguments.
// A reply is an error, the result, and the process's events.
type mailbox struct {
	*mailboxHead
	body []byte
}

type mailboxHead struct {
	length  atomic.Int64 // of the whole messages, so a process may be killed while it writes one
	numbers kfd.Numbers
}

func mailboxOf(table *turns.Table) mailbox {
	return mailbox{(*mailboxHead)(unsafe.Pointer(&table.Mailbox[0])), table.Mailbox[unsafe.Sizeof(mailboxHead{}):]}
}

// Numbers returns the counts that the runtimes of a run share.
func Numbers(table *turns.Table) *kfd.Numbers {
	n := &mailboxOf(table).numbers
	n.ThreadsApart = true
	return n
}

// none is the argument or result of a call that has none.
type none struct{}

// call is one kind of message. Calls are made by one thread of a process at a time, so each has room for its values.
type call[A, R any] struct {
	number            uint32
	arguments, result layout
	sent              A
	received          R
}

// handlers serve the calls, by number.
var handlers []func(*Server, *client, *reader)

var eventLayout = layoutOf[driver.Event]()

// posted defines a call whose caller goes on at once.
func posted[A any](serve func(*client, *A)) *call[A, none] {
	c := newCall[A, none]()
	handlers = append(handlers, func(_ *Server, from *client, r *reader) {
		var a A
		c.arguments.read(r, unsafe.Pointer(&a))
		if from != nil {
			serve(from, &a)
		}
	})
	return c
}

// answered defines a call that has a result. If it waits, it is served again once the wait is over.
func answered[A, R any](serve func(*client, *A) (R, error)) *call[A, R] {
	c := newCall[A, R]()
	handlers = append(handlers, func(s *Server, from *client, r *reader) {
		var values struct {
			a A
			r R
		}
		c.arguments.read(r, unsafe.Pointer(&values.a))
		s.request = request{from, func(from *client) (err error) {
			values.r, err = serve(from, &values.a)
			return err
		}, c.result, unsafe.Pointer(&values.r)}
	})
	return c
}

func newCall[A, R any]() *call[A, R] {
	return &call[A, R]{number: uint32(len(handlers)), arguments: layoutOf[A](), result: layoutOf[R]()}
}

var errTooLarge = errors.New("a message to the node is too large")

// post leaves a message for the server. After the run has ended it does nothing.
func (c *call[A, R]) post(to *Client, arguments A) error {
	if to.table.IsOver() {
		return fmt.Errorf("%w: %w", sim.ErrInterrupted, turns.ErrOver)
	}
	c.sent = arguments
	box := to.mailbox
	message := box.body[:box.length.Load()]
	message = binary.LittleEndian.AppendUint32(message, c.number)
	message = binary.LittleEndian.AppendUint32(message, to.pid)
	message = c.arguments.append(message, unsafe.Pointer(&c.sent))
	if len(message) > len(box.body) {
		return errTooLarge
	}
	box.length.Store(int64(len(message)))
	return nil
}

// ask makes a call and returns its result. Other threads of the process may have had turns meanwhile.
func (c *call[A, R]) ask(to *Client, arguments A) (result R, err error) {
	if err := c.post(to, arguments); err != nil {
		return result, err
	}
	to.mutex.Unlock()
	err = to.table.Request()
	to.mutex.Lock()
	if err != nil {
		return result, fmt.Errorf("%w: %w", sim.ErrInterrupted, err)
	}
	r := &to.reader
	r.rest = to.mailbox.body
	err = r.error()
	c.result.read(r, unsafe.Pointer(&c.received))
	for r.uint32() != 0 {
		to.events = append(to.events, driver.Event{})
		eventLayout.read(r, unsafe.Pointer(&to.events[len(to.events)-1]))
	}
	return c.received, err
}
