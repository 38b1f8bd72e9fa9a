package hip

import (
	"github.com/gfxsim/gfxsim/internal/capture"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
)

// PlaceAt has the first allocation or reservation that a call makes, or the module that it loads, put at an address.
// It is for a captured dispatch, whose memory holds pointers.
func (r *Runtime) PlaceAt(address Ptr, call func() error) error {
	r.placeAt = memory.VAddr(address)
	defer func() { r.placeAt = 0 }()
	return call()
}

// placement returns the address of the next allocation, or 0 to let the space choose.
func (p *process) placement() (at memory.VAddr) {
	if p.options.Snapshot != nil {
		p.space.SkipTo(capture.FirstAddress)
	}
	at, p.placeAt = p.placeAt, 0
	return at
}

// snapshot hands over a launch that is about to be submitted, once memory is as it will find it.
func (r *Runtime) snapshot(s *Stream, k *Kernel, c *LaunchConfig, packet *aql.Packet, kernarg []byte, image *vm.Region) error {
	if err := r.drain(s); err != nil {
		return err
	}
	d := &capture.Dispatch{
		Object: k.module.object, Kernel: k.code, Image: capture.Allocation{Address: image.Base, Data: image.Data[:image.Size]},
		Offset: c.Offset, Dimensions: c.Dimensions, Shared: c.Shared, Cooperative: c.Cooperative, Args: k.args, Kernarg: kernarg,
	}
	for i := range d.Items {
		d.Items[i], d.Block[i] = int(packet.Grid[i]), int(packet.Workgroup[i])
	}
	mapped := map[*PhysicalMemory]*capture.Physical{}
	for region, a := range r.allocations.byRegion {
		if region == image || a.owner == runtimeOwner {
			continue
		}
		saved := capture.Allocation{Allocator: a.allocator(), Address: region.Base, Data: region.Data[:region.Size]}
		if m := a.mapping; m != nil {
			if mapped[m.physical] == nil {
				mapped[m.physical] = &capture.Physical{Size: m.physical.Size}
			}
			saved.Physical = mapped[m.physical]
		}
		d.Memory = append(d.Memory, saved)
	}
	r.options.Snapshot.Save(d)
	return nil
}

// allocator names the function with which a scenario gets memory that is where this is.
func (a *allocation) allocator() string {
	switch {
	case a.kind == Device && a.flags&HostMapped != 0:
		return "malloc_fine_grained"
	case a.region.Home() == a.device.agent, a.kind == Device:
		return "malloc"
	case a.kind == Managed:
		return "malloc_managed"
	}
	return "host_malloc"
}
