package report

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// trace.json is in the Chrome trace event format. Each event is a line, and begins with its comma.
const (
	timelineHead = `{"displayTimeUnit":"ns","traceEvents":[` + "\n" +
		`{"ph":"M","name":"process_name","pid":1,"tid":0,"args":{"name":"Host"}}` + "\n"
	timelineTail = "]}\n"
)

// timeline writes trace.json: a process for each agent, and in it a track for each thread, queue and engine.
type timeline struct {
	file   *file
	tracks map[trackKey]*track
	agents [256]bool // which have been named
	lanes  int       // so far, in all tracks
	flows  flows
}

// trackKey identifies a track.
type trackKey struct {
	agent  sim.Agent
	format string
	a, b   int
}

// track is as many lanes as its slices need, since those of one lane must not overlap.
type track struct{ lanes []lane }

type lane struct {
	place
	free sim.Time
}

// place is where a slice lies: the process and thread of the trace event format.
type place struct{ pid, tid int32 }

func quoteJSON(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always marshals
	return quoted
}

// reserve finds a lane of a track that is free for a span.
func (t *timeline) reserve(key trackKey, s sim.Span, label func() string) place {
	const mostLanes = 256
	tr := t.tracks[key]
	if tr == nil {
		if t.tracks == nil {
			t.tracks = map[trackKey]*track{}
		}
		tr = &track{}
		t.tracks[key] = tr
	}
	for i := range tr.lanes {
		if l := &tr.lanes[i]; l.free <= s.Start || i == mostLanes {
			l.free = s.End
			return l.place
		}
	}
	t.lanes++
	p := place{t.process(key.agent), int32(t.lanes) + int32(len(t.agents))} // a tid never equals a pid
	tr.lanes = append(tr.lanes, lane{p, s.End})
	name := label()
	if len(tr.lanes) > 1 {
		name += fmt.Sprintf(" (%d)", len(tr.lanes))
	}
	t.name("thread_name", p, name)
	return p
}

// process returns an agent's pid, which it names on first use.
func (t *timeline) process(a sim.Agent) int32 {
	pid := int32(a) + 1
	if a != sim.Host && !t.agents[a] {
		t.agents[a] = true
		t.name("process_name", place{pid: pid}, fmt.Sprint("GPU ", a.GPU()))
	}
	return pid
}

func (t *timeline) name(kind string, p place, name string) {
	t.file.put(fmt.Appendf(t.file.buf, `,{"ph":"M","name":%q,"pid":%d,"tid":%d,"args":{"name":%s}}`+"\n", kind, p.pid, p.tid, quoteJSON(name)))
}

// event builds one line of the file.
type event []byte

func (e event) raw(s string) event { return append(e, s...) }
func (e event) number(key string, n uint64) event {
	return strconv.AppendUint(append(e, key...), n, 10)
}

// micros writes a time in the format's unit, rounded as in the tables.
func (e event) micros(key string, ns int64) event {
	return appendDecimal(append(e, key...), uint64(ns), 1e3)
}

func (e event) at(p place, t sim.Time) event {
	return e.number(`,"pid":`, uint64(p.pid)).number(`,"tid":`, uint64(p.tid)).micros(`,"ts":`, t.Nanoseconds())
}

// slice begins a slice, up to its name.
func (t *timeline) slice(category string, p place, s sim.Span) event {
	e := event(t.file.buf).raw(`,{"ph":"X","cat":"`).raw(category).raw(`"`).at(p, s.Start)
	return e.micros(`,"dur":`, s.End.Nanoseconds()-s.Start.Nanoseconds()).raw(`,"name":`)
}

// word writes a name that the simulator chose, which needs no escapes.
func (e event) word(s string) event { return e.raw(`"`).raw(s).raw(`"`) }

func (e event) origin(o sim.Origin) event {
	return e.number(`,"args":{"correlation_id":`, o.Correlation)
}

func (t *timeline) end(e event) { t.file.put(row(e.raw("}}\n"))) }

func (t *timeline) hostLane(kind string, o sim.Origin, s sim.Span) place {
	return t.reserve(trackKey{sim.Host, kind, o.Process, o.Thread}, s, func() string { return fmt.Sprintf(kind, o.Process, o.Thread) })
}

func (t *timeline) gpuLane(a sim.Agent, kind string, n, process int, s sim.Span) place {
	return t.reserve(trackKey{a, kind, n, process}, s, func() string { return fmt.Sprintf(kind, process, n) })
}

func (t *timeline) apiCall(c *sim.APICall) {
	p := t.hostLane("Process %d thread %d", c.Origin, c.Span)
	t.end(t.slice("api", p, c.Span).word(c.Function).origin(c.Origin))
	t.called(c.Correlation, anchor{p, c.Start})
}

func (t *timeline) dispatch(d *sim.Dispatch, k *Kernel) {
	category := "kernel"
	if !d.Timed {
		category = "untimed"
	}
	p := t.gpuLane(d.Agent, "Process %d queue %d", d.Queue, d.Process, d.Span)
	e := append(t.slice(category, p, d.Span), k.json...).origin(d.Origin)
	if d.Estimate.Method != "" {
		e = append(e, `,"estimated":`...).word(string(d.Estimate.Method)).number(`,"bound_ns":`, uint64(d.Estimate.Bound.Nanoseconds()))
	}
	t.end(e.number(`,"dispatch_id":`, d.ID).number(`,"stream":`, uint64(d.Stream)).number(`,"waves":`, d.Counters[sim.Waves]))
	t.caused(d.Correlation, anchor{p, d.Start}, false)
}

func (t *timeline) copy(c *sim.Copy) {
	p := t.gpuLane(max(c.To, c.From), "Process %d stream %d copies", c.Stream, c.Process, c.Span)
	t.end(t.slice("copy", p, c.Span).word(direction(c.From, c.To)).origin(c.Origin).number(`,"bytes":`, uint64(c.Bytes)))
}

func (t *timeline) transfer(x *sim.Transfer) {
	var p place
	if x.Engine == "cpu" {
		p = t.hostLane("Process %d thread %d copies", x.Origin, x.Span)
	} else {
		agent, name := engineOf(x)
		p = t.reserve(trackKey{agent: agent, format: name}, x.Span, func() string { return name })
	}
	t.end(t.slice("transfer", p, x.Span).word(string(x.Path)).origin(x.Origin).number(`,"process":`, uint64(x.Process)).number(`,"bytes":`, uint64(x.Bytes)))
	if x.Engine != "cpu" {
		t.caused(x.Correlation, anchor{p, x.Start}, true)
	}
}

// engineOf returns the GPU whose engine made a transfer, and the engine's name within it.
func engineOf(x *sim.Transfer) (sim.Agent, string) {
	if inner, ok := strings.CutPrefix(x.Engine, "GPU["); ok {
		number, name, _ := strings.Cut(inner, "].")
		if gpu, err := strconv.Atoi(number); err == nil {
			return sim.GPUAgent(gpu), name
		}
	}
	return max(x.From, x.To), x.Engine
}

func (t *timeline) preemption(p *sim.Preemption) {
	leaving := "save"
	if p.Reason == "drain" || p.Reason == "kill" {
		leaving = p.Reason
	}
	for _, phase := range [...]struct {
		name string
		sim.Span
	}{
		{leaving, sim.Span{Start: p.Request, End: p.Saved}},
		{"preempted", sim.Span{Start: p.Saved, End: p.Restore}},
		{"restore", sim.Span{Start: p.Restore, End: p.Resumed}},
	} {
		if phase.End == 0 {
			return
		}
		e := t.slice("preemption", t.gpuLane(p.Agent, "Process %d queue %d preemptions", p.Queue, p.Process, phase.Span), phase.Span).word(phase.name)
		e = append(e.raw(`,"args":{"reason":`), quoteJSON(p.Reason)...)
		t.end(e.number(`,"waves":`, uint64(p.Waves)).number(`,"bytes":`, uint64(p.Bytes)))
	}
}
