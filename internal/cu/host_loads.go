package cu

import "github.com/gfxsim/gfxsim/internal/gfx/shader"

// The bytes that a load reads are seldom in the host's cache. Memory does not change within a private
// step, so they are copied only when the wave next needs those registers, or the step ends.

// lateLoads is a thread's loads that have yet to be copied.
type lateLoads struct {
	ring       [16]lateLoad
	head, tail uint
}

type lateLoad struct {
	wave *wave // or nil once it is finished
	shader.LateLoad
}

// loading is a wave's part of them.
type loading struct {
	among *lateLoads // or nil
	into  shader.Registers
}

// load carries out a plain load, and reports false if it must be deferred instead.
func (c *cluster) load(a *shader.Access, w *wave) bool {
	if c.step.Prefetch && !c.host.plain && c.host.threads[c.step.Thread].loads.begin(a, w, &c.pending) {
		return true
	}
	return c.pending.Load(a, &w.Wave)
}

func (q *lateLoads) at(i uint) *lateLoad { return &q.ring[i%uint(len(q.ring))] }

func (q *lateLoads) begin(a *shader.Access, w *wave, pending *shader.Pending) bool {
	if q.tail-q.head == uint(len(q.ring)) {
		q.finishOldest()
	}
	l := q.at(q.tail)
	into := l.Begin(a, &w.Wave, pending)
	if into == 0 {
		return false
	}
	l.wave, w.loading = w, loading{q, w.loading.into | into}
	q.tail++
	return true
}

func (q *lateLoads) finishOldest() {
	if w := q.at(q.head).wave; w != nil {
		q.finish(w)
	}
	q.head++
}

func (q *lateLoads) finishAll() {
	for q.head != q.tail {
		q.finishOldest()
	}
}

// finish copies all of a wave's loads.
func (q *lateLoads) finish(w *wave) {
	for i := q.head; i != q.tail; i++ {
		if l := q.at(i); l.wave == w {
			l.Finish()
			l.wave = nil
		}
	}
	w.loading = loading{}
}

// catchUpForNext is catchUp, where only the wave's next instruction will use its registers.
// Loads that come one after another thus wait for the host's memory together.
func (w *wave) catchUpForNext(env *shader.Env) {
	if q := w.loading.among; q != nil && w.PC.MayNeed(w.loading.into) {
		q.finish(w)
	}
	w.Env = env
	if w.PC != w.op {
		w.CatchUp(w.op)
	}
}
