package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// scalarWidth is what the scalar cache delivers in a cycle.
const scalarWidth sim.Bytes = 16

// fill is a miss of the scalar or the instruction cache in this window. Until
// the shared step times it, its tag's ready cycle is unknown plus its index.
type fill struct {
	line  [1]shader.Line
	cache *memory.CacheConfig
	tag   *memory.Tag
	ready sim.Cycles
}

// lookUp returns when a line of the scalar or instruction cache is ready. If
// that is not known yet, it adds the line's fill to g.waits and returns 0.
func (g *group) lookUp(c *memory.Cache, config *memory.CacheConfig, line shader.Line, w *wave, now sim.Cycles) sim.Cycles {
	tag, hit := c.Touch(line.Addr)
	if !hit {
		tag.Ready = int64(unknown) + int64(len(g.fills))
		g.post(fillRequest, w, now).first = int32(len(g.fills))
		line.Addr &^= memory.PAddr(config.Line - 1)
		g.fills = append(g.fills, fill{line: [1]shader.Line{line}, cache: config, tag: tag})
	}
	ready := sim.Cycles(tag.Ready)
	if ready < unknown {
		return ready
	}
	g.waits = append(g.waits, int32(ready-unknown))
	return 0
}

// fetch finds when the line of the wave's next instruction is there.
func (g *group) fetch(w *wave, now sim.Cycles) {
	first := len(g.waits)
	code := w.dispatch.code
	if code == nil || !code.Holds(w.op.Addr, 4) {
		// A call into another code object, or a wild jump, whose instruction will fault.
		if code = w.Program.Space.Find(w.op.Addr); code == nil {
			return
		}
	}
	line := shader.Line{Addr: code.Physical(w.op.Addr), Page: code.Page(uint64(w.op.Addr - code.Base))}
	w.fetched = g.lookUp(&g.code, &g.Code, line, w, now) + g.Code.Latency
	if len(g.waits) > first {
		w.fetched = unknown
		m := g.post(fetchWait, w, now)
		m.first, m.last = int32(first), int32(len(g.waits))
	}
}

// scalarAccess times a scalar load, store or atomic.
func (g *group) scalarAccess(w *wave, now sim.Cycles) {
	a, first := &g.env.Access, len(g.lines)
	g.lines = a.Lines(g.lines, g.Scalar.Line.Log2())
	a.SetPages(g.lines[first:], g.Scalar.Line.Log2())
	w.inLDS = false
	g.scalarFree = max(now, g.scalarFree) + cyclesFor(sim.Bytes(a.Bytes), scalarWidth)
	start := g.scalarFree
	if a.Kind != shader.Load || a.Scope != memory.ScopeNone {
		m := g.request(scalarRequest, w, now, shader.LGKMCnt, true)
		m.start, m.lines = start, g.lines[first:]
		return
	}

	// The scalar cache is not coherent with vector stores, so it need not see those that are pending.
	a.Perform(&w.Wave)
	waits := len(g.waits)
	for _, line := range g.lines[first:] {
		start = max(start, g.lookUp(&g.scalar, &g.Scalar, line, w, now))
	}
	g.lines = g.lines[:first]
	if len(g.waits) > waits {
		m := g.request(scalarWait, w, now, shader.LGKMCnt, false)
		m.start, m.first, m.last = start, int32(waits), int32(len(g.waits))
		return
	}
	w.push(shader.LGKMCnt, now, start+g.Scalar.Latency)
}
