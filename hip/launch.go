package hip

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Limits of a launch.
const (
	MaxBlock             = 1024             // work-items in a workgroup
	maxScratch sim.Bytes = 128*sim.KiB - 16 // for each work-item

	maxWorkgroups = 1 << 40
)

// errLaunchBounds marks the one ErrLaunchFailure that refuses a launch, and is no fault of the GPU.
var errLaunchBounds = errors.New("which is past its launch bounds")

// Dim3 is a size in up to three dimensions. A Y or Z of 0 means 1.
type Dim3 struct{ X, Y, Z int }

func (d Dim3) sizes() [3]int { return [3]int{d.X, cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)} }

func (d Dim3) String() string {
	n := d.sizes()
	return fmt.Sprintf("%dx%dx%d", n[0], n[1], n[2])
}

// LaunchConfig is the shape of a launch.
type LaunchConfig struct {
	// Grid counts workgroups, and Block the work-items of one.
	Grid, Block Dim3
	// Items, in place of Grid, counts work-items. The last workgroups may then be partial.
	Items Dim3
	// Shared is each workgroup's dynamic LDS.
	Shared sim.Bytes
	// Stream is nil for the null stream.
	Stream *Stream

	// Cooperative refuses a grid that is not resident all at once, and lets the kernel synchronize the whole of it.
	Cooperative bool
	// AnyOrder lets the kernel overlap the stream's earlier kernels.
	AnyOrder bool
	// Start and Stop, if set, are recorded at the kernel's own start and end.
	Start, Stop *Event

	// Offset and Dimensions are OpenCL's global offset and work_dim. Dimensions 0 means 3.
	Offset     [3]uint64
	Dimensions int
}

// shape checks a launch, and fills in the sizes of its packet.
func (c *LaunchConfig) shape(k *Kernel, d *device, p *aql.Packet) error {
	block := c.Block.sizes()
	grid := c.Grid.sizes()
	threads := 1
	if c.Items != (Dim3{}) {
		grid = c.Items.sizes()
		if c.Grid != (Dim3{}) {
			return fail(ErrInvalidConfiguration, "give either Grid or Items, not both")
		}
	}
	for i := range 3 {
		if block[i] < 1 || block[i] > MaxBlock || threads*block[i] > MaxBlock {
			code := ErrInvalidConfiguration
			if block[i] > 0 && !c.Cooperative && !d.process.hip7() {
				code = ErrInvalidValue
			}
			return fail(code, "the block is %v, but must have from 1 to %d work-items", c.Block, MaxBlock)
		}
		threads *= block[i]
		items := grid[i]
		if c.Items == (Dim3{}) && items > 0 && items <= math.MaxUint32 {
			items *= block[i]
		}
		if items < 1 || items > math.MaxUint32 {
			return fail(ErrInvalidConfiguration, "the grid is %v, but must have from 1 to %d work-items in each dimension", cmp.Or(c.Items, c.Grid), uint32(math.MaxUint32))
		}
		p.Workgroup[i], p.Grid[i] = uint16(block[i]), uint32(items)
		if required := k.code.RequiredWorkgroupSize; required[0] != 0 && int(required[i]) != block[i] {
			return fail(ErrInvalidConfiguration, "the block is %v, but %s was compiled for %dx%dx%d", c.Block, k.name, required[0], required[1], required[2])
		}
	}
	if groups := workgroupsOf(p); groups > maxWorkgroups {
		return fail(ErrInvalidConfiguration, "the grid has %.3g workgroups, past the limit of 2^40, which would take days to simulate", groups)
	}
	if most := k.MaxBlock(); threads > most {
		return fail(ErrLaunchFailure, "the block has %d work-items, %w: %s was compiled for at most %d", threads, errLaunchBounds, k.name, most)
	}
	if c.Dimensions < 0 || c.Dimensions > 3 {
		return fail(ErrInvalidConfiguration, "a launch has 1 to 3 dimensions, not %d", c.Dimensions)
	}
	static := sim.Bytes(k.code.Descriptor.GroupSegmentSize)
	if most := k.maxLDS(); c.Shared > most || static+c.Shared > most {
		return fail(ErrInvalidValue, "%s needs %d bytes of LDS and %d of dynamic LDS, but a workgroup can have %v", k.name, uint64(static), uint64(c.Shared), most)
	}
	p.Dimensions = cmp.Or(c.Dimensions, 3)
	p.LDS = uint32(static + c.Shared)
	p.Scratch = k.code.Descriptor.PrivateSegmentSize
	if k.code.Descriptor.DynamicStack || k.code.DynamicStack {
		p.Scratch += uint32(d.stackSize)
	}
	return nil
}

// Launch queues a kernel. Each argument is checked against the kernel's metadata, and may be:
//
//   - a [Ptr], or nil, for a pointer;
//   - an int or uint, which takes the argument's size if it fits;
//   - any value of fixed size, such as a float32, an int64, an array or a struct, of exactly the argument's size;
//   - a []byte of exactly that size;
//   - a [LocalMemory], for an OpenCL __local pointer.
//
// A kernel with no metadata gets its arguments one after another, each aligned to its size.
func (r *Runtime) Launch(k *Kernel, c LaunchConfig, args ...any) (err error) {
	defer r.leave(&err)
	if err := r.enter("hipModuleLaunchKernel"); err != nil {
		return err
	}
	if err := r.checkKernel(k); err != nil {
		return err
	}
	if r.kernarg, err = k.pack(r.kernarg[:0], args, &c.Shared); err != nil {
		return err
	}
	return r.launch(k, c, r.kernarg)
}

// LaunchRaw is Launch with the explicit arguments already laid out as [Kernel.Args] says.
func (r *Runtime) LaunchRaw(k *Kernel, c LaunchConfig, kernarg []byte) (err error) {
	defer r.leave(&err)
	if err := r.enter("hipModuleLaunchKernel"); err != nil {
		return err
	}
	if err := r.checkKernel(k); err != nil {
		return err
	}
	if need := k.ArgSize(); len(kernarg) < need {
		return fail(ErrInvalidValue, "%s takes %d bytes of arguments, but got %d", k.name, need, len(kernarg))
	}
	return r.launch(k, c, kernarg)
}

func (r *Runtime) checkKernel(k *Kernel) error {
	if k == nil || k.module == nil || k.module.process != r.process || k.module.unloaded {
		return fail(ErrInvalidDeviceFunction, "the kernel is nil, or its module is not loaded in this process")
	}
	return nil
}

func (r *Runtime) launch(k *Kernel, c LaunchConfig, kernarg []byte) error {
	s, err := r.stream(c.Stream)
	if err != nil {
		return err
	}
	if s.capturing() {
		return captureLaunch(s, k, c, kernarg)
	}
	if err := r.spend(r.config.Launch); err != nil {
		return err
	}
	if _, err := r.dispatch(s, k, c, kernarg, nil); err != nil {
		return err
	}
	if r.config.AfterLaunch > 0 {
		err = r.spend(r.config.AfterLaunch)
	}
	if err != nil || !r.config.LaunchBlocking {
		return err
	}
	return r.drain(s)
}

func captureLaunch(s *Stream, k *Kernel, c LaunchConfig, kernarg []byte) error {
	if err := c.shape(k, s.device, &aql.Packet{}); err != nil {
		return err
	}
	c.Stream = nil
	return s.capture(Work{Kernel: k, Launch: c, Args: kernarg})
}

// dispatch writes a kernel's arguments and packet, as the stream's next work, and returns the packet's index.
// If ended is set, the kernel is the runtime's own: it gets no record, and ended gets its span.
func (r *Runtime) dispatch(s *Stream, k *Kernel, c LaunchConfig, kernarg []byte, ended func(sim.Span)) (uint64, error) {
	d := s.device
	l := launching{ended: ended, packet: aql.Packet{
		Type: aql.KernelDispatch, Barrier: !c.AnyOrder, Cooperative: c.Cooperative,
		Acquire: memory.ScopeAgent, Release: memory.ScopeAgent,
	}}
	if err := c.shape(k, d, &l.packet); err != nil {
		return 0, err
	}
	if s.queue.units == 0 {
		return 0, fail(ErrInvalidConfiguration, "the CU mask of %v enables no CU, so on hardware %s would never start", s, k.name)
	}
	if err := s.checkFit(k, &c, &l.packet); err != nil {
		return 0, err
	}
	image, err := r.image(k.module, d)
	if err != nil {
		return 0, err
	}
	r.releaseIfNamed(kernarg)
	after, err := r.packetDependencies(s)
	if err != nil {
		return 0, err
	}
	if len(after) > 0 {
		if _, err := r.marker(s, after, memory.ScopeNone, nil); err != nil {
			return 0, err
		}
	}
	if request := r.options.Snapshot; request != nil && ended == nil && request.Wanted(k.name) {
		if err := r.snapshot(s, k, &c, &l.packet, kernarg, image); err != nil {
			return 0, err
		}
	}
	size := max(sim.Bytes(k.code.KernargSize), sim.Bytes(k.code.Descriptor.KernargSize), sim.Bytes(len(kernarg)))
	at, segment, err := r.reserve(s, size)
	if err != nil {
		return 0, err
	}
	clear(segment[copy(segment, kernarg):])
	if c.Start != nil || c.Stop != nil {
		if err := r.bracket(&l, c.Start, c.Stop); err != nil {
			return 0, err
		}
	}
	if err := r.writeHidden(segment, s, k, &c, &l); err != nil {
		return 0, err
	}
	l.packet.Descriptor, l.packet.Kernarg = image.Base+memory.VAddr(k.code.DescriptorOffset), at
	if s.foreign || r.config.ColdLaunches { // a copy may have written behind the caches
		l.packet.Acquire = memory.ScopeSystem
	}
	s.foreign, s.unmarked = false, true
	r.launched = r.launched || ended == nil
	s.countWork()
	index := s.queue.ring.Written()
	label := driver.Label{Origin: r.origin(s), Kernel: k.name, KernelID: k.id, Internal: ended != nil}
	if err := r.label(s.queue.id, index, label, l.ended); err != nil {
		return 0, err
	}
	if err := r.submit(s.queue, &l.packet); err != nil {
		return 0, err
	}
	if l.printf != nil { // as in ROCm, a launch that may print through a buffer waits for its kernel
		return index, cmp.Or(r.drain(s), r.returnPrintf(d, k, l.printf))
	}
	return index, nil
}

// launching is a packet on its way to a queue.
type launching struct {
	packet aql.Packet
	ended  func(sim.Span) // or nil
	printf *allocation
}

// onEnd adds to what happens when the kernel ends.
func (l *launching) onEnd(f func(sim.Span)) {
	if earlier := l.ended; earlier != nil {
		l.ended = func(span sim.Span) {
			earlier(span)
			f(span)
		}
	} else {
		l.ended = f
	}
}

// bracket records events at the timestamps of the kernel's own signal.
func (r *Runtime) bracket(l *launching, start, stop *Event) error {
	for _, e := range []*Event{start, stop} {
		if e != nil {
			if err := r.checkEvent(e); err != nil {
				return err
			}
		}
	}
	done, err := r.newSignal()
	if err != nil {
		return err
	}
	began, ended := &milestone{reached: done}, &milestone{reached: done}
	l.packet.Completion, l.packet.Release = done.addr(), memory.ScopeSystem
	done.onCompletion(func(span sim.Span) { began.time, ended.time = span.Start, span.End })
	if start != nil {
		start.last, start.recording = began, nil
	}
	if stop != nil {
		stop.last, stop.recording = ended, nil
	}
	return nil
}
