package shader

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// ref names a vector register: a byte offset, with its space in the low bits.
type ref uint32

// The spaces.
const (
	inWave ref = iota
	inConstants
	inTemps

	spaceMask ref = 3
	regBytes      = ref(unsafe.Sizeof(lanes.Reg{}))
)

const (
	// maxTemps is enough for the largest plan, a conversion of 32 items.
	maxTemps = 320
	// splatTemps are the first temporaries, which only splats write, chosen by the SGPR's number.
	// Most hold a kernel argument, the same for all waves, and so are seldom filled again.
	splatTemps = 32
)

func (r ref) plus(registers int) ref { return r + ref(registers)*regBytes }

// spaces holds where each space begins. Planning has checked every ref against its space's size.
type spaces [spaceMask + 1]unsafe.Pointer

func (s *spaces) at(r ref) *lanes.Reg { return (*lanes.Reg)(unsafe.Add(s[r&spaceMask], r&^spaceMask)) }

// step is one call of a routine.
type step struct {
	fast       lanes.Func // nil if the plain definition must do it all
	routine    *routine
	d, a, b, c ref
}

// splat puts part of a scalar register, with its sign modifiers, in every lane of a temporary.
type splat struct {
	reg, shift uint8
	temp       uint16
	and, xor   uint32
}

// stale returns the temporary and its value, and whether it must be filled.
func (s splat) stale(w *Wave, temps *[maxTemps]lanes.Reg) (*lanes.Reg, uint32, bool) {
	d, v := &temps[s.temp%splatTemps], w.S[s.reg&127]>>(s.shift&31)&s.and^s.xor
	return d, v, d[0] != v
}

func (e *Env) temporaries() *[maxTemps]lanes.Reg {
	if e.temps == nil {
		e.temps = new([maxTemps]lanes.Reg)
	}
	return e.temps
}

// maskResult says where the mask that a plan computes goes.
type maskResult struct {
	to                     scalarDst
	exists, invert, toExec bool
}

func (m maskResult) set(w *Wave, result, exec lanes.Mask) {
	if m.invert {
		result = ^result
	}
	m.to.set(w, uint64(result&exec))
}

// plan is a vector instruction reduced to steps. An ordinary instruction is one step; each of its
// modifiers, and each denormal flush, is another. What a plan does depends on the wave's mode, and
// for indexed registers on M0, so an instruction may have several.
type plan struct {
	modeMask, mode uint32 // the bits of Wave.Mode that it was made for
	steps          []step
	splats         []splat
	constants      unsafe.Pointer
	in             scalar
	out            maskResult
	everyLane      bool // ignores EXEC
	dpp            *dpp
	custom         func(w *Wave)   // replaces all the rest
	laneMove       *scalarLaneMove // what custom does, if a step can do it too

	index uint32 // the bits of M0 that it was made for
	next  *plan
}

func (p *plan) suits(w *Wave) bool { return w.Mode&p.modeMask == p.mode }

func (p *plan) run(w *Wave) {
	if p.custom != nil {
		p.custom(w)
		return
	}
	at, temps := p.spaces(w), w.Env.temporaries()
	exec, in := w.Exec(), lanes.Mask(p.in.get64(w))
	if p.everyLane {
		exec = w.Program.allLanes
	}
	if p.dpp != nil {
		exec = p.dpp.run(&at, exec, w.Program.allLanes)
	}
	for _, s := range p.splats {
		if d, v, stale := s.stale(w, temps); stale {
			lanes.Broadcast(d, v)
		}
	}
	result := runSteps(p.steps, w, &at, exec, in)
	if p.out.exists {
		p.out.set(w, result, exec)
	}
	if p.out.toExec {
		maskResult{to: scalarDst{Exec, Exec + 1}, invert: p.out.invert}.set(w, result, exec)
	}
}

func (p *plan) spaces(w *Wave) spaces {
	return spaces{unsafe.Pointer(unsafe.SliceData(w.V)), p.constants, unsafe.Pointer(w.Env.temporaries())}
}

// runSteps returns the mask that the steps compute.
func runSteps(steps []step, w *Wave, at *spaces, exec, in lanes.Mask) (result lanes.Mask) {
	for i := range steps {
		s := &steps[i]
		out, left := lanes.Mask(0), exec
		if s.fast != nil {
			out, left = s.fast(at.at(s.d), at.at(s.a), at.at(s.b), at.at(s.c), exec, in)
		}
		if left != 0 {
			out = out&^left | s.finish(w, at, left, in)
		}
		result |= out
	}
	return result
}

// finish does some lanes by the plain definition.
func (s *step) finish(w *Wave, at *spaces, exec, in lanes.Mask) lanes.Mask {
	x := &w.Env.lane
	x.mode = w.Mode
	return s.routine.finish(x, at.at(s.d), at.at(s.a), at.at(s.b), at.at(s.c), exec, in)
}

// lowering plans a vector instruction.
type lowering func(p *planner)

// valu is a vector instruction, and the plans that it has needed.
type valu struct {
	first    plan // for the kernel's own mode, without indexing
	others   atomic.Pointer[plan]
	in       *isa.Inst
	lower    lowering
	relative bool // M0 offsets its registers in every mode
}

// vectorOp binds a vector ALU instruction.
func (b *binder) vectorOp(lower lowering, relative bool) {
	v := &valu{in: b.in, lower: lower, relative: relative}
	v.first = b.makePlan(lower, b.Mode&^modeIndexing, 0)
	b.parts.valu = v
	p := &v.first
	oneStep := len(p.steps) == 1 && p.steps[0].fast != nil && p.dpp == nil && !p.everyLane && !p.out.toExec
	switch {
	case relative:
		b.op.Run = func(w *Wave, _ *Op) { v.planFor(w).run(w) }
	case oneStep && len(p.splats) == 0 && !p.out.exists && !p.steps[0].routine.maskIn:
		b.op.Run = v.direct()
	case oneStep && len(p.splats) <= 2:
		b.op.Run = v.withScalars()
	default:
		b.op.Run = func(w *Wave, _ *Op) {
			p := &v.first
			if !p.suits(w) {
				p = v.planFor(w)
			}
			p.run(w)
		}
	}
}

// direct runs the commonest plan, one step on registers and constants, from a single cache line.
//
//go:noinline
func (v *valu) direct() func(*Wave, *Op) {
	s := &v.first.steps[0]
	modeMask := v.first.modeMask
	mode := v.first.mode
	constants := v.first.constants
	fast := s.fast
	d := s.d
	a := s.a
	b := s.b
	c := s.c
	return func(w *Wave, _ *Op) {
		if w.Mode&modeMask != mode {
			v.planFor(w).run(w)
			return
		}
		at := spaces{unsafe.Pointer(unsafe.SliceData(w.V)), constants}
		if _, left := fast(at.at(d), at.at(a), at.at(b), at.at(c), w.Exec(), 0); left != 0 {
			v.first.steps[0].finish(w, &at, left, 0)
		}
	}
}

// withScalars is direct for a step that also has SGPR sources or lane masks.
//
//go:noinline
func (v *valu) withScalars() func(*Wave, *Op) {
	p := &v.first
	s := p.steps[0]
	modeMask := p.modeMask
	mode := p.mode
	constants := p.constants
	maskIn := p.in
	maskOut := p.out
	padded, splats := append(slices.Clone(p.splats), splat{}, splat{}), uint8(len(p.splats))
	fast := s.fast
	d := s.d
	a := s.a
	b := s.b
	c := s.c
	first := padded[0]
	second := padded[1]
	return func(w *Wave, _ *Op) {
		if w.Mode&modeMask != mode {
			v.planFor(w).run(w)
			return
		}
		temps := w.Env.temporaries()
		if splats > 0 {
			if d, v, stale := first.stale(w, temps); stale {
				lanes.Broadcast(d, v)
			}
			if d, v, stale := second.stale(w, temps); splats > 1 && stale {
				lanes.Broadcast(d, v)
			}
		}
		at := spaces{unsafe.Pointer(unsafe.SliceData(w.V)), constants, unsafe.Pointer(temps)}
		exec, in := w.Exec(), lanes.Mask(maskIn.get64(w))
		out, left := fast(at.at(d), at.at(a), at.at(b), at.at(c), exec, in)
		if left != 0 {
			out = out&^left | v.first.steps[0].finish(w, &at, left, in)
		}
		if maskOut.exists {
			maskOut.set(w, out, exec)
		}
	}
}

// planFor finds or makes the plan for a wave's present mode and M0.
func (v *valu) planFor(w *Wave) *plan {
	var index uint32
	if v.relative {
		index = w.S[M0] & 0x03ff_03ff
	} else if w.Mode&modeIndexing != 0 {
		index = w.S[M0] & 0xf0ff
	}
	for p := v.others.Load(); p != nil; p = p.next {
		if p.index == index && p.suits(w) {
			return p
		}
	}
	w.Program.mu.Lock()
	defer w.Program.mu.Unlock()
	b := binder{Program: w.Program, in: v.in}
	p := b.makePlan(v.lower, w.Mode, index)
	p.next = v.others.Load()
	v.others.Store(&p)
	return &p
}

// constantPool holds constants in every lane, ready for routines. A plan draws on a single pool.
type constantPool struct {
	pairs  *[poolSize][2]lanes.Reg
	used   int
	values map[uint64]ref
	tables map[[2]lanes.Reg]ref
}

const poolSize = 64

func newConstantPool() *constantPool {
	return &constantPool{pairs: new([poolSize][2]lanes.Reg), values: map[uint64]ref{}, tables: map[[2]lanes.Reg]ref{}}
}

// overflowed reports that some ref which the pool handed out is void.
func (c *constantPool) overflowed() bool { return c.used > poolSize }

func (c *constantPool) add(pair *[2]lanes.Reg) ref {
	c.used++
	if c.overflowed() {
		return inConstants
	}
	c.pairs[c.used-1] = *pair
	return inConstants.plus(2 * (c.used - 1))
}

func (c *constantPool) value(v uint64) ref {
	if c.values[v] == 0 {
		var pair [2]lanes.Reg
		lanes.Broadcast(&pair[0], uint32(v))
		lanes.Broadcast(&pair[1], uint32(v>>32))
		c.values[v] = c.add(&pair)
	}
	return c.values[v]
}

func (c *constantPool) table(pair *[2]lanes.Reg) ref {
	if c.tables[*pair] == 0 {
		c.tables[*pair] = c.add(pair)
	}
	return c.tables[*pair]
}

// firstLane returns what a constant holds in lane 0.
func (c *constantPool) firstLane(r ref) uint64 {
	pair := &c.pairs[r/regBytes/2]
	return join(pair[0][0], pair[1][0])
}
