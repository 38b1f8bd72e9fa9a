//go:build linux

package amdkfd

import (
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The runtime registers host memory with the SVM ioctl, and never undoes that: amdkfd hears of munmap from Linux.
// Here a free would go unseen, and later buffers would find the old ranges, or not, as their addresses fall.
// So a range lasts until the runtime unlocks or unmaps it, which the shim reports.

// hold is some pages to which one request has given GPUs access.
type hold struct {
	start memory.VAddr
	size  sim.Bytes
}

func (h hold) overlaps(start memory.VAddr, size sim.Bytes) bool {
	return h.start < start.Add(size) && start < h.start.Add(h.size)
}

// hold notes a request that gives access. One for access in place is a registration, and costs what pinning does.
func (d *Device) hold(args *svmArgs, list []svmAttribute) error {
	asks := func(kind uint32) bool {
		return slices.ContainsFunc(list, func(a svmAttribute) bool { return a.kind == kind })
	}
	if asks(access) || asks(accessInPlace) {
		d.holds[hold{args.start, args.size}]++
	}
	if asks(accessInPlace) {
		return d.spend(d.config.Host.PinTime(args.size))
	}
	return nil
}

// Unlocked follows hsa_amd_memory_unlock. Of several buffers that begin in one page, it takes the shortest to be meant.
func (d *Device) Unlocked(buffer Pointer) error {
	own := hold{start: memory.VAddr(buffer) &^ memory.VAddr(memory.PageSize-1)}
	for h := range d.holds {
		if h.start == own.start && (own.size == 0 || h.size < own.size) {
			own = h
		}
	}
	if own.size == 0 {
		return nil // it is one of the runtime's allocations
	}
	if d.holds[own]--; d.holds[own] == 0 {
		delete(d.holds, own)
	}
	d.dropUnheld(own)
	return d.spend(d.config.Host.UnpinTime(own.size))
}

// Unmapped follows the runtime's munmap, as when it frees managed memory.
func (d *Device) Unmapped(start Pointer, size sim.Bytes) {
	gone := hold{memory.VAddr(start), size.RoundUp(memory.PageSize)}
	maps.DeleteFunc(d.holds, func(h hold, _ int) bool {
		return h.start >= gone.start && h.start.Add(h.size) <= gone.start.Add(gone.size)
	})
	d.dropUnheld(gone)
}

// dropUnheld forgets the ranges among some pages that no hold covers any part of.
func (d *Device) dropUnheld(among hold) {
regions:
	for _, r := range d.process.Memory.AdoptedAmong(among.start, among.size) {
		for h := range d.holds {
			if h.overlaps(r.Base, r.Size) {
				continue regions
			}
		}
		d.process.Memory.Disown(r)
	}
}
