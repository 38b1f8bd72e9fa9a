package window

import (
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// responder finds the answers to a window's messages, in order. Any one thread may do its work,
// even during the next private step, since a late answer is written to nothing but its message.
type responder[Body any] struct {
	_        cacheLinePad
	released atomic.Int64 // counts the messages that it may answer, of all windows
	_        cacheLinePad
	done     atomic.Int64
	_        cacheLinePad

	outside  Outside[Body]
	messages []*Message[Body]
	base     int64 // messages before this window's
	lateFrom sim.Cycles
	prefetch bool
	// By cluster: when an urgent or a late answer can first matter to it.
	soonestUrgent, soonestLate []sim.Cycles
	_                          cacheLinePad

	mu         sync.Mutex
	_          cacheLinePad
	tags       hierarchy.TagPrefetcher
	prefetched int // of messages
	_          cacheLinePad
}

// begin gives it the next window's messages, none of them released yet.
func (r *responder[Body]) begin(messages []*Message[Body], clusters int, lateFrom sim.Cycles, prefetch bool) {
	r.base += int64(len(r.messages))
	r.messages = messages
	r.lateFrom = lateFrom
	r.prefetch = prefetch
	r.prefetched = 0
	for len(r.soonestUrgent) < clusters {
		r.soonestUrgent = append(r.soonestUrgent, never)
		r.soonestLate = append(r.soonestLate, never)
	}
}

// release lets it answer the window's first n messages.
func (r *responder[Body]) release(n int) { r.released.Store(r.base + int64(n)) }

func (r *responder[Body]) answered() int { return int(r.done.Load() - r.base) }

func (r *responder[Body]) behind() bool { return r.released.Load() > r.done.Load() }

// work answers the messages that have been released, unless another thread is doing so.
func (r *responder[Body]) work() {
	if !r.mu.TryLock() {
		return
	}
	defer r.mu.Unlock()
	for r.behind() {
		i, released := r.answered(), int(r.released.Load()-r.base)
		// It reports the urgent answers before it begins on the late ones.
		urgent := r.messages[i].At < r.lateFrom
		soonest := r.soonestLate
		if urgent {
			soonest = r.soonestUrgent
		}
		for ; i < released && urgent == (r.messages[i].At < r.lateFrom); i++ {
			m := r.messages[i]
			if i >= r.prefetched && (r.prefetch || m.hasColdTags()) {
				r.prefetched = r.prefetchTags(i)
			}
			if matters := r.outside.Answer(m); matters < soonest[m.from] {
				soonest[m.from] = matters
			}
		}
		r.done.Store(r.base + int64(i))
	}
}

// abandon leaves unanswered what it has not reached: that may be what made it panic.
func (r *responder[Body]) abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done.Store(r.released.Load())
}
