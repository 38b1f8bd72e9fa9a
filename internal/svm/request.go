package svm

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Operation is what a Request asks.
type Operation uint8

// The operations. From Manage on they are about the Size bytes at Addr.
const (
	Begin          Operation = iota // the process uses GPUs. It retries faults if On, and then with Pageable may use any of its memory
	Changes                         // takes some of the news of where Watched pages are
	Progress                        // sets Jobs to those that have ended
	FindHostFaults                  // on Pageable areas
	Resume                          // says that the program goes on after a wait

	Manage        // makes the region at Addr an area of a Kind, coarse-grained if On
	Query         // returns the Attributes that hold throughout
	Get           // returns those of the first range, and its Size. If On, it adopts the program's own pages
	Set           // gives the pages the Attributes
	SetPreferred  // to Agent, which may be Nowhere
	SetInPlace    // for Agent, to On
	SetReadMostly // to On
	SetCoarse     // to On
	Prefetch      // to Agent
	HostFault     // says that the host has touched the pages
)

// Request is a call on a Process. Like amdkfd's ioctl it is plain data.
type Request struct {
	Operation Operation
	Addr      memory.VAddr
	Size      sim.Bytes

	Agent        sim.Agent
	GPUs         vm.Agents
	Kind         Kind
	On, Pageable bool
	Attributes   Attributes
	Correlation  uint64 // for records
}

// Reply answers a Request.
type Reply struct {
	Attributes Attributes
	Size       sim.Bytes
	// Jobs is what Process.Ended will be once the request's work is over.
	Jobs uint64
	// HasWork says that the request added some.
	HasWork bool
	// Changes is empty once there are no more.
	Changes []Residence
}

// Residence says whether some pages are now away from the host.
type Residence struct {
	Addr memory.VAddr
	Size sim.Bytes
	Away bool
}

// Do serves a request. What takes time goes on after it has returned.
func (p *Process) Do(r Request) (reply Reply, err error) {
	queued := len(p.jobs)
	switch {
	case r.Agent != Nowhere && r.Agent.GPU() >= len(p.gpus):
		err = fmt.Errorf("there is no GPU %d", r.Agent.GPU())
	case r.Operation > HostFault, r.Operation == Prefetch && r.Agent == Nowhere:
		err = fmt.Errorf("operation %d is unknown, or names no agent", r.Operation)
	case r.Operation == Begin:
		err = p.begin(r)
	case r.Operation == Changes:
		reply.Changes = p.takeChanges()
	case r.Operation == Progress:
		return Reply{Jobs: p.ended}, nil
	case r.Operation == FindHostFaults:
		if len(p.pageable.away) > 0 {
			p.findHostFaults()
		}
	case r.Operation == Resume:
		p.resume()
	case r.Operation == Get:
		reply, err = p.get(r)
	case r.Operation == Set && r.Attributes.validate(len(p.gpus)) != nil:
		err = r.Attributes.validate(len(p.gpus))
	case r.Operation == Manage:
		err = p.manage(r)
	default:
		reply.Attributes, err = p.onRange(r)
	}
	reply.Jobs = p.ended + uint64(len(p.jobs))
	reply.HasWork = len(p.jobs) > queued
	return reply, err
}

func (p *Process) begin(r Request) error {
	if len(p.areas) > 0 {
		return fmt.Errorf("process %d has unified memory already", p.id)
	}
	p.access, p.xnack = r.GPUs, r.On
	p.space.OnRetry, p.space.Adopts = nil, false
	if r.On {
		p.space.OnRetry, p.space.Adopts = p.gpuFault, r.Pageable
	}
	return nil
}

func (p *Process) manage(r Request) error {
	region := p.space.Find(r.Addr)
	if region == nil || p.areas[region] != nil {
		return fmt.Errorf("%v is not mapped, or is managed already", r.Addr)
	}
	initial := p.initial()
	initial.Coarse = r.On
	p.newArea(region, r.Kind, initial)
	return nil
}

// areaAt returns the area that holds an address, if need be by adopting the program's own memory.
func (p *Process) areaAt(addr memory.VAddr) (*area, error) {
	if region := p.space.Find(addr); region != nil {
		if a := p.areas[region]; a != nil {
			return a, nil
		}
		return nil, fmt.Errorf("%v is not unified memory", addr)
	}
	region, heapOrStack, err := p.space.Adopt(addr)
	if err != nil {
		return nil, fmt.Errorf("%v is %w", addr, err)
	}
	p.Warn(sim.WarnNotReproducible, "kernels use pageable memory. Its faults depend on where the host has put it, so another run may give slightly other times")
	initial := p.initial()
	if heapOrStack { // the CPU would fault on it at once
		initial.Preferred = sim.Host
	}
	return p.newArea(region, Pageable, initial), nil
}

// onRange applies a request to each area's share of its range, and returns the attributes that they have in common.
func (p *Process) onRange(r Request) (all Attributes, err error) {
	isFirst := true
	for addr, end := r.Addr, r.Addr.Add(r.Size); addr < end; {
		a, err := p.areaAt(addr)
		if err != nil {
			return all, err
		}
		pages := a.region.PagesOf(addr, sim.Bytes(end-addr))
		p.apply(r, a, pages)
		for _, has := range a.rangesIn(pages) {
			if isFirst {
				all, isFirst = has, false
			}
			all = all.Common(has)
		}
		addr = a.region.AddressOf(pages.End)
	}
	return all, nil
}

func (p *Process) apply(r Request, a *area, pages vm.PageRange) {
	switch r.Operation { //nolint:exhaustive // the rest change no range
	case Set:
		a.followGrain(r.Attributes.Coarse)
		p.advise(r, a, pages, func(has *Attributes) { *has = r.Attributes })
		if r.Attributes.AlwaysMapped {
			a.region.SetPresent(pages, vm.Everyone, true)
		}
	case SetPreferred:
		p.advise(r, a, pages, func(has *Attributes) { has.Preferred = r.Agent })
	case SetInPlace:
		p.advise(r, a, pages, func(has *Attributes) {
			has.InPlace &^= vm.Only(r.Agent)
			if r.On {
				has.InPlace |= vm.Only(r.Agent)
			}
		})
	case SetReadMostly:
		p.advise(r, a, pages, func(has *Attributes) { has.ReadMostly = r.On })
	case SetCoarse:
		a.followGrain(r.On)
		p.advise(r, a, pages, func(has *Attributes) { has.Coarse = r.On })
	case Prefetch:
		a.splitAt(pages.First) // even if the last prefetch went to the same place
		a.splitAt(pages.End)
		a.change(pages, func(has *Attributes) { has.Prefetched = r.Agent })
		p.prefetch(a, pages, r)
	case HostFault:
		p.hostFault(a, pages, r.Correlation)
	}
}

// advise edits attributes. As in amdkfd, a range that this changes repeats its last prefetch.
func (p *Process) advise(r Request, a *area, pages vm.PageRange, edit func(*Attributes)) {
	for _, part := range a.change(pages, edit) {
		_, has := a.rangeAt(part.First)
		if has.Prefetched != Nowhere && a.mustMove(part, p.prefetchDestination(has, has.Prefetched)) {
			p.prefetch(a, part, Request{Agent: has.Prefetched, Correlation: r.Correlation})
		}
	}
}

// mappers returns the GPUs that map a range wherever a prefetch leaves it.
func (p *Process) mappers(has Attributes) vm.Agents {
	if p.xnack {
		return has.InPlace
	}
	return p.access &^ has.Denied
}

// prefetchDestination is the agent that was asked for, or else the host if a GPU that must map the pages could not there.
func (p *Process) prefetchDestination(has Attributes, asked sim.Agent) sim.Agent {
	if p.allCanMap(p.mappers(has), asked) {
		return asked
	}
	return sim.Host
}

func (p *Process) prefetch(a *area, pages vm.PageRange, r Request) {
	var last *job
	for part, has := range a.rangesIn(pages) {
		to := p.prefetchDestination(has, r.Agent)
		if to != r.Agent {
			p.Warn(sim.WarnProgram, "a prefetch to GPU %d left its pages on the host, as amdkfd does when a GPU that maps them has no xGMI link to that one; "+
				"make fewer GPUs visible, or set HSA_XNACK=1", r.Agent.GPU())
		}
		mapFor := p.mappers(has) | vm.Only(to)
		if last != nil && last.to == to && last.mapFor == mapFor {
			last.pages.End = part.End
			continue
		}
		last = &job{cause: causePrefetch, area: a, pages: part, by: r.Agent, to: to, mapFor: mapFor, correlation: r.Correlation}
		p.add(last)
	}
}

// hostFault brings back each granule of some pages that is away.
func (p *Process) hostFault(a *area, pages vm.PageRange, correlation uint64) {
	for !pages.Empty() {
		granule := a.granuleAt(pages.First)
		if a.mustMove(granule.Within(pages), sim.Host) {
			p.add(&job{cause: causeHostFault, area: a, pages: granule, correlation: correlation})
		}
		pages.First = granule.End
	}
}
