package hip

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
)

// GraphLaunch queues a graph's work on a stream. Its branches run side by side, on streams of the runtime's own.
func (r *Runtime) GraphLaunch(x *GraphExec, s *Stream) error {
	return r.onStream("hipGraphLaunch", s, func(s *Stream) error {
		if x == nil {
			return fail(ErrInvalidValue, "the graph is nil")
		}
		if s.capturing() {
			return s.capture(Work{Child: x.graph})
		}
		if err := r.spend(r.config.Launch); err != nil {
			return err
		}
		if err := x.reclaim(); err != nil {
			return err
		}
		x.launchedOn = s
		r.inChain = !slices.ContainsFunc(x.steps, func(st step) bool { return st.branch > 0 })
		defer func() { r.inChain = false }()
		return r.replay(x, s)
	})
}

// reclaim deals with the memory that an earlier launch left allocated, before any work is queued.
func (x *GraphExec) reclaim() error {
	for i := range x.steps {
		switch w := &x.steps[i].Work; {
		case w.Alloc == 0 || w.memory == nil || !w.memory.live:
		case !x.AutoFree:
			return fail(ErrInvalidValue, "an earlier launch has left %v allocated; free it, or instantiate with AutoFree", w.Alloc)
		default:
			if err := w.memory.free(); err != nil {
				return err
			}
		}
	}
	return nil
}

// branchStream returns the stream for one branch of a graph that is launched on s.
func (r *Runtime) branchStream(s *Stream, st *step) (*Stream, error) {
	d, lane := cmp.Or(st.Work.device, s.device), st.branch%r.config.HardwareQueues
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
	for _, earlier := range st.earlier {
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
	if st.Work.Kind() != EmptyNode && !st.disabled {
		if err := r.spend(r.config.GraphNode); err != nil {
			return err
		}
		if st.child != nil {
			err = r.replay(st.child, s)
		} else {
			err = r.runWork(&st.Work, s)
		}
		if err != nil {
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
