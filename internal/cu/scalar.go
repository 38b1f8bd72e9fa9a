package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// scalarWidth is what the scalar cache delivers in a cycle.
const scalarWidth sim.Bytes = 16

// fill is a miss of the scalar or the instruction cache. Its line is allocated at once, and later
// accesses wait for it. Until it is answered, its tag's ready cycle is unknown plus its index.
type fill struct {
	line  [1]shader.Line
	cache *memory.CacheConfig
	tag   *hierarchy.Tag
	ready sim.Cycles
}

// lookUp returns when a line of the scalar or instruction cache is ready. If
// that is not known yet, it adds the line's fill to awaitedFills and returns 0.
func (c *cluster) lookUp(cache *hierarchy.Private, config *memory.CacheConfig, line shader.Line, w *wave, now sim.Cycles) sim.Cycles {
	tag, hit := cache.Touch(line.Addr, int64(max(now-config.Latency, 0)))
	if tag == nil { // it came long ago
		return 0
	}
	if !hit {
		tag.Ready = int64(unknown) + int64(len(c.fills))
		r := &c.post(fillRequest, w, now).Body
		r.first, r.pc = int32(len(c.fills)), w.op.Addr
		line.Addr &^= memory.PAddr(config.Line - 1)
		c.fills = append(c.fills, fill{line: [1]shader.Line{line}, cache: config, tag: tag})
	}
	ready := sim.Cycles(tag.Ready)
	if ready < unknown {
		return ready
	}
	c.awaitedFills = append(c.awaitedFills, int32(ready-unknown))
	return 0
}

// fillsAnswered gives the tags their ready cycles, and forgets the fills.
func (c *cluster) fillsAnswered() {
	for i, f := range c.fills {
		if f.tag.Ready == int64(unknown)+int64(i) { // unless it was evicted meanwhile
			f.tag.Ready = int64(f.ready)
		}
	}
	c.fills = c.fills[:0]
	c.awaitedFills = c.awaitedFills[:0]
}

// filledAt returns when the last of the fills that a request awaits is ready.
func (c *cluster) filledAt(r *request) sim.Cycles {
	var at sim.Cycles
	for _, i := range c.awaitedFills[r.first:r.last] {
		at = max(at, c.fills[i].ready)
	}
	return at
}

// fetch finds when the line of the wave's next instruction is there.
func (c *cluster) fetch(w *wave, now sim.Cycles) {
	addr, space := w.op.Addr, w.Program.Space
	code := w.dispatch.code
	if code == nil || !code.Holds(addr, dwordBytes) {
		// A call into another code object, or a wild jump, whose instruction will fault.
		code = space.Find(addr)
		if code == nil {
			return
		}
	}
	first, fills := len(c.awaitedFills), len(c.fills)
	w.fetched = c.lookUp(&c.codeCache, &c.Code, codeLineAt(code, addr), w, now) + c.Code.Latency
	if last := len(c.awaitedFills); last > first {
		w.fetched = unknown
		r := &c.post(fetchWait, w, now).Body
		r.first, r.last = int32(first), int32(last)
	}
	if missed := len(c.fills) > fills; missed || c.codeAhead.next <= addr && addr < c.codeAhead.end {
		c.prefetchCode(code, w, missed, now)
	}
}

// codeAhead is the lines that the instruction cache has prefetched, and that no wave has reached.
type codeAhead struct{ next, end memory.VAddr }

// prefetchCode keeps the instruction cache ahead of a wave that has missed, or has reached a prefetched line.
// It follows one stream, which ends at a line that the cache already has.
func (c *cluster) prefetchCode(code *vm.Region, w *wave, missed bool, now sim.Cycles) {
	ahead, size := &c.codeAhead, memory.VAddr(c.Code.Line)
	ahead.next = w.op.Addr&^(size-1) + size
	if missed {
		ahead.end = ahead.next
	}
	for ; ahead.end < ahead.next+memory.VAddr(c.CodePrefetch)*size && code.Holds(ahead.end, dwordBytes); ahead.end += size {
		fills := len(c.fills)
		c.lookUp(&c.codeCache, &c.Code, codeLineAt(code, ahead.end), w, now)
		if len(c.fills) == fills {
			return
		}
	}
}

func codeLineAt(code *vm.Region, addr memory.VAddr) shader.Line {
	return shader.Line{Addr: code.Physical(addr), Page: code.Page(uint64(addr - code.Base))}
}

// scalarAccess times a scalar load, store or atomic.
func (c *cluster) scalarAccess(w *wave, now sim.Cycles) {
	a, lineShift := &c.env.Access, c.Scalar.Line.Log2()
	lines := c.linesOf(a, lineShift)
	a.SetPages(lines, lineShift)
	w.inLDS = false
	c.scalarFree = max(now, c.scalarFree) + cyclesFor(sim.Bytes(a.Bytes), scalarWidth)
	start := c.scalarFree
	if a.Kind != shader.Load || a.Scope != memory.ScopeNone { // it bypasses the cache
		m := c.request(scalarRequest, w, now, c.scalarCounter, true)
		m.Lines = lines
		m.Body.start = start
		return
	}

	// The scalar cache is not coherent with vector stores, so it need not see those that are pending.
	a.Perform(&w.Wave)
	first := len(c.awaitedFills)
	for _, line := range lines {
		start = max(start, c.lookUp(&c.scalarCache, &c.Scalar, line, w, now))
	}
	c.releaseLines(len(lines))
	if last := len(c.awaitedFills); last > first {
		r := &c.request(scalarWait, w, now, c.scalarCounter, false).Body
		r.start = start
		r.first, r.last = int32(first), int32(last)
		return
	}
	w.push(c.scalarCounter, now, start+c.Scalar.Latency)
}
