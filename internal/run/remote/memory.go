//go:build linux

package remote

import (
	"fmt"
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// owner is the vm.Owner of a client's space. A method with no error leaves a failure to the next wait.
type owner struct{ *Client }

var mapRegion = answered(func(c *client, p *vm.Placement) (vm.Pages, error) {
	r, pages, err := c.process.Memory.MapTwin(*p)
	if err == nil && p.Pinned {
		if err = c.pin(r, p); err != nil {
			c.process.Memory.Free(r)
		}
	}
	return pages, err
})

func (o owner) Map(p vm.Placement) (vm.Pages, *os.File, error) {
	pages, err := mapRegion.ask(o.Client, p)
	if err != nil || pages.File < 0 {
		return pages, nil, err
	}
	file, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", o.table.Scheduler(), pages.File), os.O_RDWR, 0)
	if err != nil {
		o.Free(p.Base)
	}
	return pages, file, err
}

func (c *client) region(base memory.VAddr) (*vm.Region, error) {
	if r := c.process.Memory.Find(base); r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("%w: nothing is mapped at %v", driver.ErrInvalid, base)
}

var freeRegion = answered(func(c *client, base *memory.VAddr) (none, error) {
	r, err := c.region(*base)
	if err == nil {
		c.must(c.unpin(r))
		c.process.Memory.Free(r)
	}
	return none{}, err
})

func (o owner) Free(base memory.VAddr) { _, _ = freeRegion.ask(o.Client, base) }

var setAccess = posted(func(c *client, a *pair[memory.VAddr, vm.Access]) {
	r, err := c.region(a.A)
	if c.must(err); err == nil {
		r.SetAccess(a.B)
	}
})

func (o owner) SetAccess(base memory.VAddr, a vm.Access) {
	_ = setAccess.post(o.Client, pair[memory.VAddr, vm.Access]{base, a})
}

var wrote = posted(func(c *client, a *pair[memory.VAddr, sim.Bytes]) { c.process.Memory.Wrote(a.A, a.B) })

func (o owner) Wrote(a memory.VAddr, n sim.Bytes) {
	_ = wrote.post(o.Client, pair[memory.VAddr, sim.Bytes]{a, n})
}

var reserve = answered(func(c *client, a *pair[memory.VAddr, sim.Bytes]) (none, error) {
	return none{}, c.process.Memory.ReserveTwin(a.A, a.B)
})

func (o owner) Reserve(base memory.VAddr, size sim.Bytes) error {
	return errorOf(reserve.ask(o.Client, pair[memory.VAddr, sim.Bytes]{base, size}))
}

var unreserve = posted(func(c *client, base *memory.VAddr) {
	_ = c.process.Memory.UnreserveTwin(*base) // it fails only after Reserve has
})

func (o owner) Unreserve(base memory.VAddr) { _ = unreserve.post(o.Client, base) }

var share = answered(func(c *client, base *memory.VAddr) (uint64, error) {
	r, err := c.region(*base)
	if err != nil {
		return 0, err
	}
	b, err := c.process.Memory.Share(r)
	if err != nil {
		return 0, err
	}
	c.held = append(c.held, b)
	return b.ID(), nil
})

func (o owner) Share(base memory.VAddr) (uint64, error) { return share.ask(o.Client, base) }

var release = posted(func(c *client, id *uint64) {
	if i := slices.IndexFunc(c.held, func(b *vm.Backing) bool { return b.ID() == *id }); i >= 0 {
		c.held[i].Release()
		c.held = slices.Delete(c.held, i, i+1)
	}
})

func (o owner) Release(id uint64) { _ = release.post(o.Client, id) }

var shared = answered(func(c *client, id *uint64) (r pair[sim.Bytes, memory.PAddr], err error) {
	b, err := c.process.Memory.Shared(*id)
	if err == nil {
		r.A, r.B = b.Extent()
	}
	return r, err
})

func (o owner) Shared(id uint64) (sim.Bytes, memory.PAddr, error) {
	r, err := shared.ask(o.Client, id)
	return r.A, r.B, err
}
