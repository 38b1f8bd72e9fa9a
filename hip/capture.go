package hip

import (
	"slices"
)

// CaptureMode says whose calls a capture forbids, of those that are unsafe during one, such as Malloc.
type CaptureMode int32

// The modes, with HIP's numbers.
const (
	CaptureGlobal      CaptureMode = iota // any thread's
	CaptureThreadLocal                    // those of the thread that began it
	CaptureRelaxed                        // nobody's
)

// recording is a capture in progress.
type recording struct {
	graph   *Graph
	mode    CaptureMode
	thread  *Runtime
	origin  *Stream
	streams []*Stream // that have joined, the origin first
	freed   []freedInCapture
	err     error // what invalidated it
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
		s.enlist(unfollowedStreams)
	case s.recording != c:
		return c.invalidate(ErrCaptureMerge, "%v is in another capture than the event", s)
	}
	s.frontier = union(s.frontier, nodes)
	return nil
}

// capturing reports whether the stream's work goes into a graph instead of running.
func (s *Stream) capturing() bool { return s.recording.active() }

// recordStreamID is the id of the stream that Record lends.
const recordStreamID = -1

// capture adds work to the graph that the stream is recording.
func (s *Stream) capture(w Work) error {
	if s.recording.err != nil {
		return s.recording.err
	}
	if w.Kind() <= HostNode {
		w.device = s.device
	}
	s.frontier = []*GraphNode{s.recording.graph.add(w, s.frontier)}
	return nil
}

// BeginCapture makes a stream record its work in a new graph instead of running it, in CaptureGlobal mode.
// Another stream joins by waiting for an event that was recorded in the capture.
func (r *Runtime) BeginCapture(s *Stream) error {
	return r.BeginCaptureToGraph(s, CaptureGlobal, &Graph{})
}

// BeginCaptureToGraph is BeginCapture in any mode, into any graph, after some of its nodes.
func (r *Runtime) BeginCaptureToGraph(s *Stream, mode CaptureMode, g *Graph, after ...*GraphNode) error {
	return r.onStream("hipStreamBeginCapture", s, func(s *Stream) error {
		switch {
		case s.id == 0:
			return fail(ErrCaptureUnsupported, "the null stream cannot capture")
		case mode < CaptureGlobal || mode > CaptureRelaxed || g == nil:
			return fail(ErrInvalidValue, "there is no capture mode %d, or the graph is nil", mode)
		case s.capturing():
			return fail(ErrIllegalState, "%v is capturing already", s)
		}
		if err := g.check(after...); err != nil {
			return err
		}
		s.recording = &recording{graph: g, mode: mode, thread: r, origin: s, streams: []*Stream{s}}
		s.frontier = union(nil, after)
		r.captures = append(r.captures, s.recording)
		s.enlist(unfollowedStreams)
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
			return fail(ErrCaptureUnmatched, "the capture began in %v, not in %v", c.origin, s)
		case c.thread != r && c.mode != CaptureRelaxed:
			return fail(ErrCaptureWrongThread, "another thread began the capture, and not in the relaxed mode")
		}
		r.endCapture(c)
		if c.err != nil {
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

func (p *process) endCapture(c *recording) {
	c.ended = true
	p.captures = slices.DeleteFunc(p.captures, func(other *recording) bool { return other == c })
}

// leaveCapture takes a stream that is being destroyed out of its capture, which ends with its origin.
func (p *process) leaveCapture(s *Stream) {
	if s.capturing() && s.recording.origin == s {
		p.endCapture(s.recording)
	}
	s.recording = nil
}

// Capture describes a stream's part in a capture.
type Capture struct {
	Graph       *Graph       // nil if the stream is not capturing
	Frontier    []*GraphNode // what its next work will follow
	Invalidated bool
}

// CaptureInfo says whether, and into what, a stream is capturing.
// The null stream cannot be asked while a stream that it would follow is.
func (r *Runtime) CaptureInfo(s *Stream) (info Capture, err error) {
	err = r.onStream("hipStreamGetCaptureInfo", s, func(s *Stream) error {
		if s.capturing() {
			info = Capture{s.recording.graph, slices.Clone(s.frontier), s.recording.err != nil}
		}
		if s.id == 0 && slices.ContainsFunc(r.captures, (*recording).hasBlockingStream) {
			return fail(ErrCaptureImplicit, "a stream that the null stream follows is capturing")
		}
		return nil
	})
	return info, err
}

func (c *recording) hasBlockingStream() bool {
	return slices.ContainsFunc(c.streams, (*Stream).capturesBlocking)
}

func (s *Stream) capturesBlocking() bool { return s.capturing() && !s.options.NonBlocking }

// SetCaptureFrontier replaces the nodes that a capturing stream's next work follows.
func (r *Runtime) SetCaptureFrontier(s *Stream, nodes []*GraphNode) error {
	return r.onStream("hipStreamUpdateCaptureDependencies", s, func(s *Stream) error {
		if !s.capturing() {
			return fail(ErrIllegalState, "%v is not capturing", s)
		}
		if err := s.recording.graph.check(nodes...); err != nil {
			return err
		}
		s.frontier = union(nil, nodes)
		return nil
	})
}

// Record returns, as the Work of one node, the calls that queue makes on the stream that it is given. They do not run.
func (r *Runtime) Record(queue func(*Stream) error) (Work, error) {
	c := &recording{graph: &Graph{}}
	s := &Stream{id: recordStreamID, device: r.current, recording: c}
	err := queue(s)
	c.ended, s.destroyed = true, true
	for _, h := range c.graph.holds { // the graph that is given the work will hold them
		h.holders.Add(-1)
	}
	switch nodes := c.graph.Nodes; {
	case err != nil || len(nodes) == 0:
		return Work{}, err
	case len(nodes) == 1:
		return nodes[0].Work, nil
	}
	return Work{Child: c.graph}, nil
}
