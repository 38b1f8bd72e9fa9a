package hip

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/sim"
)

// MemcpyKind is hipMemcpyKind. As in ROCm, the pointers say which way a copy goes, and the kind is hardly checked.
type MemcpyKind int

// The kinds, with HIP's values.
const (
	MemcpyHostToHost     MemcpyKind = 0
	MemcpyHostToDevice   MemcpyKind = 1
	MemcpyDeviceToHost   MemcpyKind = 2
	MemcpyDeviceToDevice MemcpyKind = 3
	MemcpyDefault        MemcpyKind = 4
	// MemcpyDeviceToDeviceNoCU keeps a copy off the compute units, on an SDMA engine.
	MemcpyDeviceToDeviceNoCU MemcpyKind = 1024
)

// Surface is where a box lies in pitched memory.
type Surface struct {
	Memory Memory
	Pitch  sim.Bytes // from one row to the next
	Width  sim.Bytes // of the data in a row, if known; only checked against Pitch
	Rows   int       // in one plane; only a box that leaves the first plane needs it
	// X, in bytes, Y and Z are the box's corner.
	X    sim.Bytes
	Y, Z int
}

// Extent is the size of a box: Depth planes of Height rows of Width bytes.
type Extent = pitched.Box

// Copy describes any copy. The Memcpy calls are its simple forms.
type Copy struct {
	Dst, Src Surface
	Extent   Extent
	Kind     MemcpyKind
}

// linearCopy describes a copy of n contiguous bytes.
func linearCopy(dst, src Memory, n sim.Bytes, kind MemcpyKind) Copy {
	return planarCopy(dst, n, src, n, n, 1, kind)
}

func planarCopy(dst Memory, dstPitch sim.Bytes, src Memory, srcPitch, width sim.Bytes, height int, kind MemcpyKind) Copy {
	return Copy{Surface{Memory: dst, Pitch: dstPitch}, Surface{Memory: src, Pitch: srcPitch}, Extent{Width: width, Height: height, Depth: 1}, kind}
}

// Memcpy copies n bytes on the null stream and waits. As in ROCm, it does not wait
// for a copy within one GPU, unless runtime.copy.device_blocks is true.
func (r *Runtime) Memcpy(dst, src Memory, n sim.Bytes, kind MemcpyKind) error {
	return r.copyCall("hipMemcpy", linearCopy(dst, src, n, kind), nil, blocking)
}

// MemcpyWithStream is Memcpy on a stream.
func (r *Runtime) MemcpyWithStream(dst, src Memory, n sim.Bytes, kind MemcpyKind, s *Stream) error {
	return r.copyCall("hipMemcpyWithStream", linearCopy(dst, src, n, kind), s, blockingOnStream)
}

// MemcpyAsync queues a copy of n bytes. It returns at once only if no end is pageable and the
// copy is not staged; pageable memory is never touched after it has returned.
func (r *Runtime) MemcpyAsync(dst, src Memory, n sim.Bytes, kind MemcpyKind, s *Stream) error {
	return r.copyCall("hipMemcpyAsync", linearCopy(dst, src, n, kind), s, asynchronous)
}

// Memcpy2D is Memcpy3D for height rows of width bytes.
func (r *Runtime) Memcpy2D(dst Memory, dstPitch sim.Bytes, src Memory, srcPitch, width sim.Bytes, height int, kind MemcpyKind) error {
	return r.copyCall("hipMemcpy2D", planarCopy(dst, dstPitch, src, srcPitch, width, height, kind), nil, blockingBox)
}

// Memcpy2DAsync is MemcpyAsync for height rows of width bytes.
func (r *Runtime) Memcpy2DAsync(dst Memory, dstPitch sim.Bytes, src Memory, srcPitch, width sim.Bytes, height int, kind MemcpyKind, s *Stream) error {
	return r.copyCall("hipMemcpy2DAsync", planarCopy(dst, dstPitch, src, srcPitch, width, height, kind), s, asynchronous)
}

// Memcpy3D copies a box on the null stream and waits. As in ROCm, it does not wait
// if the kind is MemcpyDeviceToDevice, unless runtime.copy.device_blocks is true.
func (r *Runtime) Memcpy3D(c Copy) error { return r.copyCall("hipMemcpy3D", c, nil, blockingBox) }

// Memcpy3DAsync is MemcpyAsync for a box.
func (r *Runtime) Memcpy3DAsync(c Copy, s *Stream) error {
	return r.copyCall("hipMemcpy3DAsync", c, s, asynchronous)
}

// callMode is a family of calls with one rule for when the host waits.
type callMode uint8

const (
	asynchronous     callMode = iota // the calls whose names end in Async
	blocking                         // hipMemcpy and hipMemset
	blockingOnStream                 // hipMemcpyWithStream
	blockingBox                      // hipMemcpy2D and hipMemcpy3D
	blockingPeer                     // hipMemcpyPeer
)

// waits reports whether the call waits for its copy. One that the host has a part in may wait regardless.
func (c *copying) waits() bool {
	onDevices := c.Src.Owner != sim.Host && c.Dst.Owner != sim.Host
	switch {
	case c.mode == asynchronous:
		return false
	case c.r.config.Copy.DeviceBlocks:
		return true
	case c.mode == blockingPeer:
		return false
	case c.mode == blockingBox:
		return !onDevices || c.kind != MemcpyDeviceToDevice && c.kind != MemcpyDeviceToDeviceNoCU
	}
	return !onDevices || c.Src.Owner != c.Dst.Owner || c.r.syncsMemops(c.Src) && c.r.syncsMemops(c.Dst)
}

func (p *process) syncsMemops(e staging.End) bool {
	a := p.find(Ptr(e.Addr))
	return a != nil && a.syncMemops
}

func (r *Runtime) copyCall(function string, c Copy, s *Stream, mode callMode) error {
	return r.onStream(function, s, func(s *Stream) error {
		if err := r.refuseBlockingCall(mode, s); err != nil {
			return err
		}
		if !s.capturing() {
			return r.copy(s, c, mode)
		}
		if _, err := r.newCopying(s, c, mode); err != nil {
			return err
		}
		captured := c
		return s.capture(Work{Copy: &captured})
	})
}

// refuseBlockingCall refuses a copy or fill that a capture forbids.
func (r *Runtime) refuseBlockingCall(mode callMode, s *Stream) error {
	switch {
	case mode == blocking, mode == blockingBox:
		return r.refuseInAnyCapture(ErrCaptureImplicit)
	case mode == blockingOnStream && r.hip7():
		return r.refuseWaitFor(s)
	}
	return nil
}

func (r *Runtime) copy(s *Stream, c Copy, mode callMode) error {
	work, err := r.newCopying(s, c, mode)
	if err != nil || work == nil {
		return err
	}
	return work.run()
}

// newCopying checks a copy and classifies its ends. It returns nil for a copy of nothing.
func (r *Runtime) newCopying(s *Stream, c Copy, mode callMode) (*copying, error) {
	if (c.Kind < 0 || c.Kind > MemcpyDefault) && c.Kind != MemcpyDeviceToDeviceNoCU {
		return nil, fail(ErrInvalidMemcpyDirection, "%d is not a kind of copy", c.Kind)
	}
	if empty, err := checkExtent(c.Extent); empty {
		return nil, err
	}
	dst, err := r.locateBox(destination, c.Dst, c.Extent)
	if err != nil {
		return nil, err
	}
	src, err := r.locateBox(source, c.Src, c.Extent)
	if err != nil {
		return nil, err
	}
	if dst.Pageable() && src.Pageable() && c.Kind >= MemcpyHostToDevice && c.Kind <= MemcpyDeviceToDevice {
		return nil, fail(ErrInvalidValue, "both ends are pageable host memory, but the kind of the copy names a device")
	}
	box := flatten(c.Extent, &dst, &src)
	return &copying{r: r, s: s, origin: r.origin(s), mode: mode, kind: c.Kind, noCU: c.Kind == MemcpyDeviceToDeviceNoCU,
		Step: staging.Step{Path: sim.PathDirect, Buffer: staging.NoBuffer, Dst: dst, Src: src, Box: box}}, nil
}

// checkExtent reports whether there is nothing to do, and if so whether that is an error.
func checkExtent(e Extent) (empty bool, err error) {
	if e.Height < 0 || e.Depth < 0 {
		return true, fail(ErrInvalidValue, "there cannot be %d rows and %d planes", e.Height, e.Depth)
	}
	return e.Width == 0 || e.Height == 0 || e.Depth == 0, nil
}

// tooLarge exceeds every allocation, yet a few of it add up without overflow.
const tooLarge sim.Bytes = 1 << 60

// times multiplies, giving at most tooLarge.
func times(size sim.Bytes, count int) sim.Bytes {
	if high, low := bits.Mul64(uint64(size), uint64(count)); high == 0 {
		return min(sim.Bytes(low), tooLarge)
	}
	return tooLarge
}

// The roles of a box.
const source, destination = "source", "destination"

// locateBox checks that a box that is not empty lies within one allocation, or in pageable memory.
func (p *process) locateBox(role string, s Surface, e Extent) (staging.End, error) {
	x := min(s.X, tooLarge)
	width := min(e.Width, tooLarge)
	slice := times(s.Pitch, s.Rows)
	switch {
	case s.Y < 0 || s.Z < 0 || s.Rows < 0:
		return staging.End{}, fail(ErrInvalidValue, "the %s has a negative position or number of rows", role)
	case s.Width > s.Pitch:
		return staging.End{}, fail(ErrInvalidPitchValue, "the %s's rows have %d bytes, more than its pitch of %d", role, uint64(s.Width), uint64(s.Pitch))
	case x+width > s.Pitch:
		return staging.End{}, fail(ErrInvalidPitchValue, "the %s's rows end at byte %d, past its pitch of %d", role, uint64(x+width), uint64(s.Pitch))
	case (s.Z > 0 || e.Depth > 1) && e.Height > s.Rows-s.Y:
		return staging.End{}, fail(ErrInvalidValue, "%d rows from row %d overrun the %d of one of the %s's planes", e.Height, s.Y, s.Rows, role)
	}
	corner := x + times(s.Pitch, s.Y) + times(slice, s.Z)
	at, err := p.locate(s.Memory, corner+width+times(s.Pitch, e.Height-1)+times(slice, e.Depth-1))
	if err != nil {
		return staging.End{}, fail(CodeOf(err), "%s: %w", role, cause(err))
	}
	if ptr, ok := s.Memory.(Ptr); ok && at.alloc == nil && !vm.Mapped(at.data[corner:]) {
		return staging.End{}, fail(ErrInvalidValue, "%s: some of the %d bytes at %v are not mapped in the program", role, len(at.data), ptr)
	}
	if at.alloc != nil && at.alloc.mapping != nil {
		if err := p.checkAccess(Ptr(at.addr), sim.Bytes(len(at.data)), role == destination); err != nil {
			return staging.End{}, err
		}
	}
	end := staging.End{Surface: pitched.Surface{Addr: at.addr, Pitch: s.Pitch, Slice: slice}, Data: at.data}
	if a := at.alloc; a != nil {
		end.Region = a.region
		if a.kind == Device {
			end.Owner = a.device.agent
		}
	}
	return end.Skip(corner), nil
}

func cause(err error) error { return named(err, "").(*Error).Err } //nolint:errorlint // named returns an *Error

// flatten merges the planes, and then the rows, that follow each other at every end.
func flatten(box Extent, ends ...*staging.End) Extent {
	planes, rows := true, true
	for _, e := range ends {
		if box.Height == 1 && box.Depth > 1 {
			e.Pitch = e.Slice
		}
		planes = planes && (box.Depth == 1 || e.Slice == times(e.Pitch, box.Height))
		rows = rows && e.Pitch == box.Width
	}
	if planes {
		box.Height, box.Depth = box.Height*box.Depth, 1
	}
	if rows {
		box.Width, box.Height = times(box.Width, box.Height), 1
	}
	if box.Height == 1 && box.Depth > 1 { // planes of one row are rows
		box.Height, box.Depth = box.Depth, 1
		for _, e := range ends {
			e.Pitch = e.Slice
		}
	}
	return box
}

// CopyExt is HCC's extended copy, the layer below hipMemcpy. The caller states the direction
// and what each pointer is, as [Runtime.PointerAttributes] does; host memory that it calls
// Pageable is treated so even if it is pinned. forceHost sends a copy between devices through
// the host, and without it the stream's device must see both ends. The copy follows the
// stream's earlier work, and the call waits for it.
func (r *Runtime) CopyExt(src, dst Memory, n sim.Bytes, direction MemcpyKind, srcInfo, dstInfo PointerAttributes, forceHost bool, s *Stream) error {
	return r.onStream("copy_ext", s, func(s *Stream) error {
		if s.capturing() {
			return s.recording.invalidate(ErrCaptureUnsupported, "a copy that waits cannot be captured")
		}
		c, err := r.newCopying(s, linearCopy(dst, src, n, direction), blocking)
		if err != nil || c == nil {
			return err
		}
		actual := MemcpyHostToHost
		for _, end := range []struct {
			*staging.End
			info PointerAttributes
			bit  MemcpyKind
		}{{&c.Src, srcInfo, MemcpyDeviceToHost}, {&c.Dst, dstInfo, MemcpyHostToDevice}} {
			switch d := r.deviceOf(end.Owner); {
			case d != nil && (end.info.Kind != Device || end.info.Device != d.index), d == nil && end.info.Kind == Device,
				end.Pageable() && end.info.Kind != Pageable:
				return fail(ErrInvalidValue, "a pointer is not the %v memory of device %d that its information says", end.info.Kind, end.info.Device)
			case d != nil:
				actual |= end.bit
			case end.info.Kind == Pageable:
				end.Region, end.Addr = nil, 0
			}
		}
		if direction != actual {
			return fail(ErrInvalidMemcpyDirection, "the direction is %d, but the pointers make it %d", direction, actual)
		}
		c.forceHost = forceHost
		if actual == MemcpyDeviceToDevice && !forceHost && !c.visible() {
			return fail(ErrPeerAccessNotEnabled, "device %d cannot see both ends, so the copy must be forced through the host", s.device.index)
		}
		if err := c.run(); err != nil {
			return err
		}
		return r.drain(s)
	})
}
