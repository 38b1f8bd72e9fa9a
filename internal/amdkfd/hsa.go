//go:build linux

package amdkfd

import (
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The runtime's own code takes no simulated time. These methods serve a few of HSA's
// functions, at which it is charged what the built-in runtime is, from the same keys.

// SignalWait is a call of hsa_signal_wait.
type SignalWait struct {
	Signal    Pointer
	Condition aql.Condition
	Value     int64
	Timeout   uint64 // in nanoseconds
	// Cancelled, if set, ends the wait early.
	Cancelled func() bool
}

// AwaitSignal stands for the spin on a signal, and the sleep that follows it.
func (d *Device) AwaitSignal(w SignalWait) error {
	at := w.Signal + aql.SignalValue
	value := (*atomic.Int64)(unsafe.Add(nil, at))
	watch := vm.Watch{}
	rewatch := d.component.NewEvent(func() { watch.Start(d.process.Memory, memory.VAddr(at)) })
	watch.Wake = func() { rewatch.By(d.now()) } // which, like attention, stops the hardware
	watch.Start(d.process.Memory, memory.VAddr(at))
	defer rewatch.Cancel()
	defer watch.Stop()
	return d.sleep(func() bool {
		return w.Condition.Holds(value.Load(), w.Value) || w.Cancelled != nil && w.Cancelled()
	}, d.after(w.Timeout, sim.Nanosecond))
}

// Submitting precedes a store to the doorbell of an amd_queue_t. It returns what the thread spends after that.
func (d *Device) Submitting(control Pointer, index uint64) (after sim.Time, err error) {
	costs := &d.config.Runtime
	for _, q := range d.queues {
		if q == nil || q.kind != aqlQueue || q.control != memory.VAddr(control) {
			continue
		}
		if d.packetAt(q, index).Type == aql.KernelDispatch {
			return costs.AfterLaunch, d.spend(d.config.Host.Call + costs.Launch)
		}
		return 0, d.spend(d.config.Host.Call + costs.Record)
	}
	return 0, nil
}

// Copying precedes an asynchronous copy.
func (d *Device) Copying() error {
	return d.spend(d.config.Host.Call + d.config.Host.CopyCall + d.config.Runtime.Copy.Submit)
}

// Copied follows a memcpy by the runtime. It takes time if GPUs can reach either end, as they can a staging buffer.
func (d *Device) Copied(to, from Pointer, size sim.Bytes) error {
	dst, src := d.allocationAt(to, size), d.allocationAt(from, size)
	if dst == nil && src == nil {
		return nil
	}
	physical := func(r *vm.Region, start Pointer, offset sim.Bytes) memory.PAddr {
		if r == nil {
			return d.node.CPU.Pageable(offset)
		}
		return r.Physical(memory.VAddr(start).Add(offset))
	}
	start := d.now()
	for offset := sim.Bytes(0); offset < size; offset += hierarchy.CPUBurst {
		done := d.node.CPU.Copy(d.now(), physical(dst, to, offset), physical(src, from, offset), min(size-offset, hierarchy.CPUBurst))
		if err := d.WorkUntil(done); err != nil {
			return err
		}
	}
	d.component.Emit(&sim.Transfer{
		Span: sim.Span{Start: start, End: d.now()}, Origin: d.origin(), Path: sim.PathCPU, Engine: "cpu", Buffer: -1,
		From: physical(src, from, 0).Home(), To: physical(dst, to, 0).Home(), Bytes: size,
	})
	return nil
}

// allocationAt returns the runtime's allocation that holds some bytes, or nil.
func (d *Device) allocationAt(at Pointer, size sim.Bytes) *vm.Region {
	if r := d.process.Memory.Find(memory.VAddr(at)); r != nil && r.Foreign() && r.Holds(memory.VAddr(at), size) {
		return r
	}
	return nil
}

func (d *Device) warnOfHostTime() {
	if !d.warned {
		d.warned = true
		d.component.Warn(sim.WarnNotModelled, "a runtime on /dev/kfd is charged only for ioctls, wake-ups, what it submits through ROCr, and HIP's and OpenMP's staging. "+
			"Its other code takes no time, and its calls are not traced")
	}
}
