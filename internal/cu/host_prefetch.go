package cu

import (
	"math/bits"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// Package window decides when the host prefetches. This file lists what, since only this package knows
// its own fields. Nothing here can change a result, so a change to the model need not keep it up to date.

const (
	// A wave mostly uses its first few scalar registers and completions.
	usualSGPRs       = 32
	usualCompletions = 2
)

// prefetched is a wave's vector registers that have been prefetched in the window that ends at windowEnd.
type prefetched struct {
	registers shader.Registers
	windowEnd sim.Cycles
}

// footprint is what one of the dispatch's waves takes of the host's memory.
func (d *Dispatch) footprint() sim.Bytes {
	return sim.Bytes(unsafe.Sizeof(shader.Wave{})) + sim.Bytes(dwordBytes*d.WaveSize*d.Registers)
}

// prefetcher is an Owner that can prefetch what it keeps for a workgroup. It may read what Owner.Init may.
type prefetcher interface{ PrefetchFor(*Workgroup) }

// Prefetch fetches the cluster, then its SIMDs and queues, then the waves that will issue, then their registers.
func (c *cluster) Prefetch(stage window.Stage, step window.Step) {
	switch stage {
	case 0:
		prefetch.Value(c)
	case 1:
		answers := c.outbox.Prefetch()
		for i := range c.simds {
			if answers || c.turns.Due(i) < step.End {
				prefetch.Part(&c.simds[i], 0, unsafe.Offsetof(simd{}.order)+unsafe.Offsetof(order{}.arrivals))
			}
		}
		prefetch.Slice(c.cus)
		prefetch.Slice(c.inbox)
	case 2:
		c.prefetchWaves(&c.host.threads[step.Thread], step.End)
	default:
		c.prefetchOperands(&c.host.threads[step.Thread], step.End)
	}
}

// Offsets in a wave.
const (
	atState       = unsafe.Offsetof(wave{}.Wave)
	atSGPRs       = atState + unsafe.Offsetof(shader.Wave{}.S)
	atCompletions = unsafe.Offsetof(wave{}.firstCompletions)
	oneCompletion = unsafe.Sizeof(completion{})
	pastUsual     = atCompletions + usualCompletions*oneCompletion
)

func (c *cluster) prefetchWaves(t *thread, end sim.Cycles) {
	for _, messages := range c.outbox.Held() {
		for i := range messages {
			if r := &messages[i].Body; r.kind < firstNotice {
				slot := atCompletions + uintptr(min(int(r.slot), len(r.wave.firstCompletions)-1))*oneCompletion
				prefetch.Part(r.wave, 0, atState)
				prefetch.Part(r.wave, slot, slot+oneCompletion)
			}
		}
	}
	for i := range c.simds {
		if c.turns.Due(i) >= end {
			continue
		}
		s := &c.simds[i]
		for due := s.likelyToIssue(end-c.host.window, end); due != 0; due &= due - 1 {
			w := s.waves[bits.TrailingZeros(due)]
			prefetch.Part(w, 0, atSGPRs+usualSGPRs*dwordBytes)
			prefetch.Part(w, atSGPRs+shader.VCC*dwordBytes, pastUsual)
			t.issuing = append(t.issuing, w)
		}
	}
	for i := range c.cus {
		cu := &c.cus[i]
		cu.l1.PrefetchIfBusy()
		if q := &cu.misses; q.ring != nil {
			prefetch.Line(q.at(q.head))
			prefetch.Line(q.at(q.tail + 1))
		}
	}
	for i := len(c.inbox) - 1; i >= 0 && c.inbox[i].at < end; i-- {
		if a := &c.inbox[i]; a.kind == arriveStart {
			prefetch.Value(a.workgroup)
		}
	}
}

// likelyToIssue returns a bit for the position of each wave that will probably issue in a window.
// Of those that were waiting for a port before it began, only the first few will.
func (s *simd) likelyToIssue(start, end sim.Cycles) (due uint) {
	const signBit, few = 63, 2 // the sign leaves no branch to mispredict
	var waiting [scoreboard.NumPorts]int64
	for position := range s.Count {
		queue := &waiting[s.Port(position)]
		*queue -= int64(s.Ready[position%scoreboard.MaxWaves]-start) >> signBit
		waits := int64(s.Ready[position%scoreboard.MaxWaves]-start) & (few - *queue)
		due |= uint(uint64(int64(s.Earliest(position)-end)&^waits)>>signBit) << (position % scoreboard.MaxWaves)
	}
	return due
}

func (c *cluster) prefetchOperands(t *thread, end sim.Cycles) {
	c.outbox.PrefetchRoom(len(t.issuing))
	if len(t.issuing) > 0 {
		c.pending.Prefetch()
	}
	for _, w := range t.issuing {
		w.prefetchCompletions()
		if w.op.Kind == shader.End {
			prefetch.Part(w.workgroup, unsafe.Offsetof(Workgroup{}.progress), unsafe.Offsetof(Workgroup{}.firstWaves))
		} else if s := w.simd; s.Earliest(w.position)+sim.Cycles(w.op.Deferrable)*s.Period < end {
			w.prefetchRegisters(end)
			w.prefetchLDS()
		}
	}
	t.issuing = t.issuing[:0]
	for i := len(c.inbox) - 1; i >= 0 && c.inbox[i].at < end; i-- {
		if a := &c.inbox[i]; a.kind == arriveStart {
			g := a.workgroup
			prefetch.Line(g.Unit)
			g.prefetchOwner()
			for _, w := range g.waves {
				if w != nil {
					prefetch.Value(w)
				}
			}
		}
	}
}

// prefetchIDs begins a private step. It fetches each new wave's SIMD, and the register that gets its work-item ids.
func (c *cluster) prefetchIDs() {
	for i := len(c.inbox) - 1; i >= 0 && c.inbox[i].at < c.step.End; i-- {
		if a := &c.inbox[i]; a.kind == arriveStart {
			g := a.workgroup
			for i, w := range g.waves {
				if w != nil && len(w.V) > 0 {
					prefetch.Value(&w.V[0])
					prefetch.Value(c.simdOf(g, i))
				}
			}
		}
	}
}

func (g *Workgroup) prefetchOwner() {
	if owner := g.Dispatch.prefetcher; owner != nil {
		owner.PrefetchFor(g)
	}
}

// prefetchRegisters asks at once for all that a wave is about to use, so that the host's misses overlap.
func (c *cluster) prefetchRegisters(w *wave) {
	if c.step.Prefetch {
		w.prefetchRegisters(c.step.End)
	}
}

func (w *wave) prefetchRegisters(end sim.Cycles) {
	if w.windowEnd != end {
		w.prefetched = prefetched{windowEnd: end}
	}
	if cold := w.PC.Ahead &^ w.registers; cold != 0 {
		w.registers |= cold
		w.Prefetch(cold)
	}
}

// prefetchCompletions is for a wave that has more of them in use than most.
func (w *wave) prefetchCompletions() {
	const ahead = 4
	vector := w.counters[shader.VMCnt]
	if vector.tail < usualCompletions && len(w.completions) < counterSlots {
		return
	}
	first := min(int(vector.head%counterSlots), len(w.completions))
	prefetch.Slice(w.completions[first:min(first+int(vector.tail-vector.head)+ahead, len(w.completions))])
}

// prefetchLDS fetches a wave's share of its workgroup's LDS, if it is using that.
func (w *wave) prefetchLDS() {
	if share := int(w.ldsShare); w.inLDS && share > 0 {
		prefetch.Slice(w.LDS[int(w.index)*share:][:share])
	}
}

// ldsShare returns how many bytes that is for each wave, or 0 if they are too many to fetch.
func (g *Workgroup) ldsShare() uint16 {
	const largest = 4 << 10
	if len(g.lds) == 0 || len(g.lds) > largest*len(g.waves) {
		return 0
	}
	return uint16(len(g.lds) / len(g.waves))
}

// Prefetch fetches what a message points to, and then what that does.
func (outside) Prefetch(stage window.Stage, m *message) {
	switch r := &m.Body; {
	case r.kind == waveEnded && stage == 1:
		prefetch.Value(r.workgroup)
	case r.kind == waveEnded:
		r.workgroup.prefetchOwner()
		prefetch.Value(r.workgroup.Unit)
	case r.deferred != nil && stage == 1:
		r.deferred.Prefetch()
	case r.deferred != nil:
		r.deferred.PrefetchMemory()
	}
}
