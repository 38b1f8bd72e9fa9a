package hip

import (
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Under --check the driver is told which pages the program touches between calls, so that it can find races with them.

// hostTouches is empty without --check.
type hostTouches struct {
	isWanted  bool
	watched   map[memory.VAddr]*allocation
	seenCount int64     // vm.HostFaults at the last look
	scanned   sim.Bytes // by all looks
}

// mostScanned bounds the cost of looking to a few seconds.
const mostScanned = 1024 * sim.GiB

// checkHost starts to watch all of a new allocation that the program can touch.
func (p *process) checkHost(a *allocation) {
	t := &p.hostTouches
	if !t.isWanted || !a.hostAccessible() {
		return
	}
	if p.openWatch(a); a.watch != nil {
		a.watch.KeepAll()
		t.watched[a.region.Base] = a
	}
}

// tellTouches passes on those since the last look, which were made outside any call or else within one.
func (p *process) tellTouches(inCall bool) {
	const leastScan = 4 * sim.MiB // what the system calls cost
	t := &p.hostTouches
	count := vm.HostFaults()
	if p.closed || count == t.seenCount {
		return
	}
	t.seenCount = count
	for _, base := range slices.Sorted(maps.Keys(t.watched)) {
		a := t.watched[base]
		runs, err := a.watch.TouchedOfAll()
		p.warnOfUnseenAccesses(err)
		t.scanned += max(a.region.Size, leastScan)
		for i, pages := range runs {
			p.kfd.Accessed(vm.HostAccess{Addr: a.region.AddressOf(pages.First), Size: pages.Size(), InCall: inCall, SameLook: i > 0})
		}
	}
	if t.scanned > mostScanned {
		p.component.Warn(sim.WarnNotModelled, "the program makes so many calls that --check has stopped looking for the host's loads")
		p.kfd.Accessed(vm.HostAccess{Ended: true})
		t.isWanted = false
		clear(t.watched)
	}
}
