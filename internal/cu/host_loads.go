package cu

import "github.com/gfxsim/gfxsim/internal/gfx/shader"

// The bytes that a load reads are seldom in the host's cache. Memory does not change within a private
// step, so they are copied only when the wave next needs its registers, or the step ends.

// lateLoads is a thread's loads that have yet to be copied. A wave has at most one.
type lateLoads struct {
	ring       [16]lateLoad
	head, tail uint
}

type lateLoad struct {
	wave *wave // or nil once it is finished
	shader.LateLoad
}

// load carries out a plain load, and reports false if it must be deferred instead.
func (c *cluster) load(a *shader.Access, w *wave) bool {
	if c.step.Prefetch && !c.host.plain && c.host.threads[c.step.Thread].loads.begin(a, w, &c.pending) {
		return true
	}
	return c.pending.Load(a, &w.Wave)
}

func (q *lateLoads) begin(a *shader.Access, w *wave, pending *shader.Pending) bool {
	if q.tail-q.head == uint(len(q.ring)) {
		q.finishOldest()
	}
	l := &q.ring[q.tail%uint(len(q.ring))]
	if !l.Begin(a, &w.Wave, pending) {
		return false
	}
	l.wave, w.loading = w, l
	q.tail++
	return true
}

func (q *lateLoads) finishOldest() {
	if l := &q.ring[q.head%uint(len(q.ring))]; l.wave != nil {
		l.finish()
	}
	q.head++
}

func (q *lateLoads) finishAll() {
	for q.head != q.tail {
		q.finishOldest()
	}
}

func (l *lateLoad) finish() {
	l.Finish()
	l.wave.loading, l.wave = nil, nil
}
