package cu

import (
	"math/bits"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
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

// Prefetch fetches the cluster, then its SIMDs and queues, then the waves that will issue, then their registers.
func (c *cluster) Prefetch(stage window.Stage, step window.Step) {
	switch stage {
	case 0:
		prefetch.Value(c)
	case 1:
		answers := c.outbox.Prefetch()
		for i := range c.simds {
			if s := &c.simds[i]; answers || c.turns.Due(i) < step.End {
				prefetch.Between(s, &s.lastOnPort)
			}
		}
		prefetch.Slice(c.cus)
		prefetch.Slice(c.inbox)
	case 2:
		c.prefetchWaves(&c.host.threads[step.Thread], step.End)
	default:
		t := &c.host.threads[step.Thread]
		for _, w := range t.issuing {
			if w.op.Kind > shader.SALU { // or else it may not get as far as to execute anything
				w.prefetchRegisters(step.End)
			}
		}
		t.issuing = t.issuing[:0]
	}
}

func (c *cluster) prefetchWaves(t *thread, end sim.Cycles) {
	for _, messages := range c.outbox.Held() {
		for i := range messages {
			if r := &messages[i].Body; r.kind < firstNotice {
				w := r.wave
				prefetch.Between(w, &w.Wave)
				prefetch.Line(&w.firstCompletions[min(int(r.slot), len(w.firstCompletions)-1)])
			}
		}
	}
	for i := range c.simds {
		if c.turns.Due(i) >= end {
			continue
		}
		s, due := &c.simds[i], uint(0)
		for position := range s.Count {
			const signBit = 63 // which leaves no branch to mispredict
			due |= uint(uint64(s.Earliest(position)-end)>>signBit) << position
		}
		for ; due != 0; due &= due - 1 {
			w := s.waves[bits.TrailingZeros(due)]
			prefetch.Between(w, &w.S[usualSGPRs])
			prefetch.Between(&w.S[shader.VCC], &w.firstCompletions[usualCompletions])
			t.issuing = append(t.issuing, w)
		}
	}
	for i := range c.cus {
		c.cus[i].l1.PrefetchSets()
	}
	for i := len(c.inbox) - 1; i >= 0 && c.inbox[i].at < end; i-- {
		if a := &c.inbox[i]; a.kind == arriveStart {
			for _, w := range a.workgroup.waves {
				if w != nil {
					prefetch.Between(w, &w.firstCompletions[usualCompletions])
				}
			}
		}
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

// prefetchTags precedes the lookup of some lines in L1.
func (c *cluster) prefetchTags(cu *computeUnit, lines int) {
	if c.step.Prefetch && lines > window.FewLines {
		cu.l1.PrefetchTags()
	}
}

// Prefetch fetches what a message points to, and then what that does.
func (outside) Prefetch(stage window.Stage, m *message) {
	switch r := &m.Body; {
	case r.kind == waveEnded && stage == 1:
		prefetch.Value(r.workgroup)
	case r.kind == waveEnded:
		prefetch.Line(&r.workgroup.waves[r.slot])
		prefetch.Line(&r.workgroup.places[r.slot])
		prefetch.Value(r.workgroup.Unit)
	case r.deferred != nil && stage == 1:
		r.deferred.Prefetch()
	case r.deferred != nil:
		r.deferred.PrefetchMemory()
	}
}
