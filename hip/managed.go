package hip

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// HostDevice names the host where a call takes a device, as hipCpuDeviceId does.
const HostDevice = -1

// MemPrefetchAsync moves managed memory to a device or to HostDevice, in stream order, at the cost of a copy.
// An allocation lives in one place, so it moves whole if the range is at least half of it, and otherwise stays.
func (r *Runtime) MemPrefetchAsync(ptr Ptr, n sim.Bytes, device int, s *Stream) error {
	return r.Call("hipMemPrefetchAsync", func() error {
		var managed, twin *allocation
		err := r.onStream("", s, func(stream *Stream) (err error) {
			s = stream
			managed, twin, err = r.planMigration(ptr, n, device, s)
			return err
		})
		if err != nil || twin == nil {
			return err
		}
		// The twin is new frames for the same data. Copying into it takes the time; then the two trade frames.
		copyErr := r.MemcpyAsync(Ptr(twin.region.Base), Ptr(managed.region.Base), managed.region.Size, MemcpyDefault, s)
		return r.api("", func() error {
			if copyErr != nil {
				r.release(twin)
				return copyErr
			}
			_, err := r.mark(s, memory.ScopeNone, func(sim.Span) {
				if managed.region.Data != nil && twin.region.Data != nil {
					_ = r.space.TradeFrames(managed.region.Base, twin.region) // it fails only for memory that is freed
				}
				r.post(func(*Runtime) { r.release(twin) })
			})
			s.foreign = true // later kernels must not find its lines in their caches
			return err
		})
	})
}

// planMigration checks a prefetch and allocates its destination. That is nil if nothing need move.
func (r *Runtime) planMigration(ptr Ptr, n sim.Bytes, device int, s *Stream) (managed, twin *allocation, err error) {
	at, err := r.locate(ptr, n)
	if managed = at.alloc; err != nil {
		return nil, nil, err
	}
	if n == 0 {
		return nil, nil, fail(ErrInvalidValue, "the range is empty")
	}
	if managed == nil {
		return nil, nil, fail(ErrNotSupported, "%v is pageable memory, which a GPU cannot reach with XNACK off", ptr)
	}
	if managed.kind != Managed {
		return nil, nil, fail(ErrInvalidValue, "%v is not managed memory", ptr)
	}
	if s.capturing() {
		return nil, nil, s.recording.invalidate(ErrCaptureUnsupported, "graphs cannot prefetch memory")
	}
	to, kind, home := s.device, Pinned, sim.Host
	if device != HostDevice {
		if to, err = r.deviceAt(device); err != nil {
			return nil, nil, err
		}
		kind, home = Device, to.agent
	}
	_, pages, _ := r.advisedPages(ptr, n) // the range has been checked
	for i := range pages {
		pages[i].prefetched = int16(device)
	}
	if n < managed.region.Size && !to.config.SharedMemory {
		r.component.Warn(sim.WarnNotModelled, "hipMemPrefetchAsync was given part of an allocation. Hardware moves that part; "+
			"gfxsim moves the whole allocation if the part is at least half of it, and otherwise nothing")
	}
	if 2*n < managed.region.Size || managed.boundFor == home || to.config.SharedMemory {
		r.debugf(DebugMem, "the managed memory at %v stays where it is", managed.region.Base)
		return managed, nil, nil
	}
	if twin, err = r.allocateOwn(to, kind, managed.region.Size); err == nil {
		managed.boundFor = home
	}
	return managed, twin, err
}
