package driver

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// EventKind says what an Event reports.
type EventKind uint8

// The kinds.
const (
	// Interrupt: a signal with a mailbox has completed, or an SDMA trap packet has run. ID is its event id or context.
	Interrupt EventKind = iota
	// Alarm: the alarm of this ID has gone off.
	Alarm
	// Fault: Err has stopped all the process's queues, on every GPU, until Recover.
	Fault
	// Traced: the work that a Label names has ended, or Recover has dropped it. Queue, ID and Span are set: ID is its position.
	Traced
	// PagesMoved: pages of unified memory have left the host or come back. The SVM operation Changes says which.
	PagesMoved
)

// Event is something that the driver tells a process.
type Event struct {
	Kind    EventKind
	Process int
	ID      uint64
	Queue   int
	Span    sim.Span
	Err     error
}

// NextEvent takes the oldest unread event of the processes that this Driver has opened.
// No wait lets time pass until all are read.
func (d *Driver) NextEvent() (e Event, ok bool) {
	if !d.hasEvent() {
		return Event{}, false
	}
	e = d.events[d.delivered]
	d.delivered++
	if !d.hasEvent() {
		d.events, d.delivered = d.events[:0], 0
	}
	return e, true
}

func (d *Driver) hasEvent() bool { return d.delivered < len(d.events) }

func (p *Process) raise(e Event) {
	e.Process = p.ID
	p.driver.events = append(p.driver.events, e)
}

func (p *Process) interrupt(id uint32) { p.raise(Event{Kind: Interrupt, ID: uint64(id)}) }

// wordAlarm goes off some time after a word is written.
type wordAlarm struct {
	watch vm.Watch
	timer *sim.Event
}

// SetAlarm raises one Alarm event, a delay after the word at an address is next written or, for address 0, from now.
// It is how a host thread sleeps on memory. It replaces any alarm of that id, and a delay of sim.Forever sets no new one.
func (p *Process) SetAlarm(id uint64, word memory.VAddr, delay sim.Time) {
	if old := p.alarms[id]; old != nil {
		old.watch.Stop()
		old.timer.Cancel()
		delete(p.alarms, id)
	}
	if delay >= sim.Forever || p.closed {
		return
	}
	a := &wordAlarm{}
	a.timer = p.driver.component.NewEvent(func() {
		delete(p.alarms, id)
		p.raise(Event{Kind: Alarm, ID: id})
	})
	a.watch.Wake = func() { a.timer.After(delay) }
	if word == 0 {
		a.watch.Wake()
	} else {
		a.watch.Start(p.Memory, word)
	}
	p.alarms[id] = a
}
