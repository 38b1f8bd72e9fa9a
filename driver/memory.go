package driver

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Allocate maps size zeroed bytes of an agent's memory, for the host and every GPU.
func (p *Process) Allocate(size sim.Bytes, home sim.Agent) (memory.VAddr, error) {
	switch {
	case p.closed:
		return 0, errClosed
	case size == 0:
		return 0, fmt.Errorf("%w: the size is 0", ErrInvalid)
	case home.GPU() >= len(p.gpus):
		return 0, p.checkGPU(home.GPU())
	}
	r, err := p.Memory.Alloc(size, home, vm.Simulated)
	if err != nil {
		return 0, err
	}
	return r.Base, nil
}

// Map leaves an allocation mapped for these agents only. Another's access is then a page fault.
func (p *Process) Map(base memory.VAddr, agents vm.Agents) error {
	r, err := p.allocation(base)
	if err == nil {
		r.Visible = agents
	}
	return err
}

// Free unmaps an allocation. Like amdkfd, it refuses one that holds a queue's ring or control words.
func (p *Process) Free(base memory.VAddr) error {
	r, err := p.allocation(base)
	if err != nil {
		return err
	}
	if p.held[r] > 0 {
		return fmt.Errorf("%w: a queue uses the allocation at %v", ErrInvalid, base)
	}
	p.Memory.Free(r)
	return nil
}

func (p *Process) allocation(base memory.VAddr) (*vm.Region, error) {
	r := p.Memory.Find(base)
	if r == nil || r.Base != base {
		return nil, fmt.Errorf("%w: no allocation starts at %v", ErrInvalid, base)
	}
	return r, nil
}

// region returns the allocation that holds all n bytes at an address.
func (p *Process) region(a memory.VAddr, n sim.Bytes) (*vm.Region, error) {
	r := p.Memory.Find(a)
	if r == nil || !r.Holds(a, n) {
		return nil, fmt.Errorf("%w: no allocation holds the %d bytes at %v", ErrInvalid, uint64(n), a)
	}
	return r, nil
}

func freed(r *vm.Region) bool { return r.Data == nil }
