package hip

import (
	"slices"
)

// NodeKind is a hipGraphNodeType.
type NodeKind uint8

// The kinds, with HIP's numbers.
const (
	KernelNode      NodeKind = 0
	MemcpyNode      NodeKind = 1
	MemsetNode      NodeKind = 2
	HostNode        NodeKind = 3
	ChildGraphNode  NodeKind = 4
	EmptyNode       NodeKind = 5
	WaitEventNode   NodeKind = 6
	EventRecordNode NodeKind = 7
	MemAllocNode    NodeKind = 10
	MemFreeNode     NodeKind = 11
)

// Work is what one node of a graph does: one of the things below or, for the zero value, nothing.
// [Runtime.Record] makes it from a call, and checks it. It is the only source of Alloc and Free.
type Work struct {
	Kernel *Kernel
	Launch LaunchConfig // of Kernel, but for its Stream
	Args   []byte       // of Kernel, as for LaunchRaw

	Copy         *Copy
	Fill         *Fill
	Func         func() // runs on the host
	Child        *Graph
	Wait, Record *Event
	Alloc, Free  Ptr

	// Note is kept for whoever made the work, and means nothing to the runtime.
	Note []byte

	device *device      // nil if any will do
	memory *graphMemory // of Alloc or Free
}

// Kind says which thing the work is.
func (w *Work) Kind() NodeKind {
	switch {
	case w.Kernel != nil:
		return KernelNode
	case w.Copy != nil:
		return MemcpyNode
	case w.Fill != nil:
		return MemsetNode
	case w.Func != nil:
		return HostNode
	case w.Child != nil:
		return ChildGraphNode
	case w.Wait != nil:
		return WaitEventNode
	case w.Record != nil:
		return EventRecordNode
	case w.Alloc != 0:
		return MemAllocNode
	case w.Free != 0:
		return MemFreeNode
	}
	return EmptyNode
}

// clone returns work that later changes to w's arguments or child do not reach.
func (w *Work) clone() Work {
	c := *w
	c.Args = slices.Clone(w.Args)
	if w.Child != nil {
		c.Child = w.Child.Clone()
	}
	return c
}

// Enqueue makes work a stream's next. In a capture it becomes a node as it is,
// so that an event is recorded or waited for each time the graph runs.
func (r *Runtime) Enqueue(w Work, s *Stream) error {
	return r.onStream("hipEnqueue", s, func(s *Stream) error {
		if s.capturing() {
			return s.capture(w)
		}
		if w.Child == nil {
			return r.runWork(&w, s)
		}
		child, err := w.Child.plan()
		if err != nil {
			return err
		}
		return r.replay(child, s)
	})
}

// runWork queues any work but a child graph.
func (r *Runtime) runWork(w *Work, s *Stream) error {
	switch w.Kind() {
	case KernelNode:
		if err := r.checkKernel(w.Kernel); err != nil {
			return err
		}
		_, err := r.dispatch(s, w.Kernel, w.Launch, w.Args, nil)
		return err
	case MemcpyNode:
		return r.copy(s, *w.Copy, asynchronous)
	case MemsetNode:
		return r.fill(s, *w.Fill, asynchronous)
	case HostNode:
		return r.hostFunc(s, w.Func)
	case WaitEventNode:
		return r.follow(s, w.Wait)
	case EventRecordNode:
		if err := r.checkEvent(w.Record); err != nil {
			return err
		}
		return r.record(w.Record, s)
	case MemAllocNode:
		return w.memory.allocate()
	case MemFreeNode:
		return w.memory.free()
	default:
		return nil
	}
}
