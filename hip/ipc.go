package hip

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// IPCHandle names device memory or an event to the node's other processes. It is plain data, of the size of HIP's handles.
type IPCHandle [8]uint64

// The words of a handle.
const (
	ipcKind = iota
	ipcProcess
	ipcPages
	ipcSize
	ipcOffset
	ipcFlags
)

// The kinds, which random bytes are unlikely to be.
const ipcMemory, ipcEvent = 0x6d65_6d6f_7279_2121, 0x6576_656e_7421_2121

const importedOwner = "another process; close it with hipIpcCloseMemHandle"

// export returns a handle, which works for as long as any process maps the region's pages.
func (p *process) export(kind uint64, region *vm.Region) (h IPCHandle, err error) {
	pages, err := p.space.Share(region)
	if err != nil {
		return h, fail(ErrInvalidValue, "%w", err)
	}
	pages.Release()
	h[ipcKind] = kind
	h[ipcProcess] = uint64(p.id)
	h[ipcPages] = pages.ID()
	h[ipcSize] = uint64(region.Size)
	return h, nil
}

func (p *process) mapHandle(kind uint64, h IPCHandle, how vm.Addressing) (*vm.Region, error) {
	switch {
	case h[ipcKind] != kind || h[ipcOffset] >= h[ipcSize]:
		return nil, fail(ErrInvalidValue, "the bytes are not a handle of this kind")
	case h[ipcProcess] == uint64(p.id):
		return nil, fail(ErrInvalidContext, "a process cannot open its own handle")
	}
	pages, err := p.space.Shared(h[ipcPages])
	if err != nil {
		return nil, fail(ErrInvalidDevicePointer, "%w", err)
	}
	region, err := p.space.Map(vm.Mapping{Size: sim.Bytes(h[ipcSize]), Backing: pages, How: how})
	if err != nil {
		return nil, fail(ErrInvalidDevicePointer, "%w", err)
	}
	return region, nil
}

// IPCGetMemHandle returns a handle for a pointer into an allocation of Malloc.
func (r *Runtime) IPCGetMemHandle(ptr Ptr) (IPCHandle, error) {
	return apiValue(r, "hipIpcGetMemHandle", func() (IPCHandle, error) {
		a := r.find(ptr)
		if a == nil || a.kind != Device || a.owner != "" || a.pool != nil || a.graphMemory != nil {
			return IPCHandle{}, fail(ErrInvalidValue, "%v is not in memory from hipMalloc", ptr)
		}
		h, err := r.export(ipcMemory, a.region)
		h[ipcOffset], h[ipcFlags] = uint64(ptr)-uint64(a.region.Base), uint64(a.flags)
		return h, err
	})
}

// IPCOpenMemHandle maps another process's memory, for each device that has a link to it. The memory lasts until both have let it go.
func (r *Runtime) IPCOpenMemHandle(h IPCHandle) (Ptr, error) {
	return apiValue(r, "hipIpcOpenMemHandle", func() (Ptr, error) {
		if err := r.spend(r.config.Allocate); err != nil {
			return 0, err
		}
		if a := r.imported(h); a != nil {
			a.imports.opens++
			return Ptr(a.region.Base) + Ptr(h[ipcOffset]), nil
		}
		a := &allocation{kind: Device, device: r.current, flags: HostFlags(h[ipcFlags]), owner: importedOwner, imports: imports{h[ipcPages], 1}}
		native := r.options.Native && (a.hostAccessible() || r.node.Config.Links.LargeBAR)
		var err error
		if a.region, err = r.mapHandle(ipcMemory, h, vm.Addressing(native)); err != nil {
			return 0, err
		}
		home := a.region.Home()
		a.region.Visible, a.region.FineGrained = vm.Only(sim.Host), fineGrained(Device, a.flags)
		for _, d := range r.devices {
			if d.agent == home {
				a.device = d
			}
			if d.agent == home || home == sim.Host || r.node.Memory.Links.Reaches(d.agent, home) {
				a.region.Visible |= vm.Only(d.agent)
			}
		}
		if !a.region.Visible.Has(r.current.agent) {
			r.space.Free(a.region)
			return 0, fail(ErrPeerAccessUnsupported, "device %d has no link to GPU %d, which has the memory", r.current.index, home.GPU())
		}
		r.allocations.add(a)
		return Ptr(a.region.Base) + Ptr(h[ipcOffset]), nil
	})
}

// imports counts how often another process's pages have been opened and not closed.
type imports struct {
	pages uint64
	opens int
}

// imported returns the allocation that a handle has been opened as, or nil.
func (p *process) imported(h IPCHandle) *allocation {
	for _, a := range p.allocations.byRegion {
		if a.imports.opens > 0 && a.imports.pages == h[ipcPages] && h[ipcKind] == ipcMemory && h[ipcOffset] < uint64(a.region.Size) {
			return a
		}
	}
	return nil
}

// IPCCloseMemHandle undoes one IPCOpenMemHandle. The last waits for the work that could be using the memory, and unmaps it.
func (r *Runtime) IPCCloseMemHandle(ptr Ptr) error {
	return r.api("hipIpcCloseMemHandle", func() error {
		a := r.find(ptr)
		if a == nil || a.owner != importedOwner {
			return fail(ErrInvalidValue, "%v is not in memory from hipIpcOpenMemHandle", ptr)
		}
		if a.imports.opens > 1 {
			a.imports.opens--
			return nil
		}
		block, err := r.withLastUses(a)
		if err == nil {
			err = r.waitAll(block.lastUses)
		}
		if err == nil {
			r.release(a)
		}
		return err
	})
}

// sharedEvent is what processes share of an event: a page that holds a count of its recordings, and a ring of their signals.
// The page stays mapped when the event is destroyed, since packets may still name it.
type sharedEvent struct {
	space  *vm.Space
	region *vm.Region
}

const sharedSignals = uint64(memory.PageSize/aql.SignalSize) - 1

func (e *sharedEvent) recordings() uint64 { return le.Uint64(e.region.Data) }

// signalOf returns the signal of a recording. That of none is done.
func (e *sharedEvent) signalOf(recording uint64) signal {
	at := sim.Bytes(1+recording%sharedSignals) * aql.SignalSize
	return signal{slot: &signalSlot{Signal: aql.SignalAt(e.space, e.region.Base.Add(at), e.region.Data[at:])}}
}

func (p *process) newSharedEvent() (*sharedEvent, error) {
	region, err := p.space.Alloc(memory.PageSize, sim.Host, vm.Simulated)
	return &sharedEvent{p.space, region}, err
}

// recordShared follows the marker that records an event with a packet that tells the other processes.
func (r *Runtime) recordShared(e *sharedEvent, s *Stream) error {
	next := e.signalOf(e.recordings() + 1)
	if err := r.wait(next); err != nil { // for the recording that had it a whole ring ago
		return err
	}
	if _, _, err := r.reserve(s, 0); err != nil {
		return err
	}
	next.slot.Store(1)
	le.PutUint64(e.region.Data, e.recordings()+1)
	return r.submit(s.queue, &aql.Packet{Type: aql.BarrierAnd, Barrier: true, Completion: next.addr()})
}

// awaitShared is StreamWaitEvent for an event of several processes. As in ROCm it is the host that waits, for the stream as well.
func (r *Runtime) awaitShared(s *Stream, e *Event) error {
	reached, err := r.reached(e)
	if err != nil || reached.done() {
		return err
	}
	if err := r.follow(s, e); err != nil {
		return err
	}
	return r.drain(s)
}

// IPCGetEventHandle returns a handle for an event that was made with EventInterprocess.
func (r *Runtime) IPCGetEventHandle(e *Event) (IPCHandle, error) {
	return apiValue(r, "hipIpcGetEventHandle", func() (IPCHandle, error) {
		if err := r.checkEvent(e); err != nil {
			return IPCHandle{}, err
		}
		if e.shared == nil {
			return IPCHandle{}, fail(ErrInvalidConfiguration, "the event was not made with hipEventInterprocess") // the code that ROCm gives
		}
		return r.export(ipcEvent, e.shared.region)
	})
}

// IPCOpenEventHandle returns another process's event. Either may record it, and wait for the last recording.
func (r *Runtime) IPCOpenEventHandle(h IPCHandle) (*Event, error) {
	return apiValue(r, "hipIpcOpenEventHandle", func() (*Event, error) {
		h[ipcSize] = uint64(memory.PageSize)
		region, err := r.mapHandle(ipcEvent, h, vm.Simulated)
		if err != nil {
			return nil, err
		}
		return &Event{device: r.current, flags: EventInterprocess | EventDisableTiming, shared: &sharedEvent{r.space, region}}, nil
	})
}
