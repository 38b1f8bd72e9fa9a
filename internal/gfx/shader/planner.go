package shader

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// planner makes a plan. It is the one place where modifiers, SDWA and denormal modes are applied.
type planner struct {
	*binder
	in   isa.Inst // a copy, which a lowering may rearrange
	plan plan

	waveMode  uint32
	temps     int
	writes    []write
	cancelled bool // a destination is out of range
}

// write is a result on its way to the wave's registers.
type write struct {
	to, from  ref
	registers int
}

func (b *binder) makePlan(lower lowering, mode, index uint32) plan {
	p := planner{binder: b, in: *b.in, waveMode: mode, temps: splatTemps, plan: plan{index: index}}
	if b.has().Registers.IndexingMode && p.mode(modeIndexing) != 0 {
		p.indexRegisters(index)
	}
	lower(&p)
	if b.constants.overflowed() {
		b.constants = newConstantPool()
		return b.makePlan(lower, mode, index)
	}
	for _, w := range p.writes {
		p.commit(w)
	}
	p.plan.constants, p.plan.mode = unsafe.Pointer(b.constants.pairs), mode&p.plan.modeMask
	if p.cancelled {
		return plan{modeMask: p.plan.modeMask, mode: p.plan.mode, index: index}
	}
	return p.plan
}

// mode returns some bits of the mode, and so ties the plan to them.
func (p *planner) mode(mask uint32) uint32 {
	p.plan.modeMask |= mask
	return p.waveMode & mask
}

// indexRegisters adds M0[7:0] to the operands that M0[15:12] selects.
func (p *planner) indexRegisters(m0 uint32) {
	operands := [...]*isa.Operand{&p.in.Src[0], &p.in.Src[1], &p.in.Src[2], &p.in.Dst}
	if p.in.Op.Format == isa.VOP2 && strings.Contains(p.in.Op.Semantic, "mac_") {
		m0 = m0&^(1<<14) | m0>>15&1<<14 // the accumulator is the destination
	}
	for i, o := range operands {
		if m0>>(12+i)&1 != 0 {
			offsetRegister(o, m0&0xff)
		}
	}
}

func offsetRegister(o *isa.Operand, by uint32) {
	if o.IsVector() {
		o.Reg = (o.Reg + isa.Reg(by)) & 0x3ff
	}
}

func (p *planner) temp(registers int) ref {
	r := inTemps.plus(p.temps)
	p.temps += registers
	if p.temps > maxTemps {
		panic("shader: " + p.in.Op.Name + " needs too many temporaries")
	}
	return r
}

func (p *planner) constant(v uint64) ref { return p.constants.value(v) }

// emit adds a step with a fresh result, and no regard to denormal modes.
func (p *planner) emit(r *routine, sources ...ref) ref {
	d := inWave
	if r.dst.bits > 0 {
		d = p.temp(r.dst.registers())
	}
	p.emitTo(d, r, sources...)
	return d
}

func (p *planner) emitTo(d ref, r *routine, sources ...ref) {
	var src [3]ref
	copy(src[:], sources)
	s := step{r.fast, r, d, src[0], src[1], src[2]}
	if r.each != nil && (!lanes.AVX2 || r.dst.isFloat() && p.mode(r.dst.roundingFields()) != 0) {
		s.fast = nil
	}
	p.plan.steps = append(p.plan.steps, s)
}

// apply adds a step, and flushes its sources and its result if the mode says so.
func (p *planner) apply(r *routine, sources ...ref) ref {
	if r.denormal {
		return p.emit(r, sources...)
	}
	sources = slices.Clone(sources)
	for i, source := range sources {
		sources[i] = p.flush(source, r.src[i], modeDenormalIn)
	}
	return p.flush(p.emit(r, sources...), r.dst, modeDenormalOut)
}

func (p *planner) flush(r ref, n number, keep uint32) ref {
	switch {
	case !n.isFloat() || p.mode(n.modeField(keep)) != 0:
		return r
	case r&spaceMask == inConstants:
		return p.constant(n.Flush(p.constants.firstLane(r)))
	}
	return p.emit(pick(n, flushF16, flushF32, flushF64), r)
}

// source returns one of the instruction's sources, with all its modifiers.
func (p *planner) source(i int, n number) ref {
	o := p.in.Src[i]
	if n.bits == 16 && p.in.OpSel>>i&1 != 0 {
		o.Sel = isa.Word1
	}
	return p.operand(i, o, n)
}

// operand reads o in place of the i-th source.
func (p *planner) operand(i int, o isa.Operand, n number) ref {
	if i == 0 && (p.in.Ext == isa.DPP16 || p.in.Ext == isa.DPP8) {
		return p.modify(p.permuted(p.register(o, n.registers()), n.registers()), o, n)
	}
	return p.read(o, n)
}

func (p *planner) register(o isa.Operand, registers int) ref {
	o.Count = max(o.Count, uint8(registers))
	return inWave.plus(p.vector(o))
}

func (p *planner) read(o isa.Operand, n number) ref {
	if o.IsVector() {
		return p.modify(p.register(o, n.registers()), o, n)
	}
	s := p.scalar(o)
	if o.Sext {
		return p.modify(p.spread(s, 0, n), o, n)
	}
	offset, width := selected(o.Sel)
	keep, flip := signModifiers(o, n)
	if o.Sel != isa.Dword {
		keep &= 1<<width - 1
	}
	return p.spread(scalar{reg: s.reg, mask: s.mask >> offset & keep, value: s.value>>offset&keep ^ flip}, offset, n)
}

// spread puts a scalar in every lane. Here its value is xored in, not ored.
func (p *planner) spread(s scalar, shift uint8, n number) ref {
	if s.mask == 0 {
		return p.constant(s.value)
	}
	taken := func(temp int) bool {
		return temp == splatTemps || slices.ContainsFunc(p.plan.splats, func(s splat) bool { return int(s.temp) == temp })
	}
	first := splat{s.reg, shift, uint16(s.reg % splatTemps), uint32(s.mask), uint32(s.value)}
	if n.bits < 64 && slices.Contains(p.plan.splats, first) {
		return inTemps.plus(int(first.temp))
	}
	for taken(int(first.temp)) || taken(int(first.temp)+n.registers()-1) {
		first.temp = (first.temp + 1) % splatTemps
	}
	p.plan.splats = append(p.plan.splats, first)
	if n.bits == 64 {
		p.plan.splats = append(p.plan.splats, splat{s.reg + 1, 0, first.temp + 1, uint32(s.mask >> 32), uint32(s.value >> 32)})
	}
	return inTemps.plus(int(first.temp))
}

func selected(s isa.Select) (offset, width uint8) {
	switch s {
	case isa.Dword:
		return 0, 32
	case isa.Word0, isa.Word1:
		return 16 * uint8(s-isa.Word0), 16
	}
	return 8 * uint8(s-isa.Byte0), 8
}

// signModifiers turns abs and neg into masks to and and then xor with.
func signModifiers(o isa.Operand, n number) (keep, flip uint64) {
	sign := uint64(1) << (n.bits - 1)
	if o.Type == isa.PackedF16 || o.Type == isa.PackedBF16 {
		sign = 1 << 15
	}
	return ^(sign * uint64(bit(o.Abs))), sign*uint64(bit(o.Neg)) | uint64(bit(o.NegHi))<<31
}

func (p *planner) modify(r ref, o isa.Operand, n number) ref {
	switch offset, width := selected(o.Sel); {
	case offset == 0 && int(width) >= min(n.bits, 32):
	case o.Sext:
		r = p.emit(bfeI32, r, p.constant(uint64(offset)), p.constant(uint64(width)))
	case offset+width == 32:
		r = p.emit(lshrrev32, p.constant(uint64(offset)), r)
	default:
		r = p.emit(bfeU32, r, p.constant(uint64(offset)), p.constant(uint64(width)))
	}
	switch keep, flip := signModifiers(o, n); {
	case keep == ^uint64(0) && flip == 0:
		return r
	case n.bits == 64:
		return p.emit(andXorHigh, r, p.constant(keep>>32), p.constant(flip>>32))
	default:
		return p.emit(andXor, r, p.constant(keep), p.constant(flip))
	}
}

// result sends the instruction's value, and its mask if it has one, through the output modifiers.
func (p *planner) result(r ref, n number) {
	if p.in.SDst.Present() {
		p.plan.out.to, p.plan.out.exists = p.scalarDst(p.in.SDst), true
	}
	if n.bits == 0 {
		return
	}
	r = p.clamp(p.scale(r, n), n)
	sel, unused := p.in.Dst.Sel, p.in.DstUnused
	if n.bits == 16 && p.in.Ext != isa.SDWA {
		if p.in.OpSel&8 != 0 {
			sel, unused = isa.Word1, isa.UnusedPreserve
		} else if p.keepsHighHalf() {
			sel, unused = isa.Word0, isa.UnusedPreserve
		}
	}
	p.write(p.in.Dst, p.insert(r, sel, unused), n.registers())
}

// keepsHighHalf reports whether a 16-bit result spares the rest of its register.
func (p *planner) keepsHighHalf() bool {
	op, alu := p.in.Op, p.has().ALU
	return alu.KeepsHighHalf || alu.VOP3KeepsHighHalf && op.Format == isa.VOP3 && !strings.Contains(op.Semantic, "legacy")
}

// scale applies omod. Unless the target's mode is fixed, hardware ignores it in IEEE mode and when it keeps denormal results.
func (p *planner) scale(r ref, n number) ref {
	fixed := p.has().ALU.FixedMode
	if !n.isFloat() || p.in.OMod == isa.OModNone || !fixed && p.mode(modeIEEE|n.modeField(modeDenormalOut)) != 0 {
		return r
	}
	r = p.apply(pick(n, mulF16, mulF32, mulF64), r, p.constant(n.outputFactor(p.in.OMod)))
	if fixed {
		r = p.emit(pick(n, flushF16, flushF32, flushF64), r)
	}
	return p.emit(pick(n, addF16, addF32, addF64), r, p.constant(0)) // -0 becomes +0
}

func (n number) outputFactor(omod isa.OMod) uint64 {
	return n.Round([...]float64{isa.OModMul2: 2, isa.OModMul4: 4, isa.OModDiv2: 0.5}[omod], ieee.Nearest)
}

func (p *planner) clamp(r ref, n number) ref {
	if !n.isFloat() || !p.in.Clamp {
		return r
	}
	return p.emit(pick(n, clampF16, clampF32, clampF64), r)
}

// insert moves a result to the selected part of the destination, and fills the rest.
func (p *planner) insert(r ref, sel isa.Select, unused isa.Unused) ref {
	if sel == isa.Dword {
		return r
	}
	offset, width := selected(sel)
	mask, rest := uint64(1<<width-1)<<offset, p.constant(0)
	switch unused {
	case isa.UnusedSext:
		r, mask = p.emit(bfeI32, r, p.constant(0), p.constant(uint64(width))), ^uint64(0)
	case isa.UnusedPreserve:
		rest = p.register(p.in.Dst, 1)
	}
	if sel == isa.Word1 {
		return p.emit(packHalves, rest, r)
	}
	if offset > 0 {
		r = p.emit(lshlrev32, p.constant(uint64(offset)), r)
	}
	return p.emit(bfi, p.constant(mask), r, rest)
}

// destination returns a register that the instruction writes, or cancels the instruction.
func (p *planner) destination(o isa.Operand, registers int) ref {
	o.Count = max(o.Count, uint8(registers))
	index, ok := p.vectorDst(o)
	p.cancelled = p.cancelled || !ok
	return inWave.plus(index)
}

// write stores a temporary, after the whole instruction has read its sources.
func (p *planner) write(to isa.Operand, from ref, registers int) {
	p.writes = append(p.writes, write{p.destination(to, registers), from, registers})
}

// commit has the step that made a value write it in place, unless a later step would notice.
func (p *planner) commit(w write) {
	for i := len(p.plan.steps) - 1; i >= 0; i-- {
		s := &p.plan.steps[i]
		if s.d == w.from && s.routine.each != nil && s.routine.dst.registers() == w.registers {
			s.d = w.to
			return
		}
		if s.reads(w.to, w.registers) || s.reads(w.from, w.registers) {
			break
		}
	}
	p.emitTo(w.to, moveOf(w.registers), w.from)
}

func moveOf(registers int) *routine {
	if registers == 2 {
		return mov64
	}
	return mov32
}

func (s *step) reads(r ref, registers int) bool {
	for i, source := range [...]ref{s.a, s.b, s.c} {
		n := s.routine.src[i].registers()
		if n > 0 && source&spaceMask == r&spaceMask && source < r.plus(registers) && r < source.plus(n) {
			return true
		}
	}
	return false
}
