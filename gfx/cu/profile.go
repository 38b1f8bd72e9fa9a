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

// sampleStall charges the wave's next instruction with a wait.
func (p profile) sampleStall(w *wave, cause sim.Counter, cycles sim.Cycles) {
	switch s := p.of(w); cause {
	case sim.MemoryWaitCycles:
		s.MemoryWait += uint64(cycles)
	case sim.LGKMWaitCycles:
		s.LGKMWait += uint64(cycles)
	case sim.BarrierCycles:
		s.Barrier += uint64(cycles)
	}
}

// sample charges the wave's next instruction with the time since the last sample.
func (c *cluster) sample(w *wave, now sim.Cycles, issues uint64) {
	s := c.profile.of(w)
	s.Count += issues
	s.Cycles += uint64(now - w.sampled)
	w.sampled = now
}

// emitProfiles emits a Profile for each kernel, by name, and forgets the samples.
func (a *Array) emitProfiles() {
	sums := map[site]sim.InstructionProfile{}
	for i := range a.threads {
		p := a.threads[i].profile
		for _, s := range p {
			t := sums[s.site]
			t.Offset = s.offset
			t.Text = max(t.Text, s.Text)
			t.Count += s.Count
			t.Cycles += s.Cycles
			t.MemoryWait += s.MemoryWait
			t.LGKMWait += s.LGKMWait
			t.Barrier += s.Barrier
			sums[s.site] = t
		}
		clear(p)
	}
	sites := slices.SortedFunc(maps.Keys(sums), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.kernel, b.kernel), cmp.Compare(a.offset, b.offset))
	})
	var record sim.Profile
	for i, s := range sites {
		record.Kernel = s.kernel
		record.Instructions = append(record.Instructions, sums[s])
		if i+1 == len(sites) || sites[i+1].kernel != s.kernel {
			a.Emit(&record)
			record.Instructions = nil
		}
	}
}
