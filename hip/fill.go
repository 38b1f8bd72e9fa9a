package hip

import (
	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/sim"
)

// Fill describes any fill. The Memset calls are its simple forms.
type Fill struct {
	Dst    Surface
	Extent Extent
	// Value's low Element bytes are repeated. Element is 1, 2 or 4, and must divide the address, pitch and width.
	Value   uint32
	Element sim.Bytes
}

// LinearFill describes a fill of count contiguous elements.
func LinearFill(dst Memory, value uint32, element sim.Bytes, count int) Fill {
	n := times(element, count)
	return Fill{Surface{Memory: dst, Pitch: n}, pitched.Line(n), value, element}
}

// Memset sets n bytes on the null stream, with a kernel. As in ROCm it waits, unless it begins at
// the start of an allocation of ordinary device memory and runtime.copy.device_blocks is false.
func (r *Runtime) Memset(dst Memory, value byte, n sim.Bytes) error {
	return r.fillCall("hipMemset", LinearFill(dst, uint32(value), 1, int(n)), nil, blocking)
}

// MemsetAsync queues a fill of n bytes.
func (r *Runtime) MemsetAsync(dst Memory, value byte, n sim.Bytes, s *Stream) error {
	return r.fillCall("hipMemsetAsync", LinearFill(dst, uint32(value), 1, int(n)), s, asynchronous)
}

// Memset3D is Memset for any Fill, which covers HIP's D16, D32 and 2D forms too.
func (r *Runtime) Memset3D(f Fill) error { return r.fillCall("hipMemset3D", f, nil, blocking) }

// Memset3DAsync is MemsetAsync for any Fill.
func (r *Runtime) Memset3DAsync(f Fill, s *Stream) error {
	return r.fillCall("hipMemset3DAsync", f, s, asynchronous)
}

func (r *Runtime) fillCall(function string, f Fill, s *Stream, mode callMode) error {
	return r.onStream(function, s, func(s *Stream) error {
		if err := r.refuseBlockingCall(mode, s); err != nil {
			return err
		}
		if !s.capturing() {
			return r.fill(s, f, mode)
		}
		if _, err := r.locateFill(f); err != nil {
			return err
		}
		captured := f
		return s.capture(Work{Fill: &captured})
	})
}

// locateFill checks a fill. One of nothing has no Region.
func (p *process) locateFill(f Fill) (staging.End, error) {
	if f.Element != 1 && f.Element != 2 && f.Element != 4 {
		return staging.End{}, fail(ErrInvalidValue, "an element has 1, 2 or 4 bytes, not %d", uint64(f.Element))
	}
	if empty, err := checkExtent(f.Extent); empty {
		return staging.End{}, err
	}
	if f.Extent.Height == 1 && f.Extent.Depth == 1 && f.Dst.Y == 0 && f.Dst.Z == 0 {
		f.Dst.Pitch = f.Dst.X + f.Extent.Width // one row has no use for a pitch
	}
	dst, err := p.locateBox(destination, f.Dst, f.Extent)
	switch {
	case CodeOf(err) == ErrInvalidPitchValue: // which only copies have
		return dst, fail(ErrInvalidValue, "%w", cause(err))
	case err != nil:
		return dst, err
	case dst.Pageable():
		return dst, fail(ErrInvalidValue, "the destination is pageable, so no GPU can fill it")
	case (sim.Bytes(dst.Addr)|dst.Pitch|f.Extent.Width)%f.Element != 0:
		return dst, fail(ErrInvalidValue, "the address, pitch and width must be multiples of the %d-byte element", uint64(f.Element))
	}
	return dst, nil
}

func (r *Runtime) fill(s *Stream, f Fill, mode callMode) error {
	dst, err := r.locateFill(f)
	if err != nil || dst.Region == nil {
		return err
	}
	box := flatten(f.Extent, &dst)
	pattern := [...]uint32{1: f.Value & 0xff * 0x01010101, 2: f.Value & 0xffff * 0x00010001, 4: f.Value}[f.Element]
	owner := r.deviceOf(dst.Owner)
	if owner != nil && !s.device.see(owner, dst) {
		r.debugf(DebugCopy, "device %d cannot see the %v to fill, so SDMA of device %d fills it and the call waits", s.device.index, box.Bytes(), owner.index)
		if err := r.fillBySDMA(s, owner, dst, box, pattern); err != nil {
			return err
		}
		return r.drain(s)
	}
	if err := r.launchBlit(s, r.fillBlit(s, dst, box, pattern), nil); err != nil {
		return err
	}
	if mode == blocking && r.fillWaits(Ptr(dst.Addr)) {
		return r.drain(s)
	}
	return nil
}

// fillWaits reports whether hipMemset waits for a fill that begins at an address.
func (p *process) fillWaits(dst Ptr) bool {
	a := p.find(dst)
	coarseGrained := a != nil && a.kind == Device && a.flags&HostMapped == 0
	return p.config.Copy.DeviceBlocks || !coarseGrained || dst != Ptr(a.region.Base)
}

func (r *Runtime) fillBySDMA(s *Stream, d *device, dst staging.End, box Extent, pattern uint32) error {
	ring, err := d.ring(s, d.agent, d.agent)
	if err != nil {
		return fail(ErrOutOfMemory, "%w", err)
	}
	after, err := r.dependencies(s)
	if err != nil {
		return err
	}
	_, err = r.submitDMA(s, ring, after, func(packets *sdmapkt.Commands) {
		for y, z := range box.Rows {
			packets.Fill(dst.Row(y, z), pattern, box.Width)
		}
	}, nil)
	return err
}
