package hip

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// deviceOf returns the process's context on a GPU, or nil for the host.
func (p *process) deviceOf(agent sim.Agent) *device {
	for _, d := range p.devices {
		if d.agent == agent {
			return d
		}
	}
	return nil
}

// linkedTo reports whether the topology lets the device access another's memory.
func (d *device) linkedTo(peer *device) bool {
	return d != peer && d.process.node.Memory.Links.Reaches(d.agent, peer.agent)
}

// mapToPeers maps a region of the device's memory for it and the contexts on its list, and no other.
func (d *device) mapToPeers(region *vm.Region) {
	region.Visible = vm.Only(sim.Host) | vm.Only(d.agent) | d.peers
}

// setPeers changes the device's list, and remaps the allocations that it already has.
func (d *device) setPeers(peers vm.Agents) {
	revoked := d.peers &^ peers
	d.peers = peers
	for region, a := range d.process.allocations.byRegion {
		if a.kind == Device && a.device == d && a.mapping == nil {
			region.Visible = region.Visible&^revoked | peers
		}
	}
	if d.process.debugging(DebugMem) {
		d.process.debugf(DebugMem, "remapped %s", d.describe())
	}
}

func (r *Runtime) resetPeers(d *device) { d.setPeers(0) }

// see reports whether the device may copy the memory of owner. If the peer rule
// needs no enabling, it maps those of the ends that are owner's.
func (d *device) see(owner *device, ends ...staging.End) bool {
	if d == owner {
		return true
	}
	if slices.ContainsFunc(ends, d.lacksAccess) {
		return false
	}
	if owner.peers.Has(d.agent) {
		return true
	}
	if d.process.config.Copy.PeerRule != machine.PeersByTopology || !d.linkedTo(owner) {
		return false
	}
	for _, end := range ends {
		if end.Owner == owner.agent {
			end.Region.Visible |= vm.Only(d.agent)
		}
	}
	return true
}

// lacksAccess reports whether an end has a mapping that MemSetAccess has not opened to the device. Peer access does not reach those.
func (d *device) lacksAccess(end staging.End) bool {
	mappings := d.process.mappedOver(Ptr(end.Addr), sim.Bytes(len(end.Data)))
	return slices.ContainsFunc(mappings, func(a *allocation) bool { return a.mapping.access[d.index] == NoAccess })
}

// describe prints a context and its list. The address stands for the runtime's pointer, and is the same in every run.
func (d *device) describe() string {
	peers := []int{d.index}
	for _, other := range d.process.devices {
		if d.peers.Has(other.agent) {
			peers = append(peers, other.index)
		}
	}
	return fmt.Sprintf("ctx:%#x dev:%d peers:%v", d.process.id<<16|d.index<<8, d.index, peers)
}

// DeviceCanAccessPeer reports whether a device could access the memory of another. For itself the answer is no.
func (r *Runtime) DeviceCanAccessPeer(device, peer int) (bool, error) {
	return apiValue(r, "hipDeviceCanAccessPeer", func() (bool, error) {
		d, p, err := r.devicePair(device, peer)
		return err == nil && d.linkedTo(p) && !r.config.Copy.HidePeers, err
	})
}

func (p *process) devicePair(first, second int) (a, b *device, err error) {
	if a, err = p.deviceAt(first); err == nil {
		b, err = p.deviceAt(second)
	}
	return a, b, err
}

// linkedPeer checks the argument of enabling and disabling.
func (r *Runtime) linkedPeer(index int) (*device, error) {
	switch peer, err := r.deviceAt(index); {
	case err != nil:
		return nil, err
	case peer == r.current:
		return nil, fail(ErrInvalidDevice, "device %d is not its own peer", index)
	case !r.current.linkedTo(peer):
		return nil, fail(ErrInvalidDevice, "no link lets device %d reach device %d (see links.topology and links.pcie_peers)", r.current.index, index)
	default:
		return peer, nil
	}
}

// DeviceEnablePeerAccess lets the current device access a peer's allocations, present and
// future. It does not give the peer access to the current device's. flags must be 0.
func (r *Runtime) DeviceEnablePeerAccess(peer int, flags uint32) error {
	return r.api("hipDeviceEnablePeerAccess", func() error {
		if flags != 0 {
			return fail(ErrInvalidValue, "flags is %#x, but must be 0", flags)
		}
		p, err := r.linkedPeer(peer)
		if err != nil {
			return err
		}
		if p.peers.Has(r.current.agent) {
			return fail(ErrPeerAccessAlreadyEnabled, "device %d already has access to device %d", r.current.index, peer)
		}
		p.setPeers(p.peers | vm.Only(r.current.agent))
		return nil
	})
}

// DeviceDisablePeerAccess waits for the work that may rely on the access, and undoes DeviceEnablePeerAccess.
func (r *Runtime) DeviceDisablePeerAccess(peer int) error {
	return r.api("hipDeviceDisablePeerAccess", func() error {
		p, err := r.linkedPeer(peer)
		if err != nil {
			return err
		}
		if !p.peers.Has(r.current.agent) {
			return fail(ErrPeerAccessNotEnabled, "device %d has no access to device %d", r.current.index, peer)
		}
		for _, d := range r.devices {
			if err := r.drainDevice(d); err != nil {
				return err
			}
		}
		p.setPeers(p.peers &^ vm.Only(r.current.agent))
		return nil
	})
}

// DeviceLink returns the way from one device to another, as hipExtGetLinkTypeAndHopCount does.
func (r *Runtime) DeviceLink(from, to int) (hierarchy.Route, error) {
	return apiValue(r, "hipExtGetLinkTypeAndHopCount", func() (hierarchy.Route, error) {
		a, b, err := r.devicePair(from, to)
		if err != nil {
			return hierarchy.Route{}, err
		}
		return r.node.Memory.Links.Route(a.agent, b.agent), nil
	})
}

// MemcpyPeer queues a copy on the null stream, which the null stream of the destination's device then follows.
// It waits only if runtime.copy.device_blocks is true. The device numbers must exist, but the pointers say where the memory is.
func (r *Runtime) MemcpyPeer(dst Ptr, dstDevice int, src Ptr, srcDevice int, n sim.Bytes) error {
	return r.peerCall("hipMemcpyPeer", dstDevice, srcDevice, linearCopy(dst, src, n, MemcpyDefault), nil, blockingPeer)
}

// MemcpyPeerAsync is MemcpyAsync with MemcpyPeer's arguments.
func (r *Runtime) MemcpyPeerAsync(dst Ptr, dstDevice int, src Ptr, srcDevice int, n sim.Bytes, s *Stream) error {
	return r.peerCall("hipMemcpyPeerAsync", dstDevice, srcDevice, linearCopy(dst, src, n, MemcpyDefault), s, asynchronous)
}

func (r *Runtime) peerCall(function string, dstDevice, srcDevice int, c Copy, s *Stream, mode callMode) error {
	if mode == asynchronous || !r.hip7() {
		if _, _, err := r.devicePair(dstDevice, srcDevice); err != nil {
			return r.api(function, func() error { return err })
		}
		return r.copyCall(function, c, s, mode)
	}
	return r.Call(function, func() error {
		if err := r.onStream("", s, func(s *Stream) error { return r.beginPeerCopy(s, dstDevice, srcDevice) }); err != nil {
			return err
		}
		return r.copyCall("", c, s, mode)
	})
}

// beginPeerCopy is what HIP 7 does before the copy of MemcpyPeer.
func (r *Runtime) beginPeerCopy(s *Stream, dstDevice, srcDevice int) error {
	if err := r.refuseInAnyCapture(ErrCaptureImplicit); err != nil {
		return err
	}
	if _, _, err := r.devicePair(dstDevice, srcDevice); err != nil {
		return err
	}
	return r.followDevices(s, dstDevice, srcDevice)
}

// followDevices holds a stream's later work until that of some devices' null streams has ended.
func (r *Runtime) followDevices(s *Stream, devices ...int) error {
	for _, index := range devices {
		if d := r.devices[index]; d != s.device && d.streamsLive > 0 {
			null, err := r.nullStream(d)
			if err == nil {
				err = r.followStream(s, null)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
