package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The calls in this file are the kernel driver's, below HIP. They act on a stream's hardware
// queue, and so on every stream that shares it: StreamOptions.OwnQueue gives a stream its own.

// QueueStatus describes a stream's hardware queue.
type QueueStatus = driver.QueueStatus

// QueueStatus looks at a stream's hardware queue. It takes no simulated time.
func (r *Runtime) QueueStatus(s *Stream) (QueueStatus, error) {
	return inspect(r, s, r.kfd.QueueStatus)
}

// QueueSavedWaves says where each saved wave's registers are, for Peek and Poke. It takes no simulated time.
func (r *Runtime) QueueSavedWaves(s *Stream) ([]driver.SavedWave, error) {
	return inspect(r, s, r.kfd.SavedWaves)
}

func inspect[T any](r *Runtime, s *Stream, look func(queue int) (T, error)) (none T, err error) {
	r.lock()
	defer r.unlock()
	if r.closed {
		return none, errClosed()
	}
	if s, err = r.stream(s); err != nil {
		return none, err
	}
	return look(s.queue.id)
}

// QueueDequeue takes a queue off the GPU, and waits until its waves are saved or, without CWSR, have ended.
// If that outlasts gpu.cp.preempt_timeout the GPU is reset, and the error is ErrLaunchTimeOut.
func (r *Runtime) QueueDequeue(s *Stream) error {
	return r.updateQueue(s, driver.QueueUpdate{Change: driver.Dequeue})
}

// QueueRequeue undoes QueueDequeue. It does not wait for the waves to be restored: QueueAwaitResumed does.
func (r *Runtime) QueueRequeue(s *Stream) error {
	return r.updateQueue(s, driver.QueueUpdate{Change: driver.Requeue})
}

// QueueSetPriority gives a queue a priority from 0 to 15, which preempts it.
func (r *Runtime) QueueSetPriority(s *Stream, p driver.Priority) error {
	return r.updateQueue(s, driver.QueueUpdate{Change: driver.SetPriority, Priority: p})
}

// QueueSetCUMask changes the CUs that a queue may use, which preempts it. Nil enables all.
func (r *Runtime) QueueSetCUMask(s *Stream, mask driver.CUMask) error {
	return r.updateQueue(s, driver.QueueUpdate{Change: driver.SetMask, Mask: mask})
}

// updateQueue makes a change and, like the driver, waits for the preemption that it starts.
func (r *Runtime) updateQueue(s *Stream, u driver.QueueUpdate) error {
	return r.onStream("hsaKmtUpdateQueue", s, func(s *Stream) error {
		if r.failure != nil {
			return r.failure
		}
		if err := r.kfd.UpdateQueue(s.queue.id, u); err != nil {
			return err
		}
		if u.Change == driver.SetMask {
			s.queue.units = s.device.unitsIn(u.Mask)
		}
		return r.drive(driver.Wait{For: driver.QueueLeft, Queue: s.queue.id}, yielding)
	})
}

// QueueAwaitResumed waits until a queue is mapped and its saved waves are running again, or as many as there is room for.
func (r *Runtime) QueueAwaitResumed(s *Stream) error {
	return r.onStream("hsaKmtGetQueueInfo", s, func(s *Stream) error {
		if status, _ := r.kfd.QueueStatus(s.queue.id); status.Dequeued {
			return fail(ErrInvalidValue, "queue %d is dequeued, and will not resume until it is requeued", s.queue.id)
		}
		return r.drive(driver.Wait{For: driver.QueueResumed, Queue: s.queue.id}, yielding)
	})
}

// Scheduling returns the current device's scheduling parameters, which all processes share.
func (r *Runtime) Scheduling() driver.Scheduling {
	r.lock()
	defer r.unlock()
	s, _ := r.kfd.Scheduling(r.current.agent.GPU()) // the GPU exists
	return s
}

// SetScheduling changes them, from now on. It takes no simulated time.
func (r *Runtime) SetScheduling(s driver.Scheduling) error {
	r.lock()
	defer r.unlock()
	if r.closed {
		return errClosed()
	}
	return fromDriver(r.kfd.SetScheduling(r.current.agent.GPU(), s))
}

// Peek reads the process's memory as a debugger does: wherever it is, and in no simulated time.
func (r *Runtime) Peek(at Ptr, n sim.Bytes) (data []byte, err error) {
	err = r.trace(at, n, func(b []byte) { data = slices.Clone(b) })
	return data, err
}

// Poke is the reverse of Peek. Running waves see the write.
func (r *Runtime) Poke(at Ptr, data []byte) error {
	n := sim.Bytes(len(data))
	return r.trace(at, n, func(b []byte) {
		copy(b, data)
		r.space.Wrote(memory.VAddr(at), n)
	})
}

func (r *Runtime) trace(at Ptr, n sim.Bytes, use func([]byte)) error {
	r.lock()
	defer r.unlock()
	a := memory.VAddr(at)
	region := r.space.Find(a)
	if region == nil || !region.Holds(a, n) {
		return fail(ErrInvalidValue, "no allocation holds the %d bytes at %v", uint64(n), a)
	}
	use(region.Bytes(a, n))
	return nil
}
