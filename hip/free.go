package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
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
		r.freeLate(block)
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

// freeLate keeps an allocation only for the work that other devices already have, and releases it the moment that has ended.
// It stays mapped for every device, since a copy on the stream of one may use the engine of another.
func (p *process) freeLate(b idleBlock) {
	b.owner = "an earlier free"
	p.allocations.remove(b.allocation)
	p.allocations.lateFrees = append(p.allocations.lateFrees, b)
	for _, use := range b.lastUses {
		p.alarm(use.addr()+aql.SignalValue, 0, p.releaseLateFrees)
	}
}

// releaseIfNamed releases at once what was freed and is yet an argument of a new kernel, so that using it faults.
func (p *process) releaseIfNamed(kernarg []byte) {
	const pointerSize = 8
	for _, b := range p.allocations.lateFrees {
		for word := range slices.Chunk(kernarg, pointerSize) {
			if len(word) == pointerSize && b.region.Holds(memory.VAddr(le.Uint64(word)), 1) {
				p.release(b.allocation)
			}
		}
	}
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
