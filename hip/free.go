package hip

import (
	"slices"
)

// free is the body of Free. As in ROCm it waits for the allocation's own device, and HIP 7 does not even do that for a pool's memory.
func (r *Runtime) free(a *allocation) error {
	if a.pool == nil || !r.hip7() {
		if err := r.drainDevice(a.device); err != nil {
			return err
		}
		a.device.trimPools()
		if a.region.Data == nil || a.owner != "" { // another thread has freed it during the wait
			return nil
		}
	}
	block, err := r.withLastUses(a)
	switch {
	case err != nil:
		return err
	case a.pool != nil:
		a.pool.keep(block)
	case a.graphMemory != nil:
		defer a.graphMemory.releaseIfUnused()
		return a.graphMemory.free()
	case block.unused():
		r.release(a)
	default:
		a.owner = "an earlier free"
		r.allocations.lateFrees = append(r.allocations.lateFrees, block)
	}
	return nil
}

// withLastUses adds the ends of the work that could still be using an allocation.
func (r *Runtime) withLastUses(a *allocation) (idleBlock, error) {
	block := idleBlock{allocation: a}
	for _, d := range r.devices {
		if !a.region.Visible.Has(d.agent) {
			continue
		}
		tails, err := r.fenceDevice(d)
		if err != nil {
			return block, err
		}
		block.lastUses = append(block.lastUses, slices.DeleteFunc(tails, signal.done)...)
	}
	return block, nil
}

func (p *process) releaseLateFrees() {
	p.allocations.lateFrees = slices.DeleteFunc(p.allocations.lateFrees, func(b idleBlock) bool {
		unused := b.unused()
		if unused {
			p.release(b.allocation)
		}
		return unused
	})
}
