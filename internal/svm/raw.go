package svm

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// AMD's own runtime has no allocations for the driver to manage. It gives attributes to any of the program's pages.

// get returns the first range among some pages. If On, it adopts pages that the driver does not know.
func (p *Process) get(r Request) (Reply, error) {
	region := p.space.Find(r.Addr)
	if region == nil {
		unknown := p.initial()
		if !p.xnack {
			unknown.Denied = vm.Everyone
		}
		if !r.On {
			return Reply{Attributes: unknown, Size: p.space.GapAt(r.Addr, r.Size)}, nil
		}
		var err error
		if region, err = p.space.AdoptRange(r.Addr, r.Size); err != nil {
			return Reply{}, fmt.Errorf("%v is %w", r.Addr, err)
		}
		p.newArea(region, Pageable, unknown)
	}
	a := p.areas[region]
	if a == nil {
		return Reply{}, fmt.Errorf("%v is not unified memory", r.Addr)
	}
	pages := region.PagesOf(r.Addr, r.Size)
	whole, has := a.rangeAt(pages.First)
	return Reply{Attributes: has, Size: min(whole.Within(pages).Size(), r.Size)}, nil
}

// initial returns the attributes of pages of which nothing has been said.
func (p *Process) initial() Attributes {
	return Attributes{Preferred: Nowhere, Prefetched: Nowhere, Granularity: p.config.Granularity}
}

// validate refuses what Set may not store.
func (a Attributes) validate(gpus int) error {
	isAgent := func(agent sim.Agent) bool { return agent == Nowhere || agent.GPU() < gpus }
	if !isAgent(a.Preferred) || !isAgent(a.Prefetched) {
		return fmt.Errorf("there are only %d GPUs", gpus)
	}
	return Config{Granularity: a.Granularity}.Validate()
}
