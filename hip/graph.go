package hip

import (
	"slices"
)

// Graph is work with dependencies, to be launched many times. The zero value is
// an empty graph. Building one takes no simulated time, and one goroutine at a time may do it.
type Graph struct {
	Nodes []*GraphNode // in the order that they were added

	holds        []*hold
	instantiated bool
}

// GraphNode is one piece of a graph's work. Change its work and its order through the methods of its Graph.
type GraphNode struct {
	Work     Work
	Graph    *Graph       // nil once the node is removed
	After    []*GraphNode // the nodes that this one directly follows
	Original *GraphNode   // what it was cloned from, or nil

	disabled bool // only in the graph of a GraphExec
}

func (g *Graph) check(nodes ...*GraphNode) error {
	if slices.ContainsFunc(nodes, func(n *GraphNode) bool { return n == nil || n.Graph != g }) {
		return fail(ErrInvalidValue, "a node is not in this graph")
	}
	return nil
}

func (g *Graph) add(w Work, after []*GraphNode) *GraphNode {
	n := &GraphNode{Graph: g, Work: w.clone(), After: slices.Clone(after)}
	g.Nodes = append(g.Nodes, n)
	if w.memory != nil {
		g.share(w.memory.hold)
	}
	return n
}

// Add adds a node that follows others. It keeps a copy of a child graph, as that is now.
func (g *Graph) Add(w Work, after ...*GraphNode) (*GraphNode, error) {
	if err := g.check(after...); err != nil {
		return nil, err
	}
	if len(union(nil, after)) < len(after) {
		return nil, fail(ErrInvalidValue, "a dependency is listed twice")
	}
	return g.add(w, after), nil
}

// Set replaces a node's work with other work of its kind. Executables made earlier keep the old.
func (g *Graph) Set(n *GraphNode, w Work) error {
	if err := g.check(n); err != nil {
		return err
	}
	if w.Kind() != n.Work.Kind() || w.memory != nil {
		return fail(ErrInvalidValue, "a node cannot change its kind, nor what it allocates or frees")
	}
	n.Work = w.clone()
	return nil
}

// Link makes one node follow another.
func (g *Graph) Link(from, to *GraphNode) error {
	if err := g.check(from, to); err != nil {
		return err
	}
	if from == to || slices.Contains(to.After, from) {
		return fail(ErrInvalidValue, "the nodes are the same, or linked already")
	}
	to.After = append(to.After, from)
	return nil
}

// Unlink undoes Link.
func (g *Graph) Unlink(from, to *GraphNode) error {
	if err := g.check(from, to); err != nil {
		return err
	}
	i := slices.Index(to.After, from)
	if i < 0 {
		return fail(ErrInvalidValue, "the nodes are not linked")
	}
	to.After = slices.Delete(to.After, i, i+1)
	return nil
}

// Remove takes a node and its links out of the graph.
func (g *Graph) Remove(n *GraphNode) error {
	if err := g.check(n); err != nil {
		return err
	}
	isNode := func(other *GraphNode) bool { return other == n }
	g.Nodes = slices.DeleteFunc(g.Nodes, isNode)
	n.Graph = nil
	for _, other := range g.Nodes {
		other.After = slices.DeleteFunc(other.After, isNode)
	}
	return nil
}

// Clone returns a copy of the graph, with its nodes in the same order.
func (g *Graph) Clone() *Graph {
	clone, copies := &Graph{}, make(map[*GraphNode]*GraphNode, len(g.Nodes))
	for _, n := range g.Nodes {
		copies[n] = &GraphNode{Graph: clone, Work: n.Work.clone(), Original: n, disabled: n.disabled}
		clone.Nodes = append(clone.Nodes, copies[n])
	}
	for _, n := range g.Nodes {
		for _, earlier := range n.After {
			copies[n].After = append(copies[n].After, copies[earlier])
		}
	}
	for _, h := range g.holds {
		clone.share(h)
	}
	return clone
}

// union returns a, and then the nodes of b that it lacks.
func union(a, b []*GraphNode) []*GraphNode {
	all, seen := make([]*GraphNode, 0, len(a)+len(b)), map[*GraphNode]bool{}
	for _, n := range slices.Concat(a, b) {
		if !seen[n] {
			seen[n] = true
			all = append(all, n)
		}
	}
	return all
}

// ancestors returns some nodes and all that they follow.
func ancestors(nodes []*GraphNode) map[*GraphNode]bool {
	seen := map[*GraphNode]bool{}
	for stack := slices.Clone(nodes); len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[n] {
			seen[n] = true
			stack = append(stack, n.After...)
		}
	}
	return seen
}
