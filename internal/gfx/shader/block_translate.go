package shader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// opParts is what binding found out about an instruction that may be in a block.
type opParts struct {
	valu *valu
	mem  *memInst
	lds  *ldsInst

	// Of a scalar instruction or a branch.
	handler   uintptr
	dst       scalarDst
	src       [2]scalar
	target    *Op
	needsFlag bool // only Op.Run can supply one of its sources
}

// keepParts gives an instruction its parts, unless it must be outside all blocks.
func (b *binder) keepParts() {
	p := b.parts
	p.needsFlag = b.flag != isa.None
	switch b.op.Kind {
	case VALU, Matrix, Waitcnt, Nop, SetPrio, LDS:
	case SALU:
		p.handler = b.scalarHandler(&p)
	case SMEM, VMEM, Flat:
		if p.mem == nil || b.in.Format == isa.DS { // global wave sync repeats itself
			return
		}
		if p.mem.scalar && p.mem.kind == Load && p.mem.scope != memory.ScopeNone {
			b.op.polls = true
			return
		}
	case Branch:
		label, direct := b.in.BranchTarget(uint64(b.op.Addr))
		p.handler = lanes.HandlerOf(b.in.Op.Semantic).Address
		if p.handler == 0 || !direct {
			return
		}
		p.target = b.ops[memory.VAddr(label)]
	default:
		return
	}
	b.op.parts = &p
}

// withoutImmediate names instructions whose definitions have made their immediates ordinary sources.
var withoutImmediate = strings.NewReplacer("s_movk_i32", "s_mov_b32", "s_addk_", "s_add_", "s_mulk_", "s_mul_", "s_cmpk_", "s_cmp_")

func (b *binder) scalarHandler(p *opParts) uintptr {
	handler := lanes.HandlerOf(withoutImmediate.Replace(b.in.Op.Semantic)).Address
	if handler == 0 {
		return 0
	}
	p.dst, p.src[0], p.src[1] = b.salu()
	if b.in.Dst.Present() && p.dst.lo == spare {
		return 0
	}
	return handler
}

// translator makes the steps of a block.
type translator struct {
	*stepStore
	*stepBlock
	temps  *[maxTemps]lanes.Reg
	op     *Op
	filled []splat // that temporaries are known to hold
	kept   ref     // the register that the last vector step left in the host's, or noRef
}

const noRef = ^ref(0)

// blockReach bounds the bytes of code in a block, since a wave that changes mode may start one anywhere.
const blockReach = 2048

func (t *translator) translate() {
	t.op, t.kept = t.first, noRef
	for n := uint32(1); ; n++ {
		op := t.op
		t.countOp(op)
		if op.Kind == Branch {
			t.end(op.parts.handler, n, branchTo, op.Next, op.parts.target)
			return
		}
		t.add()
		t.op = op.Next
		if t.op.parts == nil || t.op.Addr/blockReach != op.Addr/blockReach {
			t.end(handlerOf("end_block"), n, goOn, t.op)
			return
		}
	}
}

// add adds the steps of an instruction that is no branch.
func (t *translator) add() {
	firstNote := len(t.notes)
	if t.op.Run != nil && !t.translateOp() {
		t.emit(stopHandler, runOp)
		t.filled, t.kept = nil, noRef
	}
	if t.op.Kind >= SMEM { // its step may stop
		t.kept = noRef
	}
	for i := firstNote; i < len(t.notes); i++ {
		t.notes[i].after = len(t.steps)
	}
}

var stopHandler = handlerOf("stop")

func handlerOf(name string) uintptr { return lanes.HandlerOf(name).Address }

func (t *translator) countOp(op *Op) {
	t.countAccess(op)
	if i := slices.IndexFunc(t.rows, func(r rowCount) bool { return r.row == op.Row }); i >= 0 {
		t.rows[i].n++
	} else {
		t.rows = append(t.rows, rowCount{op.Row, 1})
	}
}

// emit adds a step, which stays in place until the next is added.
func (t *translator) emit(handler uintptr, action stepAction) (*lanes.Step, *stepNote) {
	t.steps = append(t.steps, lanes.Step{Handler: handler, Note: uint32(len(t.notes))})
	t.notes = append(t.notes, stepNote{action: action, op: t.op, block: t.stepBlock, index: len(t.steps) - 1})
	return &t.steps[len(t.steps)-1], &t.notes[len(t.notes)-1]
}

// end adds the step that counts the block, and one for each way out.
func (t *translator) end(handler uintptr, instructions uint32, action stepAction, exits ...*Op) {
	at := len(t.steps)
	t.emit(handler, action)
	for _, t.op = range exits {
		t.emit(stopHandler, action)
	}
	last := &t.steps[at]
	last.X = instructions
	for i := range exits {
		last.Operands[i] = t.address(at + 1 + i)
		t.notes[int(last.Note)+1+i].link = &last.Operands[i]
	}
}

// translateOp adds an instruction's steps, or nothing and returns false.
func (t *translator) translateOp() bool {
	switch p := t.op.parts; {
	case p == nil, p.needsFlag:
		return false
	case p.valu != nil:
		return !p.valu.relative && t.plan(&p.valu.first)
	case p.lds != nil:
		return t.ldsAccess(p.lds)
	case t.op.Kind == SMEM:
		return t.scalarLoad(p.mem)
	case t.op.Kind == VMEM, t.op.Kind == Flat:
		return t.vectorAccess(p.mem)
	case p.handler != 0:
		s, _ := t.emit(p.handler, runOp)
		s.Operands[0] = uintptr(scalarOffset(p.dst.lo))
		t.setScalar(s, 1, p.src[0])
		t.setScalar(s, 2, p.src[1])
		t.wrote(p.dst)
		if t.op.Cost == CostSlowScalar { // a saveexec, whose handler loads EXEC
			t.kept = noRef
		}
		return true
	}
	return false
}

func scalarOffset(register uint8) uint32 { return 4 * uint32(register&127) }

func (t *translator) setScalar(s *lanes.Step, i int, source scalar) {
	if source.mask != 0 {
		s.Operands[i], s.InWave[i] = uintptr(scalarOffset(source.reg)), -1
		return
	}
	if t.constants[source.value] == nil {
		t.constants[source.value] = new(source.value)
	}
	s.Operands[i] = uintptr(unsafe.Pointer(t.constants[source.value]))
}

// wrote follows a step that writes scalar registers.
func (t *translator) wrote(d scalarDst) {
	t.filled = slices.DeleteFunc(t.filled, func(s splat) bool { return s.reg == d.lo || s.reg == d.hi || s.reg >= Exec })
	if d.lo >= Exec || d.hi >= Exec {
		t.setExec("load_exec")
	}
}

func (t *translator) setExec(handler string) {
	t.emit(handlerOf(handler), runOp)
	t.kept = noRef
}

// scalarLaneMove is a move between a scalar register and one lane of a vector register.
type scalarLaneMove struct {
	handler     string
	vector      int
	lane, value scalar
	dst         scalarDst
}

func (t *translator) moveLane(m *scalarLaneMove) bool {
	if m.dst.hi != spare {
		return false
	}
	s, _ := t.emit(handlerOf(m.handler), runOp)
	s.Operands[0], s.Operands[3] = uintptr(scalarOffset(m.dst.lo)), vectorOffset(m.vector)
	s.X = uint32(t.program.WaveSize - 1)
	t.setScalar(s, 1, m.value)
	t.setScalar(s, 2, m.lane)
	t.kept = noRef
	t.wrote(m.dst)
	return true
}

func (t *translator) plan(p *plan) bool {
	if p.laneMove != nil {
		return t.moveLane(p.laneMove)
	}
	handlers, ok := p.handlers()
	if !ok {
		return false
	}
	for _, fill := range p.splats {
		if !slices.Contains(t.filled, fill) {
			t.filled = append(slices.DeleteFunc(t.filled, func(s splat) bool { return s.temp == fill.temp }), fill)
			s, _ := t.emit(handlerOf("splat"), runOp)
			s.Operands[0], s.Operands[1] = uintptr(unsafe.Pointer(&t.temps[fill.temp])), uintptr(scalarOffset(fill.reg))
			s.X = uint32(fill.shift)
			s.Y = fill.and
			s.Z = fill.xor
		}
	}
	if p.everyLane {
		t.setExec("every_lane")
	}
	out := scalarDst{spare, spare}
	if p.out.exists {
		out = p.out.to
	}
	for i, part := range p.steps {
		if handlers[i].Address == 0 {
			_, n := t.emit(stopHandler, runPart)
			n.part, t.kept = i, noRef
			if p.everyLane { // runPart does the rest
				return true
			}
			continue
		}
		s, n := t.emit(cmp.Or(t.chained(p, &part), handlers[i].Address), finishPart)
		n.part, t.kept = i, noRef
		if handlers[i].KeepsResult {
			t.kept = part.d
		}
		for k, r := range [...]ref{part.d, part.a, part.b, part.c} {
			s.Operands[k] = uintptr(r &^ spaceMask)
			switch r & spaceMask {
			case inWave:
				s.InWave[k] = -1
			case inConstants:
				s.Operands[k] += uintptr(p.constants)
			case inTemps:
				s.Operands[k] += uintptr(unsafe.Pointer(t.temps))
			}
		}
		s.X = scalarOffset(p.in.reg)
		s.Y = scalarOffset(out.lo)
		s.Z = scalarOffset(out.hi)
		s.W = -bit(p.out.invert)
	}
	if p.everyLane {
		t.setExec("load_exec")
	}
	t.wrote(out)
	return true
}

// chained returns the handler that takes a source of a step from the one before, or 0.
func (t *translator) chained(p *plan, s *step) uintptr {
	for i, source := range [...]ref{s.a, s.b, s.c} {
		if source == t.kept && s.routine.src[i].bits > 0 {
			return handlerOf(p.handlerName(s) + "_from_" + "abc"[i:i+1])
		}
	}
	return 0
}

// handlers returns those of a plan's steps, and whether steps can do all else that the plan does.
func (p *plan) handlers() (handlers []lanes.Handler, ok bool) {
	if p.custom != nil || p.dpp != nil || p.out.toExec || len(p.steps) == 0 {
		return nil, false
	}
	for i := range p.steps {
		h := lanes.HandlerOf(p.handlerName(&p.steps[i]))
		last := i == len(p.steps)-1
		if p.steps[i].fast == nil || h.ReadsMask && p.in.mask == 0 || p.out.exists && h.WritesMask != last {
			return nil, false
		}
		handlers = append(handlers, h)
	}
	return handlers, true
}

func (p *plan) handlerName(s *step) string {
	name := s.routine.name
	if name == "v_lshl_add_u64" && s.b&spaceMask == inConstants { // most addresses are made by it
		at := spaces{inConstants: p.constants}
		if shift := at.at(s.b)[0]; shift == 0 {
			name = "add_u64"
		} else if shift <= 4 {
			name = "scale_add_u64"
		}
	}
	return name
}

// mover returns the handler that moves an instruction's data as it is, or 0.
func (m *memInst) mover(addressing string) uintptr {
	if m.kind > Store || m.field != (lanes.Field{}) || m.components != 0 || m.viaLDS || m.addTID || m.transposed.group != 0 ||
		m.enabled == 0 || m.scope != memory.ScopeNone {
		return 0
	}
	return handlerOf(fmt.Sprint(addressing, [...]string{Load: "_load", Store: "_store"}[m.kind], m.size))
}

func vectorOffset(register int) uintptr { return uintptr(register) * uintptr(regBytes) }

func (t *translator) ldsAccess(d *ldsInst) bool {
	handler := d.mover("lds")
	if d.atomic == atomicAdd32 && !d.returns && d.src2 == nil {
		handler = handlerOf("lds_add4")
	}
	if handler == 0 || d.bounded || d.cleared != 0 {
		return false
	}
	data, order := [2]int{d.data, d.data1}, []int{0, 1}[:d.parts]
	if d.kind == Load {
		data = [2]int{d.dst, d.dst + dwordsOf(d.size)}
		// If the second step declines, the whole instruction runs. So the first must spare the address.
		if d.addr < data[1] {
			slices.Reverse(order)
		}
	}
	for _, part := range order {
		s, _ := t.emit(handler, runOp)
		s.Operands[0] = vectorOffset(data[part])
		s.Operands[1] = vectorOffset(d.addr)
		s.X = d.offsets[part]
	}
	return true
}

func (t *translator) vectorAccess(m *memInst) bool {
	handler := m.mover("flat")
	if m.hasBase {
		handler = m.mover("based")
	}
	if handler == 0 || !m.linear || m.hasBase && m.base.mask == 0 {
		return false
	}
	s := t.throughWindow(handler, m)
	s.Operands[0] = vectorOffset(m.data)
	s.Operands[1] = vectorOffset(m.addr)
	s.Operands[2] = uintptr(scalarOffset(m.base.reg))
	s.Y = 1 << m.pendingRange()
	if m.kind == Load {
		s.Operands[0] = vectorOffset(m.dst)
	}
	return true
}

func (t *translator) scalarLoad(m *memInst) bool {
	handler := m.mover("scalar")
	masksOffset := m.has.Memory.AlignsScalarParts && m.soffset.mask != 0 // a step adds the whole register
	if handler == 0 || !m.linear || masksOffset || m.dst+m.results > Exec {
		return false
	}
	s := t.throughWindow(handler, m)
	s.Operands[0] = uintptr(scalarOffset(uint8(m.dst)))
	t.setScalar(s, 1, m.base)
	t.setScalar(s, 2, m.soffset)
	t.filled = nil
	return true
}

func (t *translator) throughWindow(handler uintptr, m *memInst) *lanes.Step {
	s, n := t.emit(handler, runOp)
	n.window = &window{inst: m}
	s.Operands[3], s.X = uintptr(unsafe.Pointer(&n.window.Window)), uint32(m.offset)
	return s
}
