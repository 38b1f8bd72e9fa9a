package hip

import (
	"slices"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// hold keeps something for as long as any graph or executable may use it.
type hold struct {
	holders atomic.Int32
	release func(*Runtime)
}

func (g *Graph) share(h *hold) {
	h.holders.Add(1)
	g.holds = append(g.holds, h)
}

// Hold calls release once the graph, and the clones and executables that are later made of it, are all destroyed.
func (g *Graph) Hold(release func()) {
	g.share(&hold{release: func(r *Runtime) { r.unlocked(release) }})
}

func (r *Runtime) releaseHolds(g *Graph) {
	holds := g.holds
	g.holds = nil
	for _, h := range holds {
		if h.holders.Add(-1) == 0 {
			h.release(r)
		}
	}
	for _, n := range g.Nodes {
		if n.Work.Child != nil {
			r.releaseHolds(n.Work.Child)
		}
	}
}

// GraphDestroy releases what a graph holds. One that allocates nothing may be left to the garbage collector.
func (r *Runtime) GraphDestroy(g *Graph) error {
	return r.api("hipGraphDestroy", func() error {
		if g == nil {
			return fail(ErrInvalidValue, "the graph is nil")
		}
		r.releaseHolds(g)
		return nil
	})
}

// GraphExecDestroy releases what an executable holds, once its last launch has ended.
func (r *Runtime) GraphExecDestroy(x *GraphExec) error {
	return r.api("hipGraphExecDestroy", func() error {
		if x == nil {
			return fail(ErrInvalidValue, "the graph is nil")
		}
		s := x.launchedOn
		if s == nil || s.destroyed || !x.graph.holdsAnything() || s.tail.done() && !s.unmarked || r.failure != nil {
			r.releaseHolds(x.graph)
			return nil
		}
		_, err := r.marker(s, []signal{s.tail}, memory.ScopeSystem, func(sim.Span) {
			r.post(func(thread *Runtime) { thread.releaseHolds(x.graph) })
		})
		return err
	})
}

func (g *Graph) holdsAnything() bool {
	return len(g.holds) > 0 || slices.ContainsFunc(g.Nodes, func(n *GraphNode) bool { return n.Work.Child != nil && n.Work.Child.holdsAnything() })
}

// graphMemory is what a node allocates. Its address is fixed when the node is made, and it has its
// memory from then on. It is live, and counts in the device's graph pool, from the node's run to a free.
type graphMemory struct {
	*allocation
	hold     *hold
	live     bool
	orphaned bool // no graph can allocate it again
}

// freedInCapture is memory that a later node of the capture may allocate again.
type freedInCapture struct {
	memory *graphMemory
	node   *GraphNode
}

func (r *Runtime) captureMalloc(s *Stream, size sim.Bytes, pool *Pool) (Ptr, error) {
	if s.recording.err != nil {
		return 0, s.recording.err
	}
	m := s.takeFreed(size, pool.device)
	if m == nil {
		a, err := r.allocate(pool.device, Device, size, 0)
		if err != nil {
			return 0, err
		}
		m = &graphMemory{allocation: a}
		m.hold = &hold{release: func(*Runtime) {
			m.orphaned = true
			m.releaseIfUnused()
		}}
		a.graphMemory = m
	}
	pool.share(m.allocation)
	ptr := Ptr(m.region.Base)
	return ptr, s.capture(Work{Alloc: ptr, memory: m})
}

// takeFreed returns memory of a size that a node before the stream's next has freed, or nil.
func (s *Stream) takeFreed(size sim.Bytes, d *device) *graphMemory {
	c := s.recording
	i := slices.IndexFunc(c.freed, func(f freedInCapture) bool {
		return f.memory.region.Size == size && f.memory.device == d && f.memory.region.Data != nil && s.follows(f.node)
	})
	if i < 0 {
		return nil
	}
	m := c.freed[i].memory
	c.freed = slices.Delete(c.freed, i, i+1)
	return m
}

// follows reports whether a capturing stream's next work follows a node. It looks at the nearest nodes first.
func (s *Stream) follows(node *GraphNode) bool {
	seen := map[*GraphNode]bool{}
	for queue := slices.Clone(s.frontier); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; n == node {
			return true
		} else if !seen[n] {
			seen[n] = true
			queue = append(queue, n.After...)
		}
	}
	return false
}

func (r *Runtime) captureFree(s *Stream, a *allocation) error {
	m := a.graphMemory
	if m == nil {
		return fail(ErrInvalidValue, "a graph can free only what a graph has allocated")
	}
	if slices.ContainsFunc(s.recording.freed, func(f freedInCapture) bool { return f.memory == m }) {
		return fail(ErrInvalidValue, "the capture has freed %v already", a.region.Base)
	}
	err := s.capture(Work{Free: Ptr(a.region.Base), memory: m})
	if err == nil {
		s.recording.freed = append(s.recording.freed, freedInCapture{m, s.frontier[0]})
	}
	return err
}

func (m *graphMemory) allocate() error {
	if m == nil || m.region.Data == nil {
		return fail(ErrInvalidValue, "the graph's memory has gone with a reset of its device, or did not come from Record")
	}
	if m.live {
		return fail(ErrInvalidValue, "the memory at %v is still allocated", m.region.Base)
	}
	m.live = true
	pool := &m.device.poolSet().graphs.attributes
	pool.Used += m.region.Size
	pool.Reserved = max(pool.Reserved, pool.Used)
	pool.notePeaks()
	return nil
}

func (m *graphMemory) free() error {
	if m == nil || !m.live || m.region.Data == nil {
		return fail(ErrInvalidValue, "no launch of a graph has allocated the memory, or it has been freed already")
	}
	m.live = false
	m.device.poolSet().graphs.attributes.Used -= m.region.Size
	return nil
}

func (m *graphMemory) releaseIfUnused() {
	if m.orphaned && !m.live {
		m.device.process.release(m.allocation)
	}
}
