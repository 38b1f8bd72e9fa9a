package cu

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// site is an instruction of a kernel, whichever GPU or process runs it. Kernels
// of one name may have different code, as when a compiler tunes one.
type site struct {
	kernel     string
	offset     int64
	text, path string
	line       int
}

func (a site) compare(b site) int {
	return cmp.Or(cmp.Compare(a.kernel, b.kernel), cmp.Compare(a.offset, b.offset),
		cmp.Compare(a.text, b.text), cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line))
}

// emitProfiles emits a Profile for each kernel, by name.
func (a *Array) emitProfiles() {
	sums := a.takeSamples()
	sites := slices.SortedFunc(maps.Keys(sums), site.compare)
	var record sim.Profile
	for i, s := range sites {
		record.Kernel = s.kernel
		record.Instructions = append(record.Instructions, *sums[s])
		if i+1 == len(sites) || sites[i+1].kernel != s.kernel {
			a.Emit(&record)
			record.Instructions = nil
		}
	}
}

// takeSamples sums up those of all threads and of the memory system, and forgets them.
func (a *Array) takeSamples() map[site]*sim.InstructionProfile {
	sums := map[site]*sim.InstructionProfile{}
	for i := range a.threads {
		for op, s := range a.threads[i].profile {
			at := site{s.kernel, s.Offset, s.Text, s.Path, s.Line}
			sum := sums[at]
			if sum == nil {
				sum = &sim.InstructionProfile{Offset: s.Offset, Text: s.Text, File: s.File, Path: s.Path, Line: s.Line}
				sums[at] = sum
			}
			sum.Count += s.Count
			sum.Cycles += s.Cycles
			sum.Lanes += s.Lanes
			sum.CausedWait += s.CausedWait
			sum.Counters.Add(&s.Counters)
			address := codeAddress{s.program, op.Addr}
			if traffic := a.traffic[address]; traffic != nil {
				sum.Counters.Add(traffic)
				delete(a.traffic, address)
			}
			sum.MemoryWait = sum.Counters[sim.MemoryWaitCycles]
			sum.LGKMWait = sum.Counters[sim.LGKMWaitCycles]
			sum.Barrier = sum.Counters[sim.BarrierCycles]
		}
		clear(a.threads[i].profile)
	}
	return sums
}
