//go:build linux

package amdkfd

import (
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

var le = binary.LittleEndian

// The types of event that something sets.
const (
	signalEvent   = 0
	hardwareEvent = 3
	debugEvent    = 5
	memoryEvent   = 8
)

const (
	// A signal event has a slot in the event page, which a GPU writes before it interrupts.
	signalEvents = 4096
	slotSize     = 8
	emptySlot    = math.MaxUint64
	// firstOtherEvent is the first id of the rest.
	firstOtherEvent = 1 << 30
)

type eventTable struct {
	byID map[uint32]*event
	page *object
	// No id below these is free.
	lowestSignal, lowestOther uint32
}

type event struct {
	kind      uint32
	autoReset bool
	isSet     bool
	age       uint64 // counts its settings, from 1
	waiters   []*waiter
	// exception is what a waiter learns of a memory or hardware event.
	exception [4]uint64
}

// waiter is one thread's wait for one event.
type waiter struct {
	event *event
	woken bool
	wait  *wait
}

type wait struct {
	missing   int // events that have yet to wake it
	destroyed bool
}

type createEventArgs struct {
	page                                  uint64 // a handle on the way in, and an offset to map on the way out
	trigger, kind, autoReset, _, id, slot uint32
}

func (d *Device) createEvent(args *createEventArgs) error {
	t := &d.events
	if args.page != 0 {
		o := d.objects[handle(args.page)]
		if t.page != nil || o == nil || len(o.data) < signalEvents*slotSize || o.kind == inUserMemory {
			return unix.EINVAL
		}
		t.page = o
		for id := range uint32(signalEvents) {
			le.PutUint64(t.slot(id), emptySlot)
		}
	}
	e := &event{kind: args.kind, autoReset: args.autoReset != 0, age: 1}
	if e.kind != signalEvent && e.kind != debugEvent {
		args.id = t.freeID(&t.lowestOther, firstOtherEvent)
		t.byID[args.id] = e
		return nil
	}
	if t.page == nil { // amdkfd would make one, as for an APU
		d.refuse("AMDKFD_IOC_CREATE_EVENT without an event page")
		return unix.EINVAL
	}
	id := t.freeID(&t.lowestSignal, 1)
	if id == signalEvents {
		return unix.ENOSPC
	}
	t.byID[id] = e
	le.PutUint64(t.slot(id), emptySlot)
	args.page = uint64(t.page.offset)
	args.id, args.slot, args.trigger = id, id, id
	return nil
}

func (t *eventTable) freeID(lowest *uint32, first uint32) uint32 {
	*lowest = max(*lowest, first)
	for t.byID[*lowest] != nil {
		*lowest++
	}
	return *lowest
}

func (t *eventTable) slot(id uint32) []byte { return t.page.data[id*slotSize:][:slotSize] }

func (d *Device) destroyEvent(id *uint32) error {
	t := &d.events
	e := t.byID[*id]
	if e == nil {
		return unix.EINVAL
	}
	for _, w := range e.waiters {
		w.wait.destroyed = true
	}
	delete(t.byID, *id)
	if *id < signalEvents {
		t.lowestSignal = min(t.lowestSignal, *id)
	} else {
		t.lowestOther = min(t.lowestOther, *id)
	}
	return nil
}

func (d *Device) signalEvent(id uint32) (*event, error) {
	if e := d.events.byID[id]; e != nil && e.kind == signalEvent {
		return e, nil
	}
	return nil, unix.EINVAL
}

func (d *Device) setEvent(id *uint32) error {
	e, err := d.signalEvent(*id)
	if err == nil {
		e.set()
	}
	return err
}

func (d *Device) resetEvent(id *uint32) error {
	e, err := d.signalEvent(*id)
	if err == nil {
		e.isSet = false
	}
	return err
}

func (e *event) set() {
	e.isSet = !e.autoReset || len(e.waiters) == 0
	e.age++
	for _, w := range e.waiters {
		w.wake()
	}
}

func (w *waiter) wake() {
	if !w.woken {
		w.woken = true
		w.wait.missing--
	}
}

// interrupt sets the event that it names if its slot is written, and otherwise every event whose slot is.
func (d *Device) interrupt(id uint32) {
	if d.acknowledge(id) {
		return
	}
	for id := range d.events.byID { // their order changes nothing
		d.acknowledge(id)
	}
}

func (d *Device) acknowledge(id uint32) bool {
	e := d.events.byID[id]
	if e == nil || id >= signalEvents || le.Uint64(d.events.slot(id)) == emptySlot {
		return false
	}
	le.PutUint64(d.events.slot(id), emptySlot)
	e.set()
	d.attention.By(d.now())
	return true
}

// eventData is kfd_event_data.
type eventData struct {
	result [4]uint64 // an exception, or a signal event's age
	_      Pointer
	id     uint32
}

type waitArgs struct {
	events                       Pointer
	count, all, timeout, outcome uint32
}

func (d *Device) waitEvents(args *waitArgs) error {
	const complete, timedOut, failed = 0, 1, 2
	args.outcome = failed
	if args.count > 2*signalEvents {
		return unix.EINVAL
	}
	list := make([]eventData, args.count)
	if err := copyIn(list, args.events); err != nil {
		return err
	}
	if slices.ContainsFunc(list, func(data eventData) bool { return d.events.byID[data.id] == nil }) {
		return unix.EINVAL
	}
	w := &wait{missing: len(list)}
	if args.all == 0 {
		w.missing = min(len(list), 1)
	}
	waiters := make([]waiter, len(list))
	for i, data := range list {
		waiters[i].wait = w
		d.enlist(&waiters[i], data)
	}
	err := d.sleep(func() bool { return w.missing <= 0 || w.destroyed }, d.after(uint64(args.timeout), sim.Millisecond))
	for i := range waiters {
		waiters[i].leave(&list[i])
	}
	switch {
	case err != nil:
		return err
	case w.destroyed:
		return unix.EIO
	case w.missing > 0:
		args.outcome = timedOut
		return nil
	}
	args.outcome = complete
	return copyOut(args.events, list)
}

func (d *Device) enlist(w *waiter, data eventData) {
	e, lastAge := d.events.byID[data.id], data.result[0]
	w.event = e
	if e.isSet || e.kind == signalEvent && lastAge != 0 && lastAge != e.age {
		w.wake()
	}
	e.isSet = e.isSet && !e.autoReset
	if !w.woken { // one that has its event already must not use up the next setting
		e.waiters = append(e.waiters, w)
	}
}

func (w *waiter) leave(data *eventData) {
	e := w.event
	e.waiters = slices.DeleteFunc(e.waiters, func(other *waiter) bool { return other == w })
	switch {
	case !w.woken:
	case e.kind == memoryEvent, e.kind == hardwareEvent:
		data.result = e.exception
	case e.kind == signalEvent && data.result[0] != 0:
		data.result[0] = e.age
	}
}
