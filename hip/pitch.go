package hip

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/sim"
)

// pitchAlignment is what every row of a pitched allocation is aligned to.
const pitchAlignment = 256

// Pitched is device memory laid out in padded rows of elements.
type Pitched struct {
	Ptr     Ptr
	Element sim.Bytes
	// Width and RowElements count elements: those that a row holds, and those from one row to the next.
	Width, RowElements int
	Height, Depth      int
}

// RowPitch returns the bytes from one row to the next.
func (p Pitched) RowPitch() sim.Bytes { return times(p.Element, p.RowElements) }

// slicePitch returns the bytes from one plane to the next.
func (p Pitched) slicePitch() sim.Bytes { return times(p.RowPitch(), p.Height) }

// Size returns the bytes of all planes, padding included.
func (p Pitched) Size() sim.Bytes { return times(p.slicePitch(), p.Depth) }

// Extent returns the box of all the elements.
func (p Pitched) Extent() Extent {
	return Extent{Width: times(p.Element, p.Width), Height: p.Height, Depth: p.Depth}
}

// At returns the surface whose corner is an element.
func (p Pitched) At(x, y, z int) Surface {
	return Surface{Memory: p.Ptr, Pitch: p.RowPitch(), Rows: p.Height, X: times(p.Element, x), Y: y, Z: z}
}

// MallocPitch allocates depth planes of height rows of width elements on the current device.
// An element has 1, 2, 4, 8 or 16 bytes; with 1 this is hipMallocPitch and hipMalloc3D.
func (r *Runtime) MallocPitch(element sim.Bytes, width, height, depth int) (Pitched, error) {
	return apiValue(r, "hipMallocPitch", func() (Pitched, error) {
		if element > 16 || bits.OnesCount64(uint64(element)) != 1 {
			return Pitched{}, fail(ErrInvalidValue, "an element has 1, 2, 4, 8 or 16 bytes, not %d", uint64(element))
		}
		if min(width, height, depth) < 0 {
			return Pitched{}, fail(ErrInvalidValue, "there cannot be %d x %d x %d elements", width, height, depth)
		}
		p := Pitched{Element: element, Width: width, Height: height, Depth: depth,
			RowElements: int(times(element, width).RoundUp(pitchAlignment) / element)}
		var err error
		if p.Ptr, err = r.malloc(Device, p.Size(), 0); err != nil {
			return Pitched{}, err
		}
		return p, nil
	})
}

// Mapping is the host's view of a pitched allocation. Its pitches are in bytes.
type Mapping struct {
	Data                 Host
	RowPitch, SlicePitch sim.Bytes

	pitched Pitched
	host    *allocation
}

// Map waits for the null stream and gives the host a pinned copy of a pitched allocation, in the same layout.
func (r *Runtime) Map(p Pitched) (m *Mapping, err error) {
	err = r.onStream("hipMapPitched", nil, func(s *Stream) error {
		if _, err := r.locate(p.Ptr, p.Size()); err != nil {
			return err
		}
		host, err := r.allocate(r.current, Pinned, p.Size(), 0)
		if err != nil {
			return err
		}
		host.owner = "a mapping"
		if err := r.copy(s, linearCopy(Ptr(host.region.Base), p.Ptr, p.Size(), MemcpyDefault), blocking); err != nil {
			r.release(host)
			return err
		}
		m = &Mapping{host.region.Data[:p.Size()], p.RowPitch(), p.slicePitch(), p, host}
		return nil
	})
	return m, err
}

// Unmap writes a mapping back to the device and releases it. Its Data must not be used again.
func (r *Runtime) Unmap(m *Mapping) error {
	return r.onStream("hipUnmapPitched", nil, func(s *Stream) error {
		if m == nil || m.host == nil || r.allocations.byRegion[m.host.region] != m.host {
			return fail(ErrInvalidValue, "it is not a mapping of this process, or has been unmapped")
		}
		if err := r.copy(s, linearCopy(m.pitched.Ptr, Ptr(m.host.region.Base), m.pitched.Size(), MemcpyDefault), blocking); err != nil {
			return err
		}
		m.Data = nil
		r.release(m.host)
		return nil
	})
}
