package shader

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
)

// L2 carries out the atomics on coarse-grained memory. It passes those on fine-grained memory
// to the fabric, which passes them on to PCIe if the memory lies beyond it. On some targets an
// atomic that cannot go that far does nothing and returns 0. The source is ROCm's page
// "Hardware atomics operation support".

// atomicReach is the furthest place that knows an atomic operation.
type atomicReach uint8

const (
	reachesFabric atomicReach = iota
	reachesL2
	reachesPCIe
)

// losing returns an atomic instruction that drops the lanes which it cannot reach.
func losing(run func(*Wave, *Op), atomic *atomicOp) func(*Wave, *Op) {
	if atomic.reach == reachesPCIe {
		return run
	}
	return func(w *Wave, op *Op) {
		run(w, op)
		switch a := &w.Env.Access; a.shape {
		case indexed:
			if atomic.lost(w, a.region, a.start, a.bounds().low) {
				a.shape, a.reached = nowhere, 0
			}
			a.Mask = a.reached
		case pieced:
			a.pieces = slices.DeleteFunc(a.pieces, func(p piece) bool {
				lost := atomic.lost(w, p.region, p.offset, p.physical)
				if lost {
					a.reached &^= 1 << p.lane
				}
				return lost
			})
			if len(a.pieces) == 0 {
				a.shape = nowhere
			}
			a.Mask = a.reached
		}
	}
}

// lost reports whether the operation cannot reach an address of a region, and if so notes why in Env.Caveat.
func (op *atomicOp) lost(w *Wave, r *vm.Region, offset uint64, at memory.PAddr) bool {
	switch {
	case !r.FineGrained, r.FineGrainedAt != nil && !r.FineGrainedAt(offset):
		return false
	case op.reach == reachesL2:
		w.Env.Caveat = LostInFabric
	case w.Env.OverPCIe(w.Program.Agent, at.Home()):
		w.Env.Caveat = LostOnPCIe
	default:
		return false
	}
	return true
}
