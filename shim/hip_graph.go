//go:build linux && cgo

package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

var (
	graphs table[*hip.Graph]
	nodes  table[*hip.GraphNode]
	execs  table[*hip.GraphExec]
	// originals has the node that each one in a cloned graph was copied from.
	originals sync.Map
	// recordings spares the launches of a program that never captures from asking whether they are captured.
	recordings atomic.Int64
)

func nodeList(handles *handle, count int) (list []*hip.GraphNode, err error) {
	if count < 0 || handles == nil && count > 0 {
		return nil, errNull
	}
	for _, h := range unsafe.Slice(handles, count) {
		n, err := nodes.get(h)
		if err != nil {
			return nil, err
		}
		list = append(list, n)
	}
	return list, nil
}

// putNodes fills an array, as far as it goes, or gives only the count if there is none.
func putNodes(list []*hip.GraphNode, array *handle, count *int) {
	if array == nil {
		*count = len(list)
		return
	}
	dst := unsafe.Slice(array, *count)
	clear(dst)
	*count = min(len(dst), len(list))
	for i, n := range list[:*count] {
		dst[i] = nodes.handleOf(n)
	}
}

func hipGraphCreate(_ *thread, out *handle, _ uint32) error {
	return graphs.creates(out)(&hip.Graph{}, nil)
}

func forgetNode(n *hip.GraphNode) {
	nodes.forget(n)
	nodeParams.Delete(n)
	originals.Delete(n)
}

func hipGraphDestroy(_ *thread, graph handle) error {
	return graphs.destroy(graph, func(g *hip.Graph) error {
		for _, n := range g.Nodes() {
			forgetNode(n)
		}
		return nil
	})
}

func hipGraphDestroyNode(_ *thread, node handle) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		forgetNode(n)
		return n.Graph().Remove(n)
	})
}

func hipGraphClone(_ *thread, out *handle, graph handle) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		clone, from := g.Clone(), g.Nodes()
		for i, n := range clone.Nodes() {
			originals.Store(n, from[i])
			if params, ok := nodeParams.Load(from[i]); ok {
				nodeParams.Store(n, params)
			}
		}
		return graphs.creates(out)(clone, nil)
	})
}

func hipGraphNodeFindInClone(_ *thread, out *handle, original, clone handle) error {
	return nodes.with(original, func(wanted *hip.GraphNode) error {
		return graphs.with(clone, func(g *hip.Graph) error {
			for _, n := range g.Nodes() {
				if from, _ := originals.Load(n); from == wanted {
					return nodes.creates(out)(n, nil)
				}
			}
			return hip.ErrInvalidValue.Because("the graph has no copy of the node")
		})
	})
}

func changeEdges(graph handle, from, to *handle, count int, change func(g *hip.Graph, from, to *hip.GraphNode) error) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		tails, err := nodeList(from, count)
		if err != nil {
			return err
		}
		heads, err := nodeList(to, count)
		for i := 0; i < count && err == nil; i++ {
			err = change(g, tails[i], heads[i])
		}
		return err
	})
}

func hipGraphAddDependencies(_ *thread, graph handle, from, to *handle, count int) error {
	return changeEdges(graph, from, to, count, (*hip.Graph).Link)
}

func hipGraphRemoveDependencies(_ *thread, graph handle, from, to *handle, count int) error {
	return changeEdges(graph, from, to, count, (*hip.Graph).Unlink)
}

func hipGraphGetNodes(_ *thread, graph handle, array *handle, outCount *int) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		putNodes(g.Nodes(), array, outCount)
		return nil
	})
}

func hipGraphGetRootNodes(_ *thread, graph handle, array *handle, outCount *int) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		putNodes(slices.DeleteFunc(g.Nodes(), func(n *hip.GraphNode) bool { return len(n.Dependencies()) > 0 }), array, outCount)
		return nil
	})
}

func hipGraphGetEdges(_ *thread, graph handle, from, to *handle, outCount *int) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		var tails, heads []*hip.GraphNode
		for _, n := range g.Nodes() {
			for _, earlier := range n.Dependencies() {
				tails, heads = append(tails, earlier), append(heads, n)
			}
		}
		room := *outCount
		putNodes(tails, from, &room)
		putNodes(heads, to, outCount)
		return nil
	})
}

func hipGraphNodeGetDependencies(_ *thread, node handle, array *handle, outCount *int) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		putNodes(n.Dependencies(), array, outCount)
		return nil
	})
}

func hipGraphNodeGetDependentNodes(_ *thread, node handle, array *handle, outCount *int) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		putNodes(slices.DeleteFunc(n.Graph().Nodes(), func(other *hip.GraphNode) bool { return !slices.Contains(other.Dependencies(), n) }), array, outCount)
		return nil
	})
}

func hipGraphNodeGetType(_ *thread, node handle, out *int32) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		*out = int32(n.Kind())
		return nil
	})
}

func hipGraphInstantiate(_ *thread, out *handle, graph handle) error {
	return graphs.with(graph, func(g *hip.Graph) error { return execs.creates(out)(g.Instantiate()) })
}

func hipGraphExecDestroy(_ *thread, exec handle) error { return execs.destroy(exec, nil) }

func hipGraphExecUpdate(_ *thread, exec, graph handle, culprit *handle, outResult *int32) error {
	const topologyChanged = 2
	err := execs.with(exec, func(x *hip.GraphExec) error { return graphs.with(graph, x.Update) })
	store(culprit, 0)
	*outResult = topologyChanged * flag(err != nil)
	return err
}

func hipGraphNodeSetEnabled(_ *thread, exec, node handle, enabled uint32) error {
	return execs.with(exec, func(x *hip.GraphExec) error {
		return nodes.with(node, func(n *hip.GraphNode) error { return x.Enable(n, enabled != 0) })
	})
}

func hipGraphLaunch(t *thread, exec, stream handle) error {
	return execs.with(exec, func(x *hip.GraphExec) error {
		return t.onStream(stream, func(s *hip.Stream) error { return failsRun(t.GraphLaunch(x, s)) })
	})
}

// hipGraphUpload has nothing to prepare.
func hipGraphUpload(_ *thread, exec handle) error {
	_, err := execs.get(exec)
	return err
}

func hipStreamBeginCapture(t *thread, stream handle) error {
	recordings.Add(1)
	return t.onStream(stream, t.BeginCapture)
}

func hipStreamEndCapture(t *thread, stream handle, out *handle) error {
	*out = 0
	return t.onStream(stream, func(s *hip.Stream) error { return graphs.creates(out)(t.EndCapture(s)) })
}

func hipThreadExchangeStreamCaptureMode(t *thread, outMode *int32) error {
	t.captureMode, *outMode = *outMode, t.captureMode
	return nil
}

func hipStreamIsCapturing(t *thread, stream handle, out *int32) error {
	return hipStreamGetCaptureInfo(t, stream, out, nil)
}

func hipStreamGetCaptureInfo(t *thread, stream handle, out *int32, id *handle) error {
	return hipStreamGetCaptureInfo_v2(t, stream, out, id, nil, nil, nil)
}

func hipStreamGetCaptureInfo_v2(t *thread, stream handle, out *int32, id, graph *handle, frontier *unsafe.Pointer, count *int) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		info, err := t.CaptureInfo(s)
		if *out = flag(info.Graph != nil) + flag(info.Invalidated); info.Graph == nil {
			return err
		}
		store(id, graphs.handleOf(info.Graph))
		store(graph, graphs.handleOf(info.Graph))
		store(count, len(info.Frontier))
		if frontier != nil {
			handles := make([]handle, len(info.Frontier))
			for i, n := range info.Frontier {
				handles[i] = nodes.handleOf(n)
			}
			*frontier = cString(string(hip.HostOf(handles))) // C keeps the array
		}
		return nil
	})
}

func hipStreamUpdateCaptureDependencies(t *thread, stream handle, handles *handle, count int, replace uint32) error {
	list, err := nodeList(handles, count)
	if err != nil {
		return err
	}
	return t.onStream(stream, func(s *hip.Stream) error {
		if info, _ := t.CaptureInfo(s); replace == 0 {
			list = append(info.Frontier, list...)
		}
		return t.SetCaptureFrontier(s, list)
	})
}
