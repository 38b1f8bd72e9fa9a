package cu

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// unknown is a cycle that has not been decided: the shared step will say, or a barrier.
const unknown sim.Cycles = math.MaxInt64 >> 8

type waveState uint8

const (
	running waveState = iota
	atBarrier
	stopped
	ended
)

// wave is a wavefront on a SIMD.
type wave struct {
	timing
	dispatch *Dispatch
	tallies  []tally
	group    *Workgroup
	// completions back the counters. They start as few, which is all that most waves ever need.
	completions []completion
	shader.Wave
	few [6]completion
}

// completion is when the operation in a slot of each counter is done.
type completion [shader.NumCounters]sim.Cycles

// timing is the part of a wave that the timing model resets at launch.
type timing struct {
	// op issues next. Wave.PC lags behind it over pure instructions, which run in one
	// go when their results are needed, while the registers are in the host's cache.
	op            *shader.Op
	simd          *simd
	earliest      sim.Cycles // that the previous instruction lets op issue
	fetched       sim.Cycles // when op's line is in the instruction cache
	line          uint64     // of the last fetch
	index         uint8      // in its workgroup
	position      uint8      // in the SIMD's order
	state         waveState
	stopping      bool        // its workgroup is
	waitsOn       sim.Counter // charged with the time from earliest to issue, unless 0
	inLDS         bool        // the last operation that lgkmcnt counted was
	wide          uint8       // 1 for wave64 on RDNA, which takes two passes
	counters      [shader.NumCounters]counter
	deferred      uint8 // results yet to be written to registers
	priority      int32
	vectors       uint8         // VALU instructions issued, modulo 256
	results       [4]sim.Cycles // when the last four of those can be used
	born, sampled sim.Cycles
	// warm is the registers that have been prefetched in the window that ends at warmUntil.
	warm      shader.Registers
	warmUntil sim.Cycles
}

// catchUp executes the pure instructions that have issued.
func (w *wave) catchUp() {
	for op := w.PC; op != w.op; op = w.PC {
		w.PC = op.Next
		if op.Run != nil {
			op.Run(&w.Wave, op)
		}
	}
}

// execute runs the instruction that is issuing, and reports whether it completed.
func (w *wave) execute(env *shader.Env, now sim.Cycles) bool {
	op := w.op
	w.Env, env.Cycle = env, now
	w.catchUp()
	w.PC = op.Next
	op.Run(&w.Wave, op)
	if w.Fault != nil {
		w.PC = op
		return false
	}
	return true
}

// operandsAt returns when the result that an instruction reads can be used. Only RDNA notes those.
func (w *wave) operandsAt(op *shader.Op) sim.Cycles {
	if op.Producer == 0 {
		return 0
	}
	return w.results[(w.vectors-op.Producer)%4]
}

// waitFor returns the counter for time that the queue behind a port held the wave.
func (w *wave) waitFor(port class) sim.Counter {
	if port == ldsUnit {
		w.inLDS = true
		return sim.LGKMWaitCycles
	}
	return sim.MemoryWaitCycles
}

func (w *wave) leaveBarrier() {
	w.state = running
	w.simd.atBarrier--
}

const counterRing = 64

// counter is a waitcnt counter: a queue of completion cycles, retired in order.
type counter struct{ head, tail uint8 }

// push adds an operation and returns its place, for resolve.
func (w *wave) push(k shader.Counter, now, done sim.Cycles) uint8 {
	w.retire(k, now)
	c := &w.counters[k]
	i := c.tail % counterRing
	if int(i) == len(w.completions) {
		w.completions = append(make([]completion, 0, counterRing), w.completions...)[:counterRing]
	}
	w.completions[i][k] = done
	c.tail++
	return i
}

func (w *wave) retire(k shader.Counter, now sim.Cycles) {
	c := &w.counters[k]
	for c.head != c.tail && w.completions[c.head%counterRing][k] <= now {
		c.head++
	}
	if c.head == c.tail {
		*c = counter{} // start over, in the same line of the host's cache
	}
}

// until returns when at most n of a counter's operations will remain.
func (w *wave) until(k shader.Counter, n uint8) sim.Cycles {
	var t sim.Cycles
	c := w.counters[k]
	for i := c.head; c.tail-i > n; i++ {
		t = max(t, w.completions[i%counterRing][k])
	}
	return t
}
