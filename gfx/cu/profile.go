package cu

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// site is an instruction of a kernel, whichever GPU or process runs it.
type site struct {
	kernel string
	offset int64
}

// profile is one thread's samples. They are sums, so it does not matter which thread took them.
type profile map[*shader.Op]*sample

type sample struct {
	site
	sim.InstructionProfile
}

// of returns the sample of the wave's next instruction.
func (p profile) of(w *wave) *sample {
	s := p[w.op]
	if s == nil {
		d := w.dispatch
		s = &sample{site: site{d.Name, int64(w.op.Addr - d.Entry)}}
		if in, err := w.Program.Inst(w.op.Addr); err == nil {
			s.Text = in.String()
		}
		p[w.op] = s
	}
	return s
}

// stalled charges the wave's next instruction with a wait.
func (g *group) stalled(w *wave, cause sim.Counter, cycles sim.Cycles) {
	t := g.tally(w)
	t.count[cause] += uint64(cycles)
	if cause == sim.LGKMWaitCycles && w.inLDS {
		t.count[sim.LDSWaitCycles] += uint64(cycles)
	}
	if g.profile == nil {
		return
	}
	switch s := g.profile.of(w); cause {
	case sim.MemoryWaitCycles:
		s.MemoryWait += uint64(cycles)
	case sim.LGKMWaitCycles:
		s.LGKMWait += uint64(cycles)
	case sim.BarrierCycles:
		s.Barrier += uint64(cycles)
	}
}

// count records that the wave's next instruction has issued.
func (g *group) count(w *wave, now sim.Cycles) {
	g.tally(w).issued[w.op.Row%shader.NumRows]++
	g.issued++
	if g.profile != nil {
		g.sample(w, now, 1)
	}
}

// sample charges the wave's next instruction with the time since the last sample.
func (g *group) sample(w *wave, now sim.Cycles, issues uint64) {
	s := g.profile.of(w)
	s.Count += issues
	s.Cycles += uint64(now - w.sampled)
	w.sampled = now
}

// emitProfiles emits a Profile for each kernel, by name, and forgets the samples.
func (a *Array) emitProfiles() {
	sums := map[site]sim.InstructionProfile{}
	for i := range a.workers.threads {
		p := a.workers.threads[i].profile
		for _, s := range p {
			t := sums[s.site]
			sums[s.site] = sim.InstructionProfile{Offset: s.offset, Text: max(s.Text, t.Text), Count: t.Count + s.Count, Cycles: t.Cycles + s.Cycles,
				MemoryWait: t.MemoryWait + s.MemoryWait, LGKMWait: t.LGKMWait + s.LGKMWait, Barrier: t.Barrier + s.Barrier}
		}
		clear(p)
	}
	sites := slices.SortedFunc(maps.Keys(sums), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.kernel, b.kernel), cmp.Compare(a.offset, b.offset))
	})
	var record sim.Profile
	for i, s := range sites {
		record.Kernel, record.Instructions = s.kernel, append(record.Instructions, sums[s])
		if i+1 == len(sites) || sites[i+1].kernel != s.kernel {
			a.Emit(&record)
			record.Instructions = nil
		}
	}
}
