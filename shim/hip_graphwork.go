//go:build linux && cgo

package main

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// nodeSource is the C description of what a node does.
type nodeSource interface {
	work(*thread) (hip.Work, error)
}

// record turns a call that takes a stream into a node's work.
func (t *thread) record(call func(stream handle) error) (hip.Work, error) {
	return t.Record(func(s *hip.Stream) error {
		defer streams.forget(s)
		return call(streams.handleOf(s))
	})
}

// noteOf returns a C struct as a note for hip.Work, and noted reads it back. An empty note gives zeros.
func noteOf[T any](value T) []byte { return hip.HostOf([]T{value}) }

func noted[T any](w *hip.Work) T {
	value := make([]T, 1)
	copy(hip.HostOf(value), w.Note)
	return value[0]
}

// kernelParams is hipKernelNodeParams.
type kernelParams struct {
	block    dim3
	extra    *ptr
	function uintptr
	grid     dim3
	args     *ptr
	shared   uint32
}

func (p kernelParams) work(t *thread) (hip.Work, error) {
	if p.function == 0 {
		return hip.Work{}, errNull
	}
	return t.record(func(s handle) error {
		return t.launch(&launch{LaunchConfig: shape(p.grid, p.block, sizeT(p.shared)), function: p.function, args: p.args, extra: p.extra, stream: s})
	})
}

// argumentLists keeps alive, by node, the array of pointers that C has last been given.
var argumentLists sync.Map

func kernelParamsOf(n *hip.GraphNode) kernelParams {
	w := &n.Work
	c, pointers := &w.Launch, make([]ptr, len(w.Kernel.Args())+1)
	for i, arg := range w.Kernel.Args() {
		pointers[i] = ptr(uintptr(unsafe.Pointer(unsafe.SliceData(w.Args)))) + ptr(arg.Offset)
	}
	if old, ok := argumentLists.Load(n); ok && slices.Equal(old.([]ptr), pointers) {
		pointers = old.([]ptr)
	}
	argumentLists.Store(n, pointers)
	block, grid := dim3Of(c.Block), dim3Of(c.Grid)
	if items := dim3Of(c.Items); items.x != 0 {
		grid = dim3{items.x / block.x, items.y / block.y, items.z / block.z}
	}
	return kernelParams{block: block, grid: grid, shared: uint32(c.Shared), function: addressOf(w.Kernel), args: &pointers[0]}
}

func (p memcpy3DParms) work(t *thread) (hip.Work, error) {
	return t.record(func(s handle) error { return t.copyAsync(&p, s) })
}

func (p driverCopy3D) work(t *thread) (hip.Work, error) {
	w, err := t.record(func(s handle) error { return t.copyAsync(&p, s) })
	w.Note = noteOf(p)
	return w, err
}

func memcpy3DParmsOf(n *hip.GraphNode) memcpy3DParms {
	end := func(s hip.Surface) copyEnd {
		address, _ := s.Memory.(ptr)
		return copyEnd{corner: extent{s.X, s.Y, s.Z}, memory: pitchedPtr{address, s.Pitch, s.Width, s.Rows}}
	}
	c := n.Work.Copy
	return memcpy3DParms{src: end(c.Src), dst: end(c.Dst), extent: extent{c.Extent.Width, c.Extent.Height, c.Extent.Depth}, kind: int32(c.Kind)}
}

// linearParams is a copy of contiguous bytes.
type linearParams struct {
	dst, src ptr
	n        sizeT
	kind     int32
}

func (p linearParams) work(t *thread) (hip.Work, error) {
	if p.n == 0 {
		return hip.Work{}, errEmptyNode
	}
	_, dstUnknown := t.allocation(p.dst)
	_, srcUnknown := t.allocation(p.src)
	w, err := t.record(func(s handle) error { return hipMemcpyAsync(t, p.dst, p.src, p.n, p.kind, s) })
	switch kind := hip.MemcpyKind(p.kind); {
	case err != nil || kind == hip.MemcpyDefault:
	case srcUnknown != nil && dstUnknown == nil && kind != hip.MemcpyHostToDevice, srcUnknown == nil && dstUnknown != nil && kind != hip.MemcpyDeviceToHost:
		err = hip.ErrInvalidValue.Because("one end of the node's copy is pageable, which its kind denies")
	}
	return w, err
}

// changedLinear is linearParams for a node that exists, of which ROCm asks a little more.
type changedLinear linearParams

func (p changedLinear) work(t *thread) (hip.Work, error) {
	if p.dst == p.src {
		return hip.Work{}, hip.ErrInvalidValue.Because("the ends of the copy are the same")
	}
	return linearParams(p).work(t)
}

var errEmptyNode = hip.ErrInvalidValue.Because("a node cannot copy or fill nothing")

// symbolParams is a copy between memory and a variable.
type symbolParams struct {
	symbol    uintptr
	other     ptr
	n, offset sizeT
	kind      int32
	toSymbol  bool
	changes   bool // a node that exists
}

func (p symbolParams) work(t *thread) (hip.Work, error) {
	if p.n == 0 || p.other == 0 || p.symbol != 0 && isVariable(uintptr(p.other)) {
		return hip.Work{}, hip.ErrInvalidValue.Because("the copy is empty, or its other end is null or a symbol too")
	}
	if _, unknown := t.allocation(p.other); p.changes && unknown != nil && hip.MemcpyKind(p.kind) == hip.MemcpyDeviceToDevice {
		return hip.Work{}, p.recode(hip.ErrInvalidMemcpyDirection.Because("one end of the node's copy is pageable, which its kind denies"))
	}
	w, err := t.record(func(s handle) error {
		if p.toSymbol {
			return hipMemcpyToSymbolAsync(t, p.symbol, p.other, p.n, p.offset, p.kind, s)
		}
		return hipMemcpyFromSymbolAsync(t, p.other, p.symbol, p.n, p.offset, p.kind, s)
	})
	return w, p.recode(err)
}

func (p symbolParams) recode(err error) error {
	if p.toSymbol {
		return recode(err, hip.ErrInvalidMemcpyDirection, hip.ErrInvalidValue)
	}
	return err
}

// memsetParams is hipMemsetParams.
type memsetParams struct {
	dst     ptr
	element uint32
	height  int
	pitch   sizeT
	value   uint32
	width   int
}

func (p memsetParams) work(t *thread) (hip.Work, error) {
	if p.width == 0 || p.height == 0 {
		return hip.Work{}, errEmptyNode
	}
	f := hip.LinearFill(p.dst, p.value, sizeT(p.element), p.width)
	f.Extent.Height, f.Dst.Pitch = p.height, p.pitch
	return t.record(func(s handle) error { return t.fillAsync(f, s) })
}

func memsetParamsOf(n *hip.GraphNode) memsetParams {
	f := n.Work.Fill
	dst, _ := f.Dst.Memory.(ptr)
	return memsetParams{dst: dst, element: uint32(f.Element), height: f.Extent.Height, pitch: f.Dst.Pitch, value: f.Value, width: int(f.Extent.Width / f.Element)}
}

// driverMemset is HIP_MEMSET_NODE_PARAMS, in whose place HIP 7 takes hipMemsetParams.
type driverMemset struct {
	dst            ptr
	pitch          sizeT
	value, element uint32
	width, height  int
}

func (p *driverMemset) params() *memsetParams {
	if p == nil || linkedVersion() >= 7 {
		return (*memsetParams)(unsafe.Pointer(p))
	}
	return &memsetParams{dst: p.dst, element: p.element, height: p.height, pitch: p.pitch, value: p.value, width: p.width}
}

// hostParams is hipHostNodeParams.
type hostParams struct{ function, data uintptr }

func (p hostParams) work(*thread) (hip.Work, error) {
	if p.function == 0 {
		return hip.Work{}, errNull
	}
	return hip.Work{Func: callback(p.function, p.data), Note: noteOf(p)}, nil
}

// allocParams is hipMemAllocNodeParams.
type allocParams struct {
	pool    poolProperties
	access  unsafe.Pointer
	entries int
	size    sizeT
	address ptr
}

// work also gives C the address.
func (p *allocParams) work(t *thread) (hip.Work, error) {
	p.address = 0
	device, err := t.home(p.pool.allocation, p.pool.location)
	if err != nil || p.size == 0 || p.entries < 0 || p.entries > 0 && p.access == nil {
		return hip.Work{}, hip.ErrInvalidValue.Because("a node must allocate some pinned memory of a device")
	}
	defer func(mode hip.CaptureMode) { t.CaptureMode = mode }(t.CaptureMode)
	t.CaptureMode = hip.CaptureRelaxed   // the pool is not the program's, and must spoil no capture
	pool, err := t.PoolCreate(device, 0) // to carry the list of peers
	if err != nil {
		return hip.Work{}, err
	}
	defer t.PoolDestroy(pool) //nolint:errcheck // it has just been made
	var a hip.PoolAttributes
	access := unsafe.Slice((*accessDescription)(p.access), p.entries)
	for _, d := range access {
		if d.access != hip.NoAccess {
			a.Peers = append(a.Peers, int(d.id))
		}
	}
	if err := t.SetPoolAttributes(pool, a); err != nil {
		return hip.Work{}, recode(err, hip.ErrInvalidDevice, hip.ErrInvalidValue)
	}
	w, err := t.Record(func(s *hip.Stream) (err error) {
		p.address, err = t.MallocAsync(p.size, pool, s)
		return err
	})
	kept := *p
	kept.access = cString(string(hip.HostOf(access))) // the program's own array may not last
	w.Note = noteOf(kept)
	return w, err
}

func (t *thread) allocParamsOf(n *hip.GraphNode) allocParams {
	if n.Work.Note != nil {
		return noted[allocParams](&n.Work)
	}
	a, _ := t.allocation(n.Work.Alloc) // zeros, if a reset has freed it
	return allocParams{pool: poolProperties{allocation: pinnedAllocation, location: location{onDevice, int32(a.Device)}}, size: a.Size, address: n.Work.Alloc}
}

type (
	childGraph    handle
	recordedEvent handle
	awaitedEvent  handle
	freedMemory   ptr
	noWork        struct{}
)

func (h childGraph) work(*thread) (hip.Work, error) {
	g, err := graphs.get(handle(h))
	return hip.Work{Child: g}, err
}

func nodeEvent(h handle) (*hip.Event, error) {
	e, err := events.get(h)
	return e, recode(err, hip.ErrInvalidHandle, hip.ErrInvalidValue)
}

func (h recordedEvent) work(*thread) (hip.Work, error) {
	e, err := nodeEvent(handle(h))
	return hip.Work{Record: e}, err
}

func (h awaitedEvent) work(*thread) (hip.Work, error) {
	e, err := nodeEvent(handle(h))
	return hip.Work{Wait: e}, err
}

func (p freedMemory) work(t *thread) (hip.Work, error) {
	if p == 0 {
		return hip.Work{}, errNull
	}
	return t.Record(func(s *hip.Stream) error { return t.FreeAsync(ptr(p), s) })
}

func (noWork) work(*thread) (hip.Work, error) { return hip.Work{}, nil }

// nodeParams is hipGraphNodeParams: a kind, and a union of the structs above.
type nodeParams struct {
	kind  int32
	_     [3]int32
	union [29]uint64
}

func (p *nodeParams) isMemory() bool {
	return p != nil && (p.kind == int32(hip.MemAllocNode) || p.kind == int32(hip.MemFreeNode))
}

func (p *nodeParams) work(t *thread) (hip.Work, error) {
	const signalSemaphoreNode, waitSemaphoreNode = 8, 9
	var source nodeSource
	switch union := unsafe.Pointer(&p.union); hip.NodeKind(min(uint32(p.kind), 255)) {
	case hip.KernelNode:
		source = (*kernelParams)(union)
	case hip.MemcpyNode:
		const flagsAndPadding = 16
		source = (*memcpy3DParms)(unsafe.Add(union, flagsAndPadding))
	case hip.MemsetNode:
		source = (*memsetParams)(union)
	case hip.HostNode:
		source = (*hostParams)(union)
	case hip.ChildGraphNode:
		source = (*childGraph)(union)
	case hip.EmptyNode:
		source = noWork{}
	case hip.WaitEventNode:
		source = (*awaitedEvent)(union)
	case hip.EventRecordNode:
		source = (*recordedEvent)(union)
	case hip.MemAllocNode:
		source = (*allocParams)(union)
	case hip.MemFreeNode:
		source = (*freedMemory)(union)
	case signalSemaphoreNode, waitSemaphoreNode:
		return hip.Work{}, hip.ErrNotSupported.Because("there are no external semaphores")
	default:
		return hip.Work{}, hip.ErrInvalidValue.Because("there is no node of type %d here", p.kind)
	}
	return source.work(t)
}
