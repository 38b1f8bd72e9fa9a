package hip

import (
	"slices"
)

// NodeKind is a hipGraphNodeType.
type NodeKind uint8

// The kinds, with HIP's numbers.
const (
	KernelNode NodeKind = iota
	MemcpyNode
	MemsetNode
	HostNode
	ChildGraphNode
	EmptyNode
	WaitEventNode
	EventRecordNode
)

// Work is what one node of a graph does. It comes from [Runtime.Record] or [ChildGraph]; the zero value does nothing.
type Work struct {
	kind   NodeKind
	device *device // nil if any will do
	run    func(*Runtime, *Stream) error
}

// RecordEvent is the work of recording an event each time the graph runs.
func RecordEvent(e *Event) Work {
	return Work{kind: EventRecordNode, run: func(r *Runtime, s *Stream) error {
		if err := r.checkEvent(e); err != nil {
			return err
		}
		return r.record(e, s)
	}}
}

// ChildGraph is the work of a whole graph, as it is now.
func ChildGraph(g *Graph) (Work, error) {
	exec, err := g.Instantiate()
	if err != nil {
		return Work{}, err
	}
	return Work{kind: ChildGraphNode, run: func(r *Runtime, s *Stream) error { return r.replay(exec, s) }}, nil
}

// Graph is work with dependencies, to be launched many times. The zero value is
// an empty graph. Building one takes no simulated time, and one goroutine at a time may do it.
type Graph struct{ nodes []*GraphNode }

// GraphNode is one piece of a graph's work.
type GraphNode struct {
	graph *Graph // nil once removed
	work  Work
	after []*GraphNode
}

// Kind says what the node does.
func (n *GraphNode) Kind() NodeKind {
	if n.work.run == nil {
		return EmptyNode
	}
	return n.work.kind
}

// Graph returns the graph that holds the node, or nil once it is removed.
func (n *GraphNode) Graph() *Graph { return n.graph }

// Dependencies returns the nodes that this one directly follows.
func (n *GraphNode) Dependencies() []*GraphNode { return slices.Clone(n.after) }

// Set replaces the node's work. Executables made earlier keep the old.
func (n *GraphNode) Set(w Work) { n.work = w }

// Nodes returns the nodes in the order that they were added.
func (g *Graph) Nodes() []*GraphNode { return slices.Clone(g.nodes) }

func (g *Graph) check(nodes []*GraphNode) error {
	if slices.ContainsFunc(nodes, func(n *GraphNode) bool { return n == nil || n.graph != g }) {
		return fail(ErrInvalidValue, "a node is not in this graph")
	}
	return nil
}

func (g *Graph) add(w Work, after []*GraphNode) *GraphNode {
	n := &GraphNode{graph: g, work: w, after: union(nil, after)}
	g.nodes = append(g.nodes, n)
	return n
}

// Add adds a node that follows others.
func (g *Graph) Add(w Work, after ...*GraphNode) (*GraphNode, error) {
	if err := g.check(after); err != nil {
		return nil, err
	}
	return g.add(w, after), nil
}

// Link makes one node follow another.
func (g *Graph) Link(from, to *GraphNode) error {
	if err := g.check([]*GraphNode{from, to}); err != nil {
		return err
	}
	if from == to || slices.Contains(to.after, from) {
		return fail(ErrInvalidValue, "the nodes are the same, or linked already")
	}
	to.after = append(to.after, from)
	return nil
}

// Unlink undoes Link.
func (g *Graph) Unlink(from, to *GraphNode) error {
	if err := g.check([]*GraphNode{from, to}); err != nil {
		return err
	}
	i := slices.Index(to.after, from)
	if i < 0 {
		return fail(ErrInvalidValue, "the nodes are not linked")
	}
	to.after = slices.Delete(to.after, i, i+1)
	return nil
}

// Remove takes a node and its links out of the graph.
func (g *Graph) Remove(n *GraphNode) error {
	if err := g.check([]*GraphNode{n}); err != nil {
		return err
	}
	isNode := func(other *GraphNode) bool { return other == n }
	g.nodes, n.graph = slices.DeleteFunc(g.nodes, isNode), nil
	for _, other := range g.nodes {
		other.after = slices.DeleteFunc(other.after, isNode)
	}
	return nil
}

// Clone returns a copy of the graph, with its nodes in the same order.
func (g *Graph) Clone() *Graph {
	clone, twins := &Graph{}, map[*GraphNode]*GraphNode{}
	for _, n := range g.nodes {
		twins[n] = clone.add(n.work, nil)
	}
	for _, n := range g.nodes {
		for _, earlier := range n.after {
			twins[n].after = append(twins[n].after, twins[earlier])
		}
	}
	return clone
}

// ancestors returns some nodes and all that they follow.
func ancestors(nodes []*GraphNode) map[*GraphNode]bool {
	seen := map[*GraphNode]bool{}
	for stack := slices.Clone(nodes); len(stack) > 0; {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !seen[n] {
			seen[n] = true
			stack = append(stack, n.after...)
		}
	}
	return seen
}
