//go:build linux

package amdkfd

import (
	"errors"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
)

// What a queue's inactive signal tells the runtime of an exception.
const (
	badPacket          = 32
	outOfRegisters     = 128
	illegalInstruction = 1 << 30
	trap               = 1 << 31
)

// faulted tells the runtime why the process's queues have stopped, as amdkfd and the trap handler would.
func (d *Device) faulted(cause error) {
	if d.failure != nil {
		return
	}
	d.failure = cause
	d.host.Faulted(cause)
	gpu := idOf(0)
	fault, inQueue := errors.AsType[*cp.Fault](cause)
	if inQueue {
		gpu = idOf(fault.Agent.GPU())
	}
	if page, ok := errors.AsType[*vm.PageFault](cause); ok {
		d.raise(memoryEvent, d.memoryException(page, gpu))
	} else if !inQueue || !d.tellQueue(fault) {
		d.raise(hardwareEvent, [4]uint64{1: uint64(gpu) << 32}) // a hang, and a reset of the whole GPU
	}
}

// memoryException returns a kfd_hsa_memory_exception_data.
func (d *Device) memoryException(f *vm.PageFault, gpu gpuID) [4]uint64 {
	const notPresent, readOnly = 1, 1 << 32
	why := uint64(notPresent)
	if r := d.process.Memory.Find(f.Addr); r != nil && r.ReadOnly && f.Write {
		why = readOnly
	}
	return [4]uint64{0: why, 2: uint64(f.Addr &^ memory.VAddr(memory.PageSize-1)), 3: uint64(gpu)}
}

func (d *Device) raise(kind uint32, exception [4]uint64) {
	for _, e := range d.events.byID {
		if e.kind == kind {
			e.exception = exception
			e.set()
		}
	}
}

// tellQueue reports whether the queue of a fault has an inactive signal.
func (d *Device) tellQueue(f *cp.Fault) bool {
	for _, q := range d.queues {
		if q == nil || q.id != f.Queue || q.kind != aqlQueue {
			continue
		}
		at := memory.VAddr(le.Uint64(d.bytes(q.control+aql.QueueInactiveSignal, 8)))
		data := d.bytes(at, aql.SignalSize)
		if data == nil {
			return false
		}
		signal := aql.SignalAt(d.process.Memory, at, data)
		signal.Store(codeOf(f))
		if _, id := signal.Mailbox(); d.events.byID[id] != nil {
			d.events.byID[id].set()
		}
		return true
	}
	return false
}

func codeOf(f *cp.Fault) int64 {
	_, trapped := errors.AsType[*shader.Trap](f)
	switch {
	case trapped:
		return trap
	case f.InWave:
		return illegalInstruction
	case errors.Is(f, driver.ErrNoRoom):
		return outOfRegisters
	}
	return badPacket
}
