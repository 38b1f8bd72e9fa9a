package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// mostRetries is more faults than one instruction needs, at two pages for each lane. Past it the instruction is losing
// its pages as fast as it gets them, to eviction or to another GPU. They are then mapped from the host, so that it can end.
const mostRetries = 256

// faultKey tells which of an area's faults one job serves: those of one GPU on one granule.
type faultKey int

func (p *Process) keyOf(granule vm.PageRange, by sim.Agent) faultKey {
	return faultKey(granule.First*len(p.gpus) + by.GPU())
}

// gpuFault is the space's OnRetry.
func (p *Process) gpuFault(by sim.Agent, fault *vm.PageFault, replay func()) {
	if p.closed {
		return
	}
	a, err := p.areaAt(fault.Addr)
	if err != nil { // the access now faults for good, and says why
		replay()
		return
	}
	page := a.region.PagesOf(fault.Addr, 1).First
	key := p.keyOf(a.granuleAt(page), by)
	j := a.faults[key]
	if j == nil {
		j = &job{cause: causeGPUFault, area: a, by: by, mapFor: vm.Only(by), key: key, page: page, write: fault.Write, request: p.Now()}
		a.faults[key] = j
		if j.isStale() || !p.postpone(j) {
			p.enqueue(j)
		}
	}
	j.replays = append(j.replays, replay)
	j.starved = j.starved || fault.Retries > mostRetries
}

// decide asks the policies which pages a fault brings, and where.
func (p *Process) decide(j *job) {
	a, g := j.area, p.gpu(j.by)
	whole, has := a.rangeAt(j.page)
	home, _ := a.region.Residence(vm.PageRange{First: j.page, End: j.page + 1})
	_, j.oneHolder = g.migration.Model.(amdkfd)
	if j.oneHolder && home == sim.Host && has.InPlace.Has(j.by) { // amdkfd knows only where the block is
		home = a.holderOf(j.page)
	}
	j.fault = ext.PageFault{
		GPU: j.by, Write: j.write, Allocation: uint64(a.region.Base), Offset: sim.Bytes(j.page) * memory.PageSize, Size: a.all.Size(),
		Home: home, CanMapHome: p.canMap(j.by, home), InPlace: has.InPlace.Has(j.by),
	}
	if has.Preferred != Nowhere {
		j.fault.Preferred, j.fault.HasPreferred, j.fault.CanMapPreferred = has.Preferred, true, p.canMap(j.by, has.Preferred)
	}
	j.pages = a.granuleAt(j.page)
	if j.starved {
		j.to = sim.Host
		p.Warn(sim.WarnNotModelled, "an instruction kept losing the pages that it needs at once, so they were mapped from the host; on hardware it might never end")
		return
	}
	j.to = p.destination(g, &j.fault)
	before, after := p.around(g, &j.fault)
	pagesIn := func(n sim.Bytes) int { return int(min(n, a.all.Size()).RoundUp(memory.PageSize) / memory.PageSize) }
	j.pages = vm.PageRange{First: j.pages.First - pagesIn(before), End: j.pages.End + pagesIn(after)}.Within(whole)
}
