package hip

import (
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The program's own code takes no simulated time. So its faults on pages that a GPU has need not be caught as they happen.
// They are found, and paid for, when it next makes a call or asks for the time.

// hostFaults is what a process knows of its pages that are away from the host.
type hostFaults struct {
	away      map[memory.VAddr]*allocation // those that have some, by address
	seenCount int64                        // vm.HostFaults at the last look

	// pageable says that the driver may have other pages away, whose faults it finds itself.
	pageable  bool
	hasWaited bool // in this call
}

// watchHost prepares an allocation whose pages may leave the host.
func (p *process) watchHost(a *allocation) {
	if a != nil && !a.sharesPages && a.watch == nil && !p.node.Config.GPU.SharedMemory {
		p.openWatch(a)
	}
}

func (p *process) openWatch(a *allocation) {
	var err error
	a.watch, err = a.region.WatchHost()
	p.warnOfUnseenAccesses(err)
}

func (p *process) warnOfUnseenAccesses(err error) {
	if err != nil {
		p.component.Warn(sim.WarnNotModelled, "the host's accesses to pinned and managed memory are not seen, so they bring no page back and show no race: %v", err)
	}
}

// followMoves learns where pages now are. It must come before the program runs again.
func (s *system) followMoves() {
	for _, p := range s.moved {
		for !p.closed && p.takeChanges() {
		}
	}
	s.moved = s.moved[:0]
}

// takeChanges reports whether there were any.
func (p *process) takeChanges() bool {
	reply, _ := p.kfd.SVM(svm.Request{Operation: svm.Changes}) // the next wait meets the same failure
	for _, change := range reply.Changes {
		a := p.find(Ptr(change.Addr))
		if a == nil || a.watch == nil {
			continue
		}
		a.watch.Set(a.region.PagesOf(change.Addr, change.Size), change.Away)
		if change.Away {
			p.hostFaults.away[a.region.Base] = a
		}
	}
	return len(reply.Changes) > 0
}

// serveHostFaults brings back the pages that the program has touched since its last call.
func (r *Runtime) serveHostFaults() error {
	if r.hostFaults.pageable && !r.closed {
		if reply, _ := r.kfd.SVM(svm.Request{Operation: svm.FindHostFaults}); reply.HasWork { // the next wait meets the same failure
			if err := r.drive(driver.Wait{For: driver.Migrated, Value: int64(reply.Jobs)}, despiteFailure); err != nil {
				return err
			}
		}
	}
	return r.serveWatchedFaults()
}

// resumePageable comes before the program runs again. It is too dear for each launch, so it waits until the program has.
func (r *Runtime) resumePageable() {
	if !r.closed && (r.hostFaults.hasWaited || !r.driver.Busy()) {
		r.hostFaults.hasWaited = false
		_, _ = r.kfd.SVM(svm.Request{Operation: svm.Resume}) // the next wait meets the same failure
	}
}

func (r *Runtime) serveWatchedFaults() error {
	h := &r.hostFaults
	if len(h.away) == 0 || r.closed {
		return nil
	}
	count := vm.HostFaults()
	if count == h.seenCount {
		return nil
	}
	h.seenCount = count
	var touched []svm.Request
	for _, base := range slices.Sorted(maps.Keys(h.away)) {
		a := h.away[base]
		runs, err := a.watch.Touched()
		r.warnOfUnseenAccesses(err)
		for _, pages := range runs {
			touched = append(touched, svm.Request{Operation: svm.HostFault, Addr: a.region.AddressOf(pages.First), Size: pages.Size()})
		}
		if err != nil || a.watch.Idle() {
			delete(h.away, base)
		}
	}
	for _, request := range touched {
		if r.find(Ptr(request.Addr)) == nil { // a callback has freed it meanwhile
			continue
		}
		if err := r.migrate(request, despiteFailure); err != nil {
			return err
		}
	}
	return nil
}

// faultIn brings back the managed ends of a copy that the CPU is about to make.
func (c *copying) faultIn() error {
	r := c.r
	for _, end := range []staging.End{c.Src, c.Dst} {
		if a := r.allocations.byRegion[end.Region]; a == nil || a.watch == nil || a.kind != Managed || !a.isManaged || r.node.Config.GPU.SharedMemory {
			continue
		}
		if err := r.drain(c.s); err != nil {
			return err
		}
		if err := r.migrate(svm.Request{Operation: svm.HostFault, Addr: end.Addr, Size: sim.Bytes(len(end.Data)), Correlation: r.call.Correlation}, 0); err != nil {
			return err
		}
	}
	return nil
}
