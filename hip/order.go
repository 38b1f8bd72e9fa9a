package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// order is where a stream's work has got to.
//
// Packets of one queue follow each other by their barrier bits, so a kernel needs
// no signal. Only when something else must follow it (a copy, another queue, the
// host) is a marker put behind it: a barrier packet that releases and signals.
type order struct {
	tail     signal // ends the last work that has a signal
	foreign  bool   // the last work is outside the queue: on an SDMA ring, or the host's
	unmarked bool   // kernels have followed tail

	smallCopy signal // ends the last DMA below runtime.copy.host_wait_below

	// operations counts the stream's work. The other two say how much of it the
	// null stream already follows, and how much of the null stream's this one does.
	operations, followedByNull, followsNull uint64
}

// advance makes work outside the queue the stream's last.
func (s *Stream) advance(done signal) {
	s.tail = done
	s.foreign, s.unmarked = true, false
	s.countWork()
}

// fence returns a signal that is done once all the stream's work so far is.
func (r *Runtime) fence(s *Stream) (signal, error) {
	if s.unmarked {
		return r.marker(s, nil, memory.ScopeSystem, nil)
	}
	return s.tail, nil
}

// marker queues barrier packets that wait for the queue's earlier packets and for after.
func (r *Runtime) marker(s *Stream, after []signal, release memory.Scope, ended func(sim.Span)) (signal, error) {
	done, err := r.newSignal(after...)
	if err != nil {
		return signal{}, err
	}
	if ended != nil {
		done.onCompletion(ended)
	}
	for left := done.waitsFor(); ; {
		packet := aql.Packet{Type: aql.BarrierAnd, Barrier: true}
		left = left[copy(packet.Depends[:], left):]
		if len(left) == 0 {
			packet.Release, packet.Completion = release, done.addr()
		}
		if _, _, err := r.reserve(s, 0); err != nil {
			return signal{}, err
		}
		if err := r.submit(s.queue, &packet); err != nil {
			return signal{}, err
		}
		if len(left) == 0 {
			// Without a system-scope release the kernels' writes may still be in L2.
			s.tail, s.unmarked = done, s.unmarked && release != memory.ScopeSystem
			s.enlist(busyStreams) // again, if it was pruned while this waited for room
			return done, nil
		}
	}
}

// implicit returns the signals that the null-stream rules put before the stream's next work:
// the null stream follows every blocking stream of its device, and each of those follows it.
// If that work is a packet, other packets of its queue are ahead of it already.
func (r *Runtime) implicit(s *Stream, packet bool) (after []signal, err error) {
	follow := func(other *Stream, followed *uint64) error {
		if *followed == other.operations {
			return nil
		}
		if packet && other.queue == s.queue && !other.foreign {
			*followed = other.operations
			return nil
		}
		done, err := r.fence(other)
		operations := other.operations
		switch {
		case err != nil || done.done():
		case r.config.NullStreamSync == "host":
			r.debugf(DebugSync, "the host waits for %v before it gives work to %v", other, s)
			err = r.waitAs(done, yielding)
		default:
			r.debugf(DebugSync, "%v follows %v", s, other)
			after = append(after, done)
		}
		*followed = max(*followed, operations) // not sooner, or a thread that came during the wait would skip it
		return err
	}
	null := s.device.null
	switch {
	case s == null:
		for _, other := range s.device.streamsOf(unfollowedStreams) {
			if other.capturing() {
				return nil, other.recording.invalidate(ErrCaptureImplicit, "work on the null stream would follow %v, which is capturing", other)
			}
			if err := follow(other, &other.followedByNull); err != nil {
				return nil, err
			}
		}
	case null != nil && !s.options.NonBlocking:
		err = follow(null, &s.followsNull)
	}
	return after, err
}

// dependencies returns the signals that the stream's next work must wait for, if it runs outside the queue.
func (r *Runtime) dependencies(s *Stream) ([]signal, error) {
	after, err := r.implicit(s, false)
	if err != nil {
		return nil, err
	}
	own, err := r.fence(s)
	return slices.DeleteFunc(append(after, own), signal.done), err
}

// packetDependencies is dependencies for a packet of the stream's queue.
func (r *Runtime) packetDependencies(s *Stream) ([]signal, error) {
	after, err := r.implicit(s, true)
	if s.foreign && !s.tail.done() {
		after = append(after, s.tail)
	}
	return after, err
}

// mark queues a marker as the stream's next work, after extra too.
func (r *Runtime) mark(s *Stream, release memory.Scope, ended func(sim.Span), extra ...signal) (signal, error) {
	after, err := r.packetDependencies(s)
	if err != nil {
		return signal{}, err
	}
	s.countWork()
	return r.marker(s, append(after, extra...), release, ended)
}

// drain blocks the thread until the stream's work, and all that its next work would follow, has ended.
// Other threads may make calls meanwhile.
func (r *Runtime) drain(s *Stream) error {
	after, err := r.implicit(s, false)
	if err != nil {
		return err
	}
	own, err := r.fence(s)
	if err != nil {
		return err
	}
	return r.waitAll(append(after, own))
}

// drainDevice blocks the thread until all the process's work on a device has ended.
func (r *Runtime) drainDevice(d *device) error {
	tails, err := r.fenceDevice(d)
	if err != nil {
		return err
	}
	return r.waitAll(tails)
}

// fenceDevice returns the signals that end all the process's work so far on a device.
func (r *Runtime) fenceDevice(d *device) (tails []signal, err error) {
	for _, s := range d.streamsOf(busyStreams) {
		done, err := r.fence(s)
		if err != nil {
			return nil, err
		}
		tails = append(tails, done)
	}
	return tails, nil
}

func (r *Runtime) waitAll(signals []signal) error {
	for _, s := range signals {
		if err := r.waitAs(s, yielding); err != nil {
			return err
		}
	}
	return r.failure
}
