package hip

import (
	"cmp"
	"slices"
)

// GraphExec is a graph made ready to launch. Later changes to the graph do not affect it.
type GraphExec struct {
	// AutoFree makes a launch first free what the launch before it left allocated.
	AutoFree bool

	graph      *Graph
	steps      []step             // each after all that it follows
	index      map[*GraphNode]int // by the node that was instantiated
	launchedOn *Stream
}

// step is a node's place in a launch. A chain of nodes is a branch, which runs on one stream.
type step struct {
	*GraphNode
	child   *GraphExec
	earlier []int
	branch  int
	crossed bool // a step of another branch follows it
}

// Instantiate orders a graph's nodes and splits them into branches.
// It refuses a cycle and, as ROCm does, a second executable of a graph that allocates or frees.
func (g *Graph) Instantiate() (*GraphExec, error) {
	if g.instantiated && slices.ContainsFunc(g.Nodes, func(n *GraphNode) bool { return n.Work.memory != nil }) {
		return nil, fail(ErrNotSupported, "a graph that allocates or frees memory can be instantiated only once")
	}
	if _, err := g.Sorted(); err != nil {
		return nil, err
	}
	x, err := g.Clone().plan()
	if err != nil {
		return nil, err
	}
	x.index = make(map[*GraphNode]int, len(x.steps))
	for i, s := range x.steps {
		x.index[s.Original] = i
	}
	g.instantiated = true
	return x, nil
}

// Sorted returns the nodes, each after all that it follows, as hipGraphGetNodes does. It refuses a cycle.
func (g *Graph) Sorted() ([]*GraphNode, error) {
	waiting, followers := map[*GraphNode]int{}, map[*GraphNode][]*GraphNode{}
	var order []*GraphNode
	for _, n := range g.Nodes {
		waiting[n] = len(n.After)
		if len(n.After) == 0 {
			order = append(order, n)
		}
		for _, earlier := range n.After {
			followers[earlier] = append(followers[earlier], n)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, later := range followers[order[i]] {
			waiting[later]--
			if waiting[later] == 0 {
				order = append(order, later)
			}
		}
	}
	if len(order) < len(g.Nodes) {
		return nil, fail(ErrInvalidValue, "the graph's dependencies form a cycle")
	}
	return order, nil
}

// plan returns an executable that runs the graph's own nodes.
func (g *Graph) plan() (*GraphExec, error) {
	order, err := g.Sorted()
	if err != nil {
		return nil, err
	}
	x, position := &GraphExec{graph: g}, make(map[*GraphNode]int, len(order))
	var tips []int // the last step of each branch
	for i, n := range order {
		s := step{GraphNode: n, branch: len(tips)}
		for _, node := range n.After {
			earlier := position[node]
			s.earlier = append(s.earlier, earlier)
			if branch := x.steps[earlier].branch; tips[branch] == earlier {
				s.branch = min(s.branch, branch)
			}
		}
		for _, earlier := range s.earlier {
			if x.steps[earlier].branch != s.branch {
				x.steps[earlier].crossed = true
			}
		}
		if n.Work.Child != nil {
			if s.child, err = n.Work.Child.plan(); err != nil {
				return nil, err
			}
		}
		if s.branch == len(tips) {
			tips = append(tips, i)
		}
		tips[s.branch] = i
		position[n] = i
		x.steps = append(x.steps, s)
	}
	return x, nil
}

func (x *GraphExec) step(n *GraphNode) (*step, error) {
	i, ok := x.index[n]
	if !ok {
		return nil, fail(ErrInvalidValue, "the node was not in the graph when it was instantiated")
	}
	return &x.steps[i], nil
}

// Disabled returns the switch that makes later launches pass over a kernel, copy or fill.
func (x *GraphExec) Disabled(n *GraphNode) (*bool, error) {
	s, err := x.step(n)
	if err != nil {
		return nil, err
	}
	if s.Work.Kind() > MemsetNode {
		return nil, fail(ErrInvalidValue, "only a kernel, a copy or a fill can be disabled")
	}
	return &s.disabled, nil
}

// Why an update is refused, with the numbers of hipGraphExecUpdateResult.
const (
	UpdateTopologyChanged   = 2
	UpdateKindChanged       = 3
	UpdateParametersChanged = 5
	UpdateUnsupported       = 6
	UpdateDeviceChanged     = 7
)

// Set replaces a node's work in later launches. The new work must be as Update demands.
func (x *GraphExec) Set(n *GraphNode, w Work) error {
	s, err := x.step(n)
	if err != nil {
		return err
	}
	if w.Child != nil && s.child != nil {
		if _, _, err := s.child.Update(w.Child); err != nil {
			return fail(ErrUnknown, "%w", cause(err)) // the code that ROCm gives
		}
		return nil
	}
	w.device = s.Work.device // the node stays on its device, whichever is current
	if why := s.refuses(&w); why != 0 {
		return fail(ErrInvalidValue, "%s", updateRefusals[why])
	}
	if old, fill := s.Work.Fill, w.Fill; fill != nil && fill.Extent.Height > 1 && fill.Extent != old.Extent {
		return fail(ErrInvalidValue, "a fill of several rows cannot change its size")
	}
	s.Work = w.clone()
	return nil
}

var updateRefusals = map[int]string{
	UpdateTopologyChanged:   "the graphs differ in their number of nodes, or in their dependencies",
	UpdateKindChanged:       "a node cannot change its kind",
	UpdateParametersChanged: "a copy cannot change its kind",
	UpdateUnsupported:       "a node cannot change what it allocates or frees",
	UpdateDeviceChanged:     "a node cannot move to another device",
}

// refuses returns why the step cannot take on other work, or 0.
func (s *step) refuses(w *Work) int {
	switch old := &s.Work; {
	case old.Kind() != w.Kind():
		return UpdateKindChanged
	case old.device != w.device && old.Kind() <= MemsetNode:
		return UpdateDeviceChanged
	case old.Copy != nil && old.Copy.Kind != w.Copy.Kind:
		return UpdateParametersChanged
	case old.memory != w.memory:
		return UpdateUnsupported
	}
	return 0
}

// Update takes the work of every node from a graph of the same shape. If it cannot, it changes
// nothing, and returns one of the Update constants and the node of g that is at fault, if one is.
func (x *GraphExec) Update(g *Graph) (culprit *GraphNode, why int, err error) {
	fresh, err := g.plan()
	if err != nil {
		return nil, UpdateTopologyChanged, err
	}
	culprit, why = x.differs(fresh)
	if why != 0 {
		return culprit, why, fail(ErrGraphExecUpdateFailure, "%s", updateRefusals[why])
	}
	x.takeWork(fresh)
	return nil, 0, nil
}

func (x *GraphExec) differs(fresh *GraphExec) (culprit *GraphNode, why int) {
	if len(x.steps) != len(fresh.steps) {
		return nil, UpdateTopologyChanged
	}
	for i, s := range fresh.steps {
		old := &x.steps[i]
		why = old.refuses(&s.Work)
		if why == 0 && !slices.Equal(slices.Sorted(slices.Values(old.earlier)), slices.Sorted(slices.Values(s.earlier))) {
			why = UpdateTopologyChanged
		}
		if why != 0 {
			return s.GraphNode, why
		}
		if s.child != nil {
			culprit, why = old.child.differs(s.child)
			if why != 0 {
				return cmp.Or(culprit, s.GraphNode), why
			}
		}
	}
	return nil, 0
}

func (x *GraphExec) takeWork(fresh *GraphExec) {
	for i, s := range fresh.steps {
		if s.child != nil {
			x.steps[i].child.takeWork(s.child)
		} else {
			x.steps[i].Work = s.Work.clone()
		}
	}
}
