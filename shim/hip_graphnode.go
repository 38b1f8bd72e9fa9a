//go:build linux && cgo

package main

import (
	"sync"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// nodeSource is the C description of what a node does.
type nodeSource interface {
	work(*thread) (hip.Work, error)
}

// nodeParams keeps each node's nodeSource, for the calls that read it back. Of captured nodes, only kernels have one.
var nodeParams sync.Map

// record turns a call that takes a stream into a node's work.
func (t *thread) record(call func(stream handle) error) (hip.Work, error) {
	return t.Record(func(s *hip.Stream) error {
		defer streams.forget(s)
		return call(streams.handleOf(s))
	})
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
	return t.record(func(s handle) error {
		return hipModuleLaunchKernel(t, p.function, p.grid.x, p.grid.y, p.grid.z, p.block.x, p.block.y, p.block.z, p.shared, s, p.args, p.extra)
	})
}

// owned returns the parameters with a copy of the arguments, since the program's own may not last.
func (p kernelParams) owned(k *hip.Kernel, kernarg []byte) kernelParams {
	// One block holds the pointers and then the values, so that args keeps both alive.
	count := len(k.Args())
	block := make([]ptr, count+len(kernarg)/8+1)
	copy(hip.HostOf(block[count:]), kernarg)
	for i, arg := range k.Args() {
		block[i] = ptr(uintptr(unsafe.Pointer(&block[count]))) + ptr(arg.Offset)
	}
	p.args, p.extra = &block[0], nil
	return p
}

func (t *thread) noteCapturedKernel(l *launch, k *hip.Kernel, kernarg []byte) {
	size := func(d hip.Dim3) dim3 { return dim3{uint32(d.X), uint32(d.Y), uint32(d.Z)} }
	if info, _ := t.CaptureInfo(l.Stream); len(info.Frontier) == 1 && l.Stream.ID() > 0 && l.Items.X == 0 {
		nodeParams.Store(info.Frontier[0], kernelParams{block: size(l.Block), function: l.function, grid: size(l.Grid), shared: uint32(l.Shared)}.owned(k, kernarg))
	}
}

// keep stores a node's source, which has just been found valid.
func (t *thread) keep(n *hip.GraphNode, source nodeSource) {
	if p, ok := source.(kernelParams); ok {
		k, _ := t.kernel(p.function)
		kernarg, _ := (&launch{args: p.args, extra: p.extra}).gather(k, nil)
		source = p.owned(k, kernarg)
	}
	nodeParams.Store(n, source)
}

func (p memcpy3DParms) work(t *thread) (hip.Work, error) {
	return t.record(func(s handle) error { return t.copyAsync(&p, s) })
}

// linearParams is a copy of contiguous bytes. A symbol, if there is one, replaces the null end.
type linearParams struct {
	dst, src  ptr
	symbol    uintptr
	n, offset sizeT
	kind      int32
}

func (p linearParams) work(t *thread) (hip.Work, error) {
	return t.record(func(s handle) error {
		switch {
		case p.symbol == 0:
			return hipMemcpyAsync(t, p.dst, p.src, p.n, p.kind, s)
		case p.dst == 0:
			return hipMemcpyToSymbolAsync(t, p.symbol, p.src, p.n, p.offset, p.kind, s)
		}
		return hipMemcpyFromSymbolAsync(t, p.dst, p.symbol, p.n, p.offset, p.kind, s)
	})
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
	f := hip.LinearFill(p.dst, p.value, sizeT(p.element), p.width)
	if f.Extent.Height = p.height; p.height > 1 {
		f.Dst.Pitch = p.pitch
	}
	return t.record(func(s handle) error { return t.fillAsync(f, s) })
}

// hostParams is hipHostNodeParams.
type hostParams struct{ function, data uintptr }

func (p hostParams) work(t *thread) (hip.Work, error) {
	return t.record(func(s handle) error { return hipLaunchHostFunc(t, s, p.function, p.data) })
}

type (
	childGraph    handle
	recordedEvent handle
	awaitedEvent  handle
	noWork        struct{}
)

func (h childGraph) work(*thread) (hip.Work, error) {
	g, err := graphs.get(handle(h))
	if err != nil {
		return hip.Work{}, err
	}
	return hip.ChildGraph(g)
}

func (h recordedEvent) work(*thread) (hip.Work, error) {
	e, err := events.get(handle(h))
	return hip.RecordEvent(e), err
}

func (h awaitedEvent) work(t *thread) (hip.Work, error) {
	return t.record(func(s handle) error { return hipStreamWaitEvent(t, s, handle(h), 0) })
}

func (noWork) work(*thread) (hip.Work, error) { return hip.Work{}, nil }

// withWork calls f with the work that a C description gives.
func withWork[S nodeSource](t *thread, source *S, f func(hip.Work) error) error {
	if source == nil {
		return errNull
	}
	w, err := (*source).work(t)
	if err != nil {
		return err
	}
	return f(w)
}

func addNode[S nodeSource](t *thread, out *handle, graph handle, after *handle, count int, source *S) error {
	earlier, err := nodeList(after, count)
	if err != nil {
		return err
	}
	return graphs.with(graph, func(g *hip.Graph) error {
		return withWork(t, source, func(w hip.Work) error {
			n, err := g.Add(w, earlier...)
			if err == nil {
				t.keep(n, *source)
			}
			return nodes.creates(out)(n, err)
		})
	})
}

func setNode[S nodeSource](t *thread, node handle, source *S) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		return withWork(t, source, func(w hip.Work) error {
			n.Set(w)
			t.keep(n, *source)
			return nil
		})
	})
}

func setExecNode[S nodeSource](t *thread, exec, node handle, source *S) error {
	return execs.with(exec, func(x *hip.GraphExec) error {
		return nodes.with(node, func(n *hip.GraphNode) error {
			return withWork(t, source, func(w hip.Work) error { return x.Set(n, w) })
		})
	})
}

func getNode[S nodeSource](node handle, out *S) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		stored, built := nodeParams.Load(n)
		source, ok := stored.(S)
		switch {
		case !built:
			return hip.ErrNotSupported.Because("the parameters of a captured node cannot be read back")
		case !ok:
			return hip.ErrInvalidValue.Because("the node is of another kind")
		}
		*out = source
		return nil
	})
}

func hipGraphAddEmptyNode(t *thread, out *handle, graph handle, after *handle, count int) error {
	return addNode(t, out, graph, after, count, &noWork{})
}

func hipGraphAddKernelNode(t *thread, out *handle, graph handle, after *handle, count int, p *kernelParams) error {
	return addNode(t, out, graph, after, count, p)
}

func hipGraphKernelNodeSetParams(t *thread, node handle, p *kernelParams) error {
	return setNode(t, node, p)
}

func hipGraphExecKernelNodeSetParams(t *thread, exec, node handle, p *kernelParams) error {
	return setExecNode(t, exec, node, p)
}

func hipGraphKernelNodeGetParams(_ *thread, node handle, out *kernelParams) error {
	return getNode(node, out)
}

func hipGraphAddMemcpyNode(t *thread, out *handle, graph handle, after *handle, count int, p *memcpy3DParms) error {
	return addNode(t, out, graph, after, count, p)
}

func hipGraphMemcpyNodeSetParams(t *thread, node handle, p *memcpy3DParms) error {
	return setNode(t, node, p)
}

func hipGraphExecMemcpyNodeSetParams(t *thread, exec, node handle, p *memcpy3DParms) error {
	return setExecNode(t, exec, node, p)
}

func hipGraphMemcpyNodeGetParams(_ *thread, node handle, out *memcpy3DParms) error {
	return getNode(node, out)
}

func hipGraphAddMemsetNode(t *thread, out *handle, graph handle, after *handle, count int, p *memsetParams) error {
	return addNode(t, out, graph, after, count, p)
}

func hipGraphMemsetNodeSetParams(t *thread, node handle, p *memsetParams) error {
	return setNode(t, node, p)
}

func hipGraphExecMemsetNodeSetParams(t *thread, exec, node handle, p *memsetParams) error {
	return setExecNode(t, exec, node, p)
}

func hipGraphMemsetNodeGetParams(_ *thread, node handle, out *memsetParams) error {
	return getNode(node, out)
}

func hipGraphAddHostNode(t *thread, out *handle, graph handle, after *handle, count int, p *hostParams) error {
	return addNode(t, out, graph, after, count, p)
}

func hipGraphHostNodeSetParams(t *thread, node handle, p *hostParams) error {
	return setNode(t, node, p)
}

func hipGraphExecHostNodeSetParams(t *thread, exec, node handle, p *hostParams) error {
	return setExecNode(t, exec, node, p)
}

func hipGraphHostNodeGetParams(_ *thread, node handle, out *hostParams) error {
	return getNode(node, out)
}

func hipGraphAddMemcpyNode1D(t *thread, out *handle, graph handle, after *handle, count int, dst, src ptr, n sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &linearParams{dst, src, 0, n, 0, kind})
}

func hipGraphMemcpyNodeSetParams1D(t *thread, node handle, dst, src ptr, n sizeT, kind int32) error {
	return setNode(t, node, &linearParams{dst, src, 0, n, 0, kind})
}

func hipGraphExecMemcpyNodeSetParams1D(t *thread, exec, node handle, dst, src ptr, n sizeT, kind int32) error {
	return setExecNode(t, exec, node, &linearParams{dst, src, 0, n, 0, kind})
}

func hipGraphAddMemcpyNodeToSymbol(t *thread, out *handle, graph handle, after *handle, count int, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &linearParams{0, src, symbol, n, offset, kind})
}

func hipGraphMemcpyNodeSetParamsToSymbol(t *thread, node handle, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return setNode(t, node, &linearParams{0, src, symbol, n, offset, kind})
}

func hipGraphExecMemcpyNodeSetParamsToSymbol(t *thread, exec, node handle, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return setExecNode(t, exec, node, &linearParams{0, src, symbol, n, offset, kind})
}

func hipGraphAddMemcpyNodeFromSymbol(t *thread, out *handle, graph handle, after *handle, count int, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &linearParams{dst, 0, symbol, n, offset, kind})
}

func hipGraphMemcpyNodeSetParamsFromSymbol(t *thread, node handle, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return setNode(t, node, &linearParams{dst, 0, symbol, n, offset, kind})
}

func hipGraphExecMemcpyNodeSetParamsFromSymbol(t *thread, exec, node handle, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return setExecNode(t, exec, node, &linearParams{dst, 0, symbol, n, offset, kind})
}

func hipGraphAddEventRecordNode(t *thread, out *handle, graph handle, after *handle, count int, e recordedEvent) error {
	return addNode(t, out, graph, after, count, &e)
}

func hipGraphEventRecordNodeSetEvent(t *thread, node handle, e recordedEvent) error {
	return setNode(t, node, &e)
}

func hipGraphExecEventRecordNodeSetEvent(t *thread, exec, node handle, e recordedEvent) error {
	return setExecNode(t, exec, node, &e)
}

func hipGraphEventRecordNodeGetEvent(_ *thread, node handle, out *recordedEvent) error {
	return getNode(node, out)
}

func hipGraphAddEventWaitNode(t *thread, out *handle, graph handle, after *handle, count int, e awaitedEvent) error {
	return addNode(t, out, graph, after, count, &e)
}

func hipGraphEventWaitNodeSetEvent(t *thread, node handle, e awaitedEvent) error {
	return setNode(t, node, &e)
}

func hipGraphExecEventWaitNodeSetEvent(t *thread, exec, node handle, e awaitedEvent) error {
	return setExecNode(t, exec, node, &e)
}

func hipGraphEventWaitNodeGetEvent(_ *thread, node handle, out *awaitedEvent) error {
	return getNode(node, out)
}

func hipGraphAddChildGraphNode(t *thread, out *handle, graph handle, after *handle, count int, child childGraph) error {
	return addNode(t, out, graph, after, count, &child)
}

func hipGraphExecChildGraphNodeSetParams(t *thread, exec, node handle, child childGraph) error {
	return setExecNode(t, exec, node, &child)
}
