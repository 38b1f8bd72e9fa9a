package hip

import (
	"slices"
)

// recording is a capture in progress.
type recording struct {
	graph   *Graph
	origin  *Stream
	streams []*Stream // that have joined, the origin first
	err     error     // what invalidated it
	ended   bool
}

func (c *recording) active() bool { return c != nil && !c.ended }

// invalidate spoils the capture, and returns the error for the call that did so.
func (c *recording) invalidate(code Code, format string, args ...any) error {
	err := fail(code, format, args...)
	if c.err == nil {
		c.err = fail(ErrCaptureInvalidated, "earlier, "+format, args...)
	}
	return err
}

// join makes a stream's later work follow nodes of the capture, drawing the stream into it.
func (c *recording) join(s *Stream, nodes []*GraphNode) error {
	switch {
	case s.id == 0:
		return c.invalidate(ErrCaptureImplicit, "the null stream cannot wait for a captured event")
	case !s.capturing():
		s.recording, s.frontier = c, nil
		c.streams = append(c.streams, s)
	case s.recording != c:
		return c.invalidate(ErrCaptureMerge, "%v is in another capture than the event", s)
	}
	s.frontier = union(s.frontier, nodes)
	return nil
}

func union(a, b []*GraphNode) []*GraphNode {
	all := slices.Clone(a)
	for _, n := range b {
		if !slices.Contains(all, n) {
			all = append(all, n)
		}
	}
	return all
}

// capturing reports whether the stream's work goes into a graph instead of running.
func (s *Stream) capturing() bool { return s.recording.active() }

// capture adds a copy to the graph that the stream is recording.
func (s *Stream) capture(run func(*Runtime, *Stream) error) error {
	return s.captureAs(MemcpyNode, run)
}

func (s *Stream) captureAs(kind NodeKind, run func(*Runtime, *Stream) error) error {
	if s.recording.err != nil {
		return s.recording.err
	}
	s.frontier = []*GraphNode{s.recording.graph.add(Work{kind: kind, device: s.device, run: run}, s.frontier)}
	return nil
}

// BeginCapture makes a stream record its work in a graph instead of running it.
// Another stream joins by waiting for an event that was recorded in the capture.
func (r *Runtime) BeginCapture(s *Stream) error {
	return r.onStream("hipStreamBeginCapture", s, func(s *Stream) error {
		switch {
		case s.id == 0:
			return fail(ErrCaptureUnsupported, "the null stream cannot capture")
		case s.capturing():
			return fail(ErrIllegalState, "%v is capturing already", s)
		}
		s.recording, s.frontier = &recording{graph: &Graph{}, origin: s, streams: []*Stream{s}}, nil
		return nil
	})
}

// EndCapture returns the graph that a stream has recorded. Every stream that joined must have been waited for.
func (r *Runtime) EndCapture(s *Stream) (graph *Graph, err error) {
	err = r.onStream("hipStreamEndCapture", s, func(s *Stream) error {
		c := s.recording
		switch {
		case !s.capturing():
			return fail(ErrIllegalState, "%v is not capturing", s)
		case c.origin != s:
			return c.invalidate(ErrCaptureUnmatched, "the capture began in %v, not in %v", c.origin, s)
		}
		if c.ended = true; c.err != nil {
			return c.err
		}
		joined := ancestors(s.frontier)
		for _, other := range c.streams {
			if slices.ContainsFunc(other.frontier, func(n *GraphNode) bool { return !joined[n] }) {
				return fail(ErrCaptureUnjoined, "%v never waited for the last work of %v", s, other)
			}
		}
		graph = c.graph
		return nil
	})
	return graph, err
}

// Capture describes a stream's part in a capture.
type Capture struct {
	Graph       *Graph       // nil if the stream is not capturing
	Frontier    []*GraphNode // what its next work will follow
	Invalidated bool
}

// CaptureInfo says whether, and into what, a stream is capturing.
func (r *Runtime) CaptureInfo(s *Stream) (info Capture, err error) {
	err = r.onStream("hipStreamGetCaptureInfo", s, func(s *Stream) error {
		if s.capturing() {
			info = Capture{s.recording.graph, slices.Clone(s.frontier), s.recording.err != nil}
		}
		return nil
	})
	return info, err
}

// SetCaptureFrontier replaces the nodes that a capturing stream's next work follows.
func (r *Runtime) SetCaptureFrontier(s *Stream, nodes []*GraphNode) error {
	return r.onStream("hipStreamUpdateCaptureDependencies", s, func(s *Stream) error {
		if !s.capturing() {
			return fail(ErrIllegalState, "%v is not capturing", s)
		}
		if err := s.recording.graph.check(nodes); err != nil {
			return err
		}
		s.frontier = union(nil, nodes)
		return nil
	})
}

// Record returns, as the Work of one node, the calls that queue makes on the stream that it is given. They do not run.
func (r *Runtime) Record(queue func(*Stream) error) (Work, error) {
	c := &recording{graph: &Graph{}}
	s := &Stream{id: -1, device: r.current, recording: c}
	err := queue(s)
	c.ended, s.destroyed = true, true
	if err != nil || len(c.graph.nodes) == 0 {
		return Work{}, err
	}
	steps := c.graph.nodes
	work := steps[0].work
	work.run = func(r *Runtime, s *Stream) error {
		for _, step := range steps {
			if err := step.work.run(r, s); err != nil {
				return err
			}
		}
		return nil
	}
	return work, nil
}
