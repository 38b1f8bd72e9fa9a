package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// counterSlots is more than any counter can hold.
const counterSlots = 64

// counter is a wait counter: a queue of operations in flight, which retire in order.
// Wave.completions has the cycle at which each is done.
type counter struct{ head, tail uint8 }

// completion is when the operation in one slot of each counter is done.
type completion [shader.NumCounters]sim.Cycles

// push adds an operation and returns its slot, for when done is unknown.
func (w *wave) push(k shader.Counter, now, done sim.Cycles) uint8 {
	w.retire(k, now)
	c := &w.counters[k]
	slot := c.tail % counterSlots
	if int(slot) == len(w.completions) {
		w.completions = append(make([]completion, 0, counterSlots), w.completions...)[:counterSlots]
	}
	w.completions[slot][k] = done
	if w.profiled != nil {
		w.profiled.noteIssuer(k, slot, w.op)
	}
	c.tail++
	return slot
}

// retire drops the operations at the head of a counter that are done.
func (w *wave) retire(k shader.Counter, now sim.Cycles) {
	c := &w.counters[k]
	for c.head != c.tail && w.completions[c.head%counterSlots][k] <= now {
		c.head++
	}
	if c.head == c.tail {
		*c = counter{} // so that most waves need few slots
	}
}

// downTo returns when at most n of a counter's operations will remain.
func (w *wave) downTo(k shader.Counter, n uint8) sim.Cycles {
	var at sim.Cycles
	c := w.counters[k]
	for i := c.head; c.tail-i > n; i++ {
		at = max(at, w.completions[i%counterSlots][k])
	}
	return at
}

// The rest return two cycles: that of the vector memory counters, and that of the LDS and scalar ones.

// waitEndsAt is for s_waitcnt.
func (w *wave) waitEndsAt(op *shader.Op) (vector, lgkm sim.Cycles) {
	loads := w.downTo(shader.VMCnt, op.Wait[shader.VMCnt])
	stores := w.downTo(shader.VSCnt, op.Wait[shader.VSCnt])
	lds := w.downTo(shader.LGKMCnt, op.Wait[shader.LGKMCnt])
	return max(loads, stores), max(lds, w.downTo(shader.KMCnt, op.Wait[shader.KMCnt]))
}

// drainedAt is for a wave that ends or stops, which waits for everything.
func (w *wave) drainedAt() (vector, lgkm sim.Cycles) {
	return max(w.downTo(shader.VMCnt, 0), w.downTo(shader.VSCnt, 0)), max(w.downTo(shader.LGKMCnt, 0), w.downTo(shader.KMCnt, 0))
}

// countersHaveRoomAt is for a memory instruction, which stalls while a counter that it would raise is full.
func (c *cluster) countersHaveRoomAt(w *wave) (vector, lgkm sim.Cycles) {
	limits := &c.counterLimits
	if c.portOf(w.op) == scoreboard.VectorMemory {
		vector = max(w.downTo(shader.VMCnt, limits[shader.VMCnt]-1), w.downTo(shader.VSCnt, limits[shader.VSCnt]-1))
	}
	if w.op.Kind == shader.SMEM {
		lgkm = w.downTo(c.scalarCounter, limits[c.scalarCounter]-1)
	} else if w.op.Kind != shader.VMEM {
		lgkm = w.downTo(shader.LGKMCnt, limits[shader.LGKMCnt]-1)
	}
	return vector, lgkm
}
