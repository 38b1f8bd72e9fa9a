package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The calls in this file are the kernel driver's, below HIP. They act on a stream's hardware
// queue, and so on every stream that shares it: StreamOptions.OwnQueue gives a stream its own.

// QueueStatus describes a stream's hardware queue.
type QueueStatus struct {
	ID       int
	Priority cp.Priority
	Pipe     int // or -1 if the queue is not mapped
	// Unfinished counts packets.
	Unfinished int
	// Waves counts those of the workgroups on compute units, and SavedWaves those in the save area.
	Waves, SavedWaves int
	// Preemption is the latest, as far as it has come.
	Preemption sim.Preemption
}

// QueueStatus looks at a stream's hardware queue. It takes no simulated time.
func (r *Runtime) QueueStatus(s *Stream) (status QueueStatus, err error) {
	err = r.inspect(s, func(q *hardwareQueue) {
		status = QueueStatus{ID: q.id, Priority: q.Priority(), Pipe: q.Pipe(),
			Unfinished: int(q.Submitted() - q.Completed()), Preemption: q.LastPreemption()}
		status.Waves, status.SavedWaves = q.Waves()
	})
	return status, err
}

// QueueSavedWaves says where each saved wave's registers are, for Peek and Poke. It takes no simulated time.
func (r *Runtime) QueueSavedWaves(s *Stream) (waves []cp.SavedWave, err error) {
	err = r.inspect(s, func(q *hardwareQueue) { waves = q.SavedWaves() })
	return waves, err
}

func (r *Runtime) inspect(s *Stream, look func(*hardwareQueue)) error {
	r.lock()
	defer r.unlock()
	if r.closed {
		return errClosed()
	}
	s, err := r.stream(s)
	if err == nil {
		look(s.queue)
	}
	return err
}

// QueueDequeue takes a queue off the GPU, and waits until its waves are saved or, without CWSR, have ended.
// If that outlasts gpu.cp.preempt_timeout the GPU is reset, and the error is ErrLaunchTimeOut.
func (r *Runtime) QueueDequeue(s *Stream) error {
	return r.updateQueue(s, func(q *hardwareQueue) error {
		q.Dequeue()
		return nil
	})
}

// QueueRequeue undoes QueueDequeue. It does not wait for the waves to be restored: QueueAwaitResumed does.
func (r *Runtime) QueueRequeue(s *Stream) error {
	return r.updateQueue(s, func(q *hardwareQueue) error {
		q.Requeue()
		return nil
	})
}

// QueueSetPriority gives a queue a priority from 0 to 15, which preempts it.
func (r *Runtime) QueueSetPriority(s *Stream, p cp.Priority) error {
	return r.updateQueue(s, func(q *hardwareQueue) error { return q.SetPriority(p) })
}

// QueueSetCUMask changes the CUs that a queue may use, which preempts it. Nil enables all.
func (r *Runtime) QueueSetCUMask(s *Stream, mask cp.CUMask) error {
	return r.updateQueue(s, func(q *hardwareQueue) error { return q.SetMask(mask) })
}

// updateQueue makes a change and, like the driver, waits for the preemption that it starts.
func (r *Runtime) updateQueue(s *Stream, change func(*hardwareQueue) error) error {
	return r.onStream("hsaKmtUpdateQueue", s, func(s *Stream) error {
		if r.failure != nil {
			return r.failure
		}
		if err := change(s.queue); err != nil {
			return fail(ErrInvalidValue, "%w", err)
		}
		return r.drive(func() bool { return !s.queue.Leaving() }, yielding)
	})
}

// QueueAwaitResumed waits until a queue is mapped and its saved waves are running again, or as many as there is room for.
func (r *Runtime) QueueAwaitResumed(s *Stream) error {
	return r.onStream("hsaKmtGetQueueInfo", s, func(s *Stream) error {
		if s.queue.Dequeued() {
			return fail(ErrInvalidValue, "queue %d is dequeued, and will not resume until it is requeued", s.queue.id)
		}
		return r.drive(s.queue.Resumed, yielding)
	})
}

// Scheduling returns the current device's scheduling parameters, which all processes share.
func (r *Runtime) Scheduling() cp.Scheduling {
	r.lock()
	defer r.unlock()
	return r.current.gpu.CP.Config().Scheduling
}

// SetScheduling changes them, from now on. It takes no simulated time.
func (r *Runtime) SetScheduling(s cp.Scheduling) error {
	r.lock()
	defer r.unlock()
	if r.closed {
		return errClosed()
	}
	if err := r.current.gpu.CP.SetScheduling(s); err != nil {
		return fail(ErrInvalidValue, "%w", err)
	}
	return nil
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
