package hip

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
)

// GraphExec is a graph made ready to launch. Later changes to the graph do not affect it.
type GraphExec struct {
	steps []step // each after all that it follows
	index map[*GraphNode]int
}

// step is a node's place in a launch. A chain of nodes is a branch, which runs on one stream.
type step struct {
	work     Work
	disabled bool
	after    []int
	branch   int
	crossed  bool // a step of another branch follows it
}

// Instantiate orders a graph's nodes and splits them into branches. It refuses a cycle.
func (g *Graph) Instantiate() (*GraphExec, error) {
	exec := &GraphExec{index: map[*GraphNode]int{}}
	waiting, followers := map[*GraphNode]int{}, map[*GraphNode][]*GraphNode{}
	var ready []*GraphNode
	for _, n := range g.nodes {
		if waiting[n] = len(n.after); len(n.after) == 0 {
			ready = append(ready, n)
		}
		for _, earlier := range n.after {
			followers[earlier] = append(followers[earlier], n)
		}
	}
	var tips []int // the last step of each branch
	for ; len(ready) > 0; ready = ready[1:] {
		n, s := ready[0], step{work: ready[0].work, branch: len(tips)}
		for _, earlier := range n.after {
			i := exec.index[earlier]
			if s.after = append(s.after, i); tips[exec.steps[i].branch] == i {
				s.branch = min(s.branch, exec.steps[i].branch)
			}
		}
		for _, i := range s.after {
			exec.steps[i].crossed = exec.steps[i].crossed || exec.steps[i].branch != s.branch
		}
		if s.branch == len(tips) {
			tips = append(tips, 0)
		}
		tips[s.branch], exec.index[n] = len(exec.steps), len(exec.steps)
		exec.steps = append(exec.steps, s)
		for _, later := range followers[n] {
			if waiting[later]--; waiting[later] == 0 {
				ready = append(ready, later)
			}
		}
	}
	if len(exec.steps) < len(g.nodes) {
		return nil, fail(ErrInvalidValue, "the graph's dependencies form a cycle")
	}
	return exec, nil
}

func (x *GraphExec) step(n *GraphNode) (*step, error) {
	i, ok := x.index[n]
	if !ok {
		return nil, fail(ErrInvalidValue, "the node was not in the graph when it was instantiated")
	}
	return &x.steps[i], nil
}

// Set replaces a node's work in later launches.
func (x *GraphExec) Set(n *GraphNode, w Work) error {
	s, err := x.step(n)
	if err == nil {
		s.work = w
	}
	return err
}

// Enable says whether later launches run a node or pass over it.
func (x *GraphExec) Enable(n *GraphNode, enabled bool) error {
	s, err := x.step(n)
	if err == nil {
		s.disabled = !enabled
	}
	return err
}

// Update takes the work of every node from a graph of the same shape.
func (x *GraphExec) Update(g *Graph) error {
	fresh, err := g.Instantiate()
	if err != nil {
		return err
	}
	if !slices.EqualFunc(x.steps, fresh.steps, func(a, b step) bool { return a.work.kind == b.work.kind && slices.Equal(a.after, b.after) }) {
		return fail(ErrGraphExecUpdateFailure, "the graphs differ in their nodes' kinds or dependencies")
	}
	for i := range x.steps {
		x.steps[i].work = fresh.steps[i].work
	}
	return nil
}

// GraphLaunch queues a graph's work on a stream. Its branches run side by side, on streams of the runtime's own.
func (r *Runtime) GraphLaunch(x *GraphExec, s *Stream) error {
	return r.onStream("hipGraphLaunch", s, func(s *Stream) error {
		if x == nil {
			return fail(ErrInvalidValue, "the graph is nil")
		}
		if s.capturing() {
			frozen := &GraphExec{steps: slices.Clone(x.steps)}
			return s.captureAs(ChildGraphNode, func(r *Runtime, s *Stream) error { return r.replay(frozen, s) })
		}
		if err := r.spend(r.config.Launch); err != nil {
			return err
		}
		return r.replay(x, s)
	})
}

// branchStream returns the stream for one branch of a graph that is launched on s.
func (r *Runtime) branchStream(s *Stream, st *step) (*Stream, error) {
	d, lane := cmp.Or(st.work.device, s.device), st.branch%r.config.HardwareQueues
	switch {
	case d.process != r.process:
		return nil, fail(ErrInvalidHandle, "the graph was recorded in another process")
	case d == s.device && lane == 0:
		return s, nil
	}
	for len(d.branches) <= lane {
		d.branches = append(d.branches, nil)
	}
	if d.branches[lane] == nil || d.branches[lane].destroyed {
		r.streamCount++
		branch, err := r.newStream(d, r.streamCount, StreamOptions{NonBlocking: true})
		if err != nil {
			return nil, err
		}
		d.branches[lane] = branch
	}
	return d.branches[lane], nil
}

// replay queues a graph's steps. Every other stream that it uses forks from s, and joins it at the end.
func (r *Runtime) replay(x *GraphExec, s *Stream) (err error) {
	streams, ends := make([]*Stream, len(x.steps)), make([]signal, len(x.steps))
	var forked []*Stream
	for i := range x.steps {
		if streams[i], err = r.branchStream(s, &x.steps[i]); err != nil {
			return err
		}
		if streams[i] != s && !slices.Contains(forked, streams[i]) {
			forked = append(forked, streams[i])
		}
	}
	if len(forked) > 0 {
		start, err := r.dependencies(s)
		if err != nil {
			return err
		}
		for _, branch := range forked {
			if err := r.holdUntil(branch, start); err != nil {
				return err
			}
		}
	}
	for i := range x.steps {
		if err := r.replayStep(x, i, streams, ends); err != nil {
			return err
		}
	}
	tails := make([]signal, len(forked))
	for i, branch := range forked {
		if tails[i], err = r.fence(branch); err != nil {
			return err
		}
	}
	return r.holdUntil(s, tails)
}

func (r *Runtime) replayStep(x *GraphExec, i int, streams []*Stream, ends []signal) (err error) {
	st, s := &x.steps[i], streams[i]
	var after []signal
	for _, earlier := range st.after {
		if streams[earlier] == s {
			continue
		}
		if !x.steps[earlier].crossed { // its branch has moved to another device
			if ends[earlier], err = r.fence(streams[earlier]); err != nil {
				return err
			}
		}
		after = append(after, ends[earlier])
	}
	if err := r.holdUntil(s, after); err != nil {
		return err
	}
	if st.work.run != nil && !st.disabled {
		if err := r.spend(r.config.GraphNode); err != nil {
			return err
		}
		if err := st.work.run(r, s); err != nil {
			return err
		}
	}
	if st.crossed {
		ends[i], err = r.fence(s)
	}
	return err
}

// holdUntil holds a stream's later work until some signals are done.
func (r *Runtime) holdUntil(s *Stream, signals []signal) error {
	if !slices.ContainsFunc(signals, func(s signal) bool { return !s.done() }) {
		return nil
	}
	_, err := r.mark(s, memory.ScopeNone, nil, signals...)
	return err
}
