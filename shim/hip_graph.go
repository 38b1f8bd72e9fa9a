//go:build linux && cgo

package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

var (
	graphs = table[*hip.Graph]{stale: hip.ErrInvalidValue}
	nodes  = table[*hip.GraphNode]{stale: hip.ErrInvalidValue}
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

func hipGraphCreate(_ *thread, out *handle, flags uint32) error {
	if flags != 0 {
		return errFlags
	}
	return graphs.creates(out)(&hip.Graph{}, nil)
}

func forgetNode(n *hip.GraphNode) {
	nodes.forget(n)
	argumentLists.Delete(n)
	if n.Work.Child != nil {
		forgetGraph(n.Work.Child)
	}
}

func forgetGraph(g *hip.Graph) {
	graphs.forget(g)
	for _, n := range g.Nodes {
		forgetNode(n)
	}
}

func hipGraphDestroy(t *thread, graph handle) error {
	g, err := graphs.get(graph)
	if err != nil && graph != 0 {
		return recode(err, hip.ErrInvalidValue, hip.ErrIllegalState)
	} else if err != nil {
		return err
	}
	forgetGraph(g)
	return t.GraphDestroy(g)
}

func isMemoryNode(n *hip.GraphNode) bool { return n.Work.Alloc != 0 || n.Work.Free != 0 }

var errMemoryNode = hip.ErrNotSupported.Because("a node that allocates or frees cannot be changed, removed or cloned")

func hipGraphDestroyNode(_ *thread, node handle) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		if isMemoryNode(n) {
			return errMemoryNode
		}
		forgetNode(n)
		return n.Graph.Remove(n)
	})
}

func hipGraphClone(_ *thread, out *handle, graph handle) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		if slices.ContainsFunc(g.Nodes, isMemoryNode) {
			return errMemoryNode
		}
		return graphs.creates(out)(g.Clone(), nil)
	})
}

func hipGraphNodeFindInClone(_ *thread, out *handle, original, clone handle) error {
	return nodes.with(original, func(wanted *hip.GraphNode) error {
		return graphs.with(clone, func(g *hip.Graph) error {
			for _, n := range g.Nodes {
				for from := n.Original; from != nil; from = from.Original {
					if from == wanted {
						return nodes.creates(out)(n, nil)
					}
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
		sorted, err := g.Sorted()
		if err == nil {
			putNodes(sorted, array, outCount)
		}
		return err
	})
}

func hipGraphGetRootNodes(_ *thread, graph handle, array *handle, outCount *int) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		putNodes(slices.DeleteFunc(slices.Clone(g.Nodes), func(n *hip.GraphNode) bool { return len(n.After) > 0 }), array, outCount)
		return nil
	})
}

func hipGraphGetEdges(_ *thread, graph handle, from, to *handle, outCount *int) error {
	if (from == nil) != (to == nil) {
		return errNull
	}
	return graphs.with(graph, func(g *hip.Graph) error {
		var tails, heads []*hip.GraphNode
		for _, n := range g.Nodes {
			for _, earlier := range n.After {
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
		putNodes(n.After, array, outCount)
		return nil
	})
}

func hipGraphNodeGetDependentNodes(_ *thread, node handle, array *handle, outCount *int) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		putNodes(slices.DeleteFunc(slices.Clone(n.Graph.Nodes), func(other *hip.GraphNode) bool { return !slices.Contains(other.After, n) }), array, outCount)
		return nil
	})
}

func hipGraphNodeGetType(_ *thread, node handle, out *int32) error {
	return nodes.with(node, func(n *hip.GraphNode) error {
		*out = int32(n.Work.Kind())
		return nil
	})
}

// hipGraphDebugDotPrint draws the nodes and their order. No flag adds details.
func hipGraphDebugDotPrint(_ *thread, graph handle, path *byte, _ uint32) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		if path == nil {
			return errNull
		}
		dot := bytes.NewBufferString("digraph dot {\n")
		writeDot(dot, g, "node")
		dot.WriteString("}\n")
		if err := os.WriteFile(goString(path), dot.Bytes(), 0o666); err != nil {
			return hip.ErrOperatingSystem.Because("%w", err)
		}
		return nil
	})
}

var nodeLabels = map[hip.NodeKind]string{
	hip.MemcpyNode: "MEMCPY", hip.MemsetNode: "MEMSET", hip.HostNode: "HOST", hip.ChildGraphNode: "GRAPH", hip.EmptyNode: "EMPTY",
	hip.WaitEventNode: "EVENT_WAIT", hip.EventRecordNode: "EVENT_RECORD", hip.MemAllocNode: "MEM_ALLOC", hip.MemFreeNode: "MEM_FREE",
}

func writeDot(dot *bytes.Buffer, g *hip.Graph, prefix string) {
	names := map[*hip.GraphNode]string{}
	for i, n := range g.Nodes {
		names[n] = prefix + "_" + strconv.Itoa(i)
	}
	fmt.Fprintf(dot, "subgraph cluster_%s {\n", prefix)
	for _, n := range g.Nodes {
		label := nodeLabels[n.Work.Kind()]
		if n.Work.Kernel != nil {
			label = n.Work.Kernel.Name()
		}
		fmt.Fprintf(dot, "%s [label=%q];\n", names[n], label)
		for _, earlier := range n.After {
			fmt.Fprintf(dot, "%s -> %s;\n", names[earlier], names[n])
		}
		if n.Work.Child != nil {
			writeDot(dot, n.Work.Child, names[n])
		}
	}
	dot.WriteString("}\n")
}
