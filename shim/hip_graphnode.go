//go:build linux && cgo

package main

import (
	"sync"

	"github.com/gfxsim/gfxsim/hip"
)

// sourcePointer is a pointer from C to a nodeSource, which may be null.
type sourcePointer[S any] interface {
	*S
	nodeSource
}

// withWork calls f with the work that a C description gives.
func withWork[S any, P sourcePointer[S]](t *thread, source P, f func(hip.Work) error) error {
	if source == nil {
		return errNull
	}
	w, err := source.work(t)
	if err != nil {
		return err
	}
	return f(w)
}

func addNode[S any, P sourcePointer[S]](t *thread, out *handle, graph handle, after *handle, count int, source P) error {
	earlier, err := nodeList(after, count)
	if err != nil {
		return err
	}
	return graphs.with(graph, func(g *hip.Graph) error {
		return withWork(t, source, func(w hip.Work) error { return nodes.creates(out)(g.Add(w, earlier...)) })
	})
}

func setNode[S any, P sourcePointer[S]](t *thread, node handle, source P) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		return withWork(t, source, func(w hip.Work) error {
			if w.Kind() == hip.KernelNode { // its attributes stay
				w.Note, w.Launch.Cooperative = n.Work.Note, n.Work.Launch.Cooperative
			}
			return n.Graph.Set(n, w)
		})
	})
}

func setExecNode[S any, P sourcePointer[S]](t *thread, exec, node handle, source P) error {
	return withExecNode(exec, node, func(x *hip.GraphExec, n *hip.GraphNode) error {
		return withWork(t, source, func(w hip.Work) error {
			w.Launch.Cooperative = n.Work.Launch.Cooperative
			return x.Set(n, w)
		})
	})
}

// withNode calls f with a node that must be of a kind.
func withNode(node handle, kind hip.NodeKind, f func(*hip.GraphNode) error) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		if n.Work.Kind() != kind {
			return hip.ErrInvalidValue.Because("the node is of another kind")
		}
		return f(n)
	})
}

func getNode[S any](node handle, kind hip.NodeKind, out *S, read func(*hip.GraphNode) S) error {
	return withNode(node, kind, func(n *hip.GraphNode) error { return put(out, read(n)) })
}

func noteOfNode[T any](n *hip.GraphNode) T { return noted[T](&n.Work) }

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
	return getNode(node, hip.KernelNode, out, kernelParamsOf)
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
	return getNode(node, hip.MemcpyNode, out, memcpy3DParmsOf)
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
	return getNode(node, hip.MemsetNode, out, memsetParamsOf)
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
	return getNode(node, hip.HostNode, out, noteOfNode[hostParams])
}

func hipGraphAddMemcpyNode1D(t *thread, out *handle, graph handle, after *handle, count int, dst, src ptr, n sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &linearParams{dst, src, n, kind})
}

func hipGraphMemcpyNodeSetParams1D(t *thread, node handle, dst, src ptr, n sizeT, kind int32) error {
	return setNode(t, node, &changedLinear{dst, src, n, kind})
}

func hipGraphExecMemcpyNodeSetParams1D(t *thread, exec, node handle, dst, src ptr, n sizeT, kind int32) error {
	return setExecNode(t, exec, node, &changedLinear{dst, src, n, kind})
}

func hipGraphAddMemcpyNodeToSymbol(t *thread, out *handle, graph handle, after *handle, count int, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &symbolParams{symbol: symbol, other: src, n: n, offset: offset, kind: kind, toSymbol: true})
}

func hipGraphMemcpyNodeSetParamsToSymbol(t *thread, node handle, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return setNode(t, node, &symbolParams{symbol: symbol, other: src, n: n, offset: offset, kind: kind, toSymbol: true, changes: true})
}

func hipGraphExecMemcpyNodeSetParamsToSymbol(t *thread, exec, node handle, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return setExecNode(t, exec, node, &symbolParams{symbol: symbol, other: src, n: n, offset: offset, kind: kind, toSymbol: true, changes: true})
}

func hipGraphAddMemcpyNodeFromSymbol(t *thread, out *handle, graph handle, after *handle, count int, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return addNode(t, out, graph, after, count, &symbolParams{symbol: symbol, other: dst, n: n, offset: offset, kind: kind})
}

func hipGraphMemcpyNodeSetParamsFromSymbol(t *thread, node handle, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return setNode(t, node, &symbolParams{symbol: symbol, other: dst, n: n, offset: offset, kind: kind, changes: true})
}

func hipGraphExecMemcpyNodeSetParamsFromSymbol(t *thread, exec, node handle, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return setExecNode(t, exec, node, &symbolParams{symbol: symbol, other: dst, n: n, offset: offset, kind: kind, changes: true})
}

func hipGraphAddEventRecordNode(t *thread, out *handle, graph handle, after *handle, count int, event handle) error {
	return addNode(t, out, graph, after, count, (*recordedEvent)(&event))
}

func hipGraphEventRecordNodeSetEvent(t *thread, node, event handle) error {
	return setNode(t, node, (*recordedEvent)(&event))
}

func hipGraphExecEventRecordNodeSetEvent(t *thread, exec, node, event handle) error {
	return setExecNode(t, exec, node, (*recordedEvent)(&event))
}

func hipGraphEventRecordNodeGetEvent(_ *thread, node handle, out *handle) error {
	return getNode(node, hip.EventRecordNode, out, func(n *hip.GraphNode) handle { return events.handleOf(n.Work.Record) })
}

func hipGraphAddEventWaitNode(t *thread, out *handle, graph handle, after *handle, count int, event handle) error {
	return addNode(t, out, graph, after, count, (*awaitedEvent)(&event))
}

func hipGraphEventWaitNodeSetEvent(t *thread, node, event handle) error {
	return setNode(t, node, (*awaitedEvent)(&event))
}

func hipGraphExecEventWaitNodeSetEvent(t *thread, exec, node, event handle) error {
	return setExecNode(t, exec, node, (*awaitedEvent)(&event))
}

func hipGraphEventWaitNodeGetEvent(_ *thread, node handle, out *handle) error {
	return getNode(node, hip.WaitEventNode, out, func(n *hip.GraphNode) handle { return events.handleOf(n.Work.Wait) })
}

func hipGraphAddChildGraphNode(t *thread, out *handle, graph handle, after *handle, count int, child handle) error {
	return addNode(t, out, graph, after, count, (*childGraph)(&child))
}

func hipGraphExecChildGraphNodeSetParams(t *thread, exec, node, child handle) error {
	return setExecNode(t, exec, node, (*childGraph)(&child))
}

func hipGraphChildGraphNodeGetGraph(_ *thread, node handle, out *handle) error {
	return getNode(node, hip.ChildGraphNode, out, func(n *hip.GraphNode) handle { return graphs.handleOf(n.Work.Child) })
}

func hipGraphAddMemAllocNode(t *thread, out *handle, graph handle, after *handle, count int, p *allocParams) error {
	err := addNode(t, out, graph, after, count, p)
	if err == nil {
		withoutFreeNode.Store(p.address, true)
	}
	return err
}

// withoutFreeNode has the addresses that hipGraphAddMemFreeNode takes: those from hipGraphAddMemAllocNode, each once.
var withoutFreeNode sync.Map

func hipGraphMemAllocNodeGetParams(t *thread, node handle, out *allocParams) error {
	return getNode(node, hip.MemAllocNode, out, t.allocParamsOf)
}

func hipGraphAddMemFreeNode(t *thread, out *handle, graph handle, after *handle, count int, p ptr) error {
	if after != nil && count == 0 {
		return hip.ErrInvalidValue.Because("there are dependencies, but their number is 0")
	}
	if _, ok := withoutFreeNode.Load(p); !ok {
		return hip.ErrInvalidValue.Because("%v is not from hipGraphAddMemAllocNode, or a node frees it already", p)
	}
	err := addNode(t, out, graph, after, count, (*freedMemory)(&p))
	if err == nil {
		withoutFreeNode.Delete(p)
	}
	return err
}

func hipGraphMemFreeNodeGetParams(_ *thread, node handle, out *ptr) error {
	return getNode(node, hip.MemFreeNode, out, func(n *hip.GraphNode) ptr { return n.Work.Free })
}

func hipGraphAddNode(t *thread, out *handle, graph handle, after *handle, count int, p *nodeParams) error {
	return addNode(t, out, graph, after, count, p)
}

func hipGraphNodeSetParams(t *thread, node handle, p *nodeParams) error {
	if p.isMemory() {
		return errMemoryNode
	}
	return setNode(t, node, p)
}

func hipGraphExecNodeSetParams(t *thread, exec, node handle, p *nodeParams) error {
	if p.isMemory() {
		return errMemoryNode
	}
	return setExecNode(t, exec, node, p)
}

func hipDrvGraphAddMemcpyNode(t *thread, out *handle, graph handle, after *handle, count int, p *driverCopy3D, context handle) error {
	if context == 0 {
		return errNull
	}
	return addNode(t, out, graph, after, count, p)
}

func hipDrvGraphMemcpyNodeSetParams(t *thread, node handle, p *driverCopy3D) error {
	return setNode(t, node, p)
}

func hipDrvGraphExecMemcpyNodeSetParams(t *thread, exec, node handle, p *driverCopy3D, _ handle) error {
	return setExecNode(t, exec, node, p)
}

func hipDrvGraphMemcpyNodeGetParams(_ *thread, node handle, out *driverCopy3D) error {
	return withNode(node, hip.MemcpyNode, func(n *hip.GraphNode) error {
		if n.Work.Note == nil {
			return hip.ErrInvalidValue.Because("the node was not made by hipDrvGraphAddMemcpyNode")
		}
		return put(out, noteOfNode[driverCopy3D](n))
	})
}

func hipDrvGraphAddMemsetNode(t *thread, out *handle, graph handle, after *handle, count int, p *driverMemset, _ handle) error {
	return addNode(t, out, graph, after, count, p.params())
}

func hipDrvGraphExecMemsetNodeSetParams(t *thread, exec, node handle, p *driverMemset, _ handle) error {
	return setExecNode(t, exec, node, p.params())
}
