package hip

import (
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// services is what a device's kernels find behind their hidden arguments. Each part is made when a kernel first needs it.
type services struct {
	hostcall     *hostcall
	heap         *allocation
	idlePrintf   []*allocation
	idleGridSync []*allocation
}

// close forgets the services. Their memory goes with the device's other allocations.
func (s *services) close() {
	if h := s.hostcall; h != nil {
		h.device.process.cancelAlarm(h.alarm)
	}
	*s = services{}
}

const runtimeOwner = "the runtime"

// allocateOwn maps memory for the runtime's own use.
func (p *process) allocateOwn(d *device, kind MemoryKind, size sim.Bytes) (*allocation, error) {
	a, err := p.allocateFor(vm.OtherUse, d, kind, size, 0)
	if err == nil {
		a.owner = runtimeOwner
	}
	return a, err
}

// takeOwn reuses an idle allocation, or makes one.
func (p *process) takeOwn(idle *[]*allocation, d *device, kind MemoryKind, size sim.Bytes) (*allocation, error) {
	if a, ok := pool.Pop(idle); ok {
		return a, nil
	}
	return p.allocateOwn(d, kind, size)
}

// deviceHeap returns the state of the device library's malloc. All zeros is
// an empty heap, which then asks the host for its slabs.
func (r *Runtime) deviceHeap(d *device) (at memory.VAddr, err error) {
	const heapState = 128 * sim.KiB
	if d.services.heap == nil {
		if d.services.heap, err = r.allocateOwn(d, Device, heapState); err != nil {
			return 0, err
		}
	}
	return d.services.heap.region.Base, nil
}

// gridSync returns the record through which a cooperative launch synchronizes its grid.
func (r *Runtime) gridSync(d *device, l *launching) (memory.VAddr, error) {
	const grids, allItems, workgroups, size = 12, 24, 40, 48 // offsets in the record
	a, err := r.takeOwn(&d.services.idleGridSync, d, Device, size)
	if err != nil {
		return 0, err
	}
	record, p := a.region.Data[:size], &l.packet
	clear(record)
	le.PutUint32(record[grids:], 1)
	le.PutUint64(record[allItems:], uint64(p.Grid[0])*uint64(p.Grid[1])*uint64(p.Grid[2]))
	le.PutUint32(record[workgroups:], uint32(workgroupsOf(p)))
	l.onEnd(func(sim.Span) { d.services.idleGridSync = append(d.services.idleGridSync, a) })
	return a.region.Base, nil
}
