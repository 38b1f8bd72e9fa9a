package window

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// Message is something that leaves a cluster.
type Message[Body any] struct {
	At sim.Cycles
	// Lines are those that it will send through Port, if any.
	Port   *hierarchy.Port
	Lines  []hierarchy.Request
	Writes bool  // those lines; only prefetching uses it
	from   int32 // the cluster
	Body   Body
}

// Outbox holds a cluster's messages until they have been answered.
type Outbox[Body any] struct {
	// Lines is storage for those of this window's messages.
	Lines    []hierarchy.Request
	messages []Message[Body]
	cluster  int32
	// urgentBefore is a cycle from which no message of this window is urgent.
	urgentBefore sim.Cycles

	// late is the messages of the previous window that had no answer when this one began.
	// They and their lines lie in the spare storage.
	late          []Message[Body]
	spareMessages []Message[Body]
	spareLines    []hierarchy.Request
}

// Post starts a message, which is the caller's to fill in before the next.
func (o *Outbox[Body]) Post(now sim.Cycles) *Message[Body] {
	o.messages = append(o.messages, Message[Body]{})
	m := &o.messages[len(o.messages)-1]
	m.At = now
	m.from = o.cluster
	return m
}

// Urgent says that the answer to the message just posted could matter in the next window.
func (o *Outbox[Body]) Urgent(now sim.Cycles) { o.urgentBefore = now + 1 }

// Drain begins a cluster's private step. It returns the messages that have been answered
// since the last one, oldest first. They are valid until the next Post.
func (o *Outbox[Body]) Drain(step Step) [2][]Message[Body] {
	answered := [2][]Message[Body]{o.late, o.messages}
	o.late = nil
	if n := len(o.messages); n > 0 && o.messages[n-1].At >= step.lateFrom {
		for n > 0 && o.messages[n-1].At >= step.lateFrom {
			n--
		}
		answered[1], o.late = o.messages[:n], o.messages[n:]
		o.messages, o.spareMessages = o.spareMessages, o.messages
		o.Lines, o.spareLines = o.spareLines, o.Lines
	}
	o.messages = o.messages[:0]
	o.Lines = o.Lines[:0]
	o.urgentBefore = 0
	return answered
}

// Held returns all the messages that the outbox holds.
func (o *Outbox[Body]) Held() [2][]Message[Body] { return [2][]Message[Body]{o.late, o.messages} }

// PrefetchRoom brings into the host's cache the storage for the first n messages of the next step.
func (o *Outbox[Body]) PrefetchRoom(n int) {
	const usualLines = 3
	if held := len(o.messages); held < n {
		prefetch.Slice(o.messages[held:min(n, cap(o.messages))])
	}
	prefetch.Slice(o.Lines[:min(n*usualLines, cap(o.Lines))])
}

// Prefetch starts to bring those into the host's cache, and reports whether there are any.
func (o *Outbox[Body]) Prefetch() bool {
	prefetch.Slice(o.late)
	prefetch.Slice(o.messages)
	return len(o.late)+len(o.messages) > 0
}
