package check

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// Imagine a second run in which everything that was never written holds other bits. A register's delta is
// the bits in which the two runs differ. An instruction with a delta in its sources runs on both values,
// so masks, selects and products with zero drop a delta exactly when they should. A finding means that
// an address, a branch or a stored result really differs between the runs.

// effect is the most that has been done to an uninitialised value.
type effect uint8

const (
	moved effect = iota
	rearranged
	computed
)

func effectOf(in *inst) effect {
	switch {
	case in.named("mov", "accvgpr", "cndmask", "cselect", "lane", "swap"):
		return moved
	case in.named("_and", "_or", "lshl_b", "lshr_b", "rev_b", "perm", "pack", "bfi", "bfe", "align", "bitop"):
		return rearranged
	}
	return computed
}

// origin is where an uninitialised value came from: a load, or else a register that nothing has written.
type origin struct {
	load     *inst
	shadow   shadow
	offset   uint64
	register register
}

// taint describes a register that has a delta.
type taint struct {
	lanes  lanes.Mask // that differ; for a scalar register, the delta itself
	deltas *lanes.Reg // valid if exact
	exact  bool       // or else the lanes have the deltas of a register that was never written
	effect effect
	origin *origin // nil in the register that was never written
}

// undefined is a wave's deltas.
type undefined struct {
	dirty     registerSet
	described registerSet // the others of dirty have never been written
	taints    []taint
}

const allLanes = ^lanes.Mask(0)

// poison returns the delta of an unwritten dword. It changes every byte, and makes a large float of a zero of any width.
func poison(seed uint64) uint32 {
	const random, fixed = 0x8e8e8e8e, 0x41014101
	return uint32(seed*0x9e3779b97f4a7c15>>32)&random | fixed
}

var unwritten = func() (r lanes.Reg) {
	for l := range r {
		r[l] = poison(uint64(l))
	}
	return r
}()

// begin leaves unwritten all but the first few registers of each kind.
func (u *undefined) begin(setVGPRs, setSGPRs, sgprs int) {
	const vectorWords = vectorRegisters / 64
	u.described = registerSet{}
	for i := range vectorWords {
		u.dirty[i] = ^uint64(0)
	}
	u.dirty[0] <<= setVGPRs
	u.dirty[vectorWords] = ^uint64(0) << setSGPRs
	u.dirty[vectorWords+1] = 1<<(sgprs-64) - 1
	u.dirty.add(vcc)
	u.dirty.add(vcc + 1)
	u.dirty.remove(scc)
}

// of returns the taint of a register, which must be dirty or about to be.
func (u *undefined) of(r register) *taint {
	slot := int(r) + registerCount - int(firstScalar) // scalars come first, since a kernel has few VGPRs
	if !r.isVector() {
		slot = int(r - firstScalar)
	}
	if slot >= len(u.taints) {
		u.taints = append(u.taints, make([]taint, slot+1-len(u.taints))...)
	}
	t := &u.taints[slot]
	if !u.described.has(r) {
		u.described.add(r)
		*t = taint{lanes: allLanes, deltas: t.deltas}
	}
	return t
}

// differs reports whether a register has a delta, in some of the lanes if it has lanes.
func (u *undefined) differs(r register, in lanes.Mask) bool {
	return u.dirty.has(r) && (!r.isVector() || u.of(r).lanes&in != 0)
}

func (u *undefined) firstDiffering(list registers, in lanes.Mask) (register, bool) {
	for _, r := range list {
		if u.differs(r, in) {
			return r, true
		}
	}
	return 0, false
}

// define notes a write of a register. Lanes that the wave was launched without do not count.
func (u *undefined) define(r register, written, launched lanes.Mask) {
	if !u.dirty.has(r) {
		return
	}
	if r.isVector() && launched&^written != 0 {
		t := u.of(r)
		if t.lanes &= launched &^ written; t.lanes != 0 {
			return
		}
	}
	u.dirty.remove(r)
}

// passOver notes all of a segment's writes at once, unless it uses a register that differs.
func (u *undefined) passOver(s *segment, exec, launched lanes.Mask) bool {
	if s.irregular && (exec != launched || slices.ContainsFunc(s.insts, func(in *inst) bool { return in.indexed })) {
		return false
	}
	for _, word := range s.inputs {
		for dirty := u.dirty[word.index] & word.bits; dirty != 0; dirty &= dirty - 1 {
			if u.differs(register(64*word.index+bits.TrailingZeros64(dirty)), exec) {
				return false
			}
		}
	}
	for _, word := range s.outputs {
		if exec == launched || word.index >= vectorRegisters/64 {
			u.dirty[word.index] &^= word.bits
			continue
		}
		for dirty := u.dirty[word.index] & word.bits; dirty != 0; dirty &= dirty - 1 {
			u.define(register(64*word.index+bits.TrailingZeros64(dirty)), exec, launched)
		}
	}
	return true
}

// delta returns that of one lane, or of a scalar register.
func (u *undefined) delta(r register, lane int) uint32 {
	if !u.dirty.has(r) {
		return 0
	}
	switch t := u.of(r); {
	case !r.isVector():
		return uint32(t.lanes)
	case t.lanes>>lane&1 == 0:
		return 0
	case t.exact:
		return t.deltas[lane]
	}
	return unwritten[lane]
}

// edit returns a register's taint, ready to take exact deltas.
func (u *undefined) edit(r register) *taint {
	t := u.of(r)
	if !u.dirty.has(r) {
		u.dirty.add(r)
		t.lanes = 0
	}
	if r.isVector() && t.deltas == nil {
		t.deltas = new(lanes.Reg)
	}
	if r.isVector() && !t.exact {
		*t.deltas, t.exact = unwritten, true
	}
	return t
}

// add gives a loaded register a delta in one lane.
func (u *undefined) add(r register, lane int, delta uint32, from *origin, done effect) {
	t := u.edit(r)
	t.origin, t.effect = from, done
	switch {
	case !r.isVector():
		t.lanes |= lanes.Mask(delta)
	case t.lanes>>lane&1 == 0:
		t.lanes |= 1 << lane
		t.deltas[lane] = delta
	default:
		t.deltas[lane] |= delta
	}
}

func (u *undefined) setLanes(list registers, mask lanes.Mask, from *origin) {
	for _, r := range list {
		for m := mask; m != 0; m &= m - 1 {
			u.add(r, lowestLane(m), unwritten[lowestLane(m)], from, moved)
		}
	}
}

func (u *undefined) originOf(r register) *origin {
	if from := u.of(r).origin; from != nil {
		return from
	}
	return &origin{register: r}
}

// followValues takes the deltas through one instruction, before it runs.
func (c *Checker) followValues(w *wave, hardware *shader.Wave, in *inst) {
	u, exec := &w.undefined, hardware.Exec()
	if in.indexed || hardware.Indexing() {
		in = in.withIndex(hardware)
	}
	source, differs := u.firstDiffering(in.triggers, exec)
	switch kind := in.op.Kind; {
	case !differs:
	case kind <= shader.SALU && in.op.Run != nil:
		c.evaluate(w, hardware, in, source)
		return
	case kind == shader.Branch:
		c.checkBranch(w, hardware, in, source)
	case in.isMemory() && !in.named("permute", "swizzle"):
		switch r, differs := u.firstDiffering(in.address, exec); {
		case !differs || exec == 0:
		case kind == shader.LDS:
			c.doubtOrReport(w, doubt{exec & u.of(r).lanes, in, u.originOf(r), "an address"}, exec)
		default:
			c.reportUse(w, in, r, exec, "an address")
			u.dirty.remove(r)
		}
	}
	if in.everyLane {
		exec = allLanes
	}
	for _, r := range in.writes {
		u.define(r, exec, w.launched)
	}
}

// withIndex returns the instruction with the registers that M0 makes it use. It follows no value through them.
func (in *inst) withIndex(hardware *shader.Wave) *inst {
	const modeIndex, relativeIndex, dstEnable = 0xff, 0x3ff, 1 << 15
	index, shifted := hardware.S[shader.M0], *in
	switch {
	case in.named("movreld", "movrelsd_b", "swaprel"):
		shifted.Dst.Reg += isa.Reg(index & relativeIndex)
	case in.named("movrelsd_2"):
		shifted.Dst.Reg += isa.Reg(index >> 16 & relativeIndex)
	case hardware.Indexing() && in.isVALU() && in.Dst.IsVector() && index&dstEnable != 0:
		shifted.Dst.Reg += isa.Reg(index & modeIndex)
	}
	shifted.listOperands()
	shifted.triggers = nil
	if in.op.Kind == shader.SALU {
		shifted.writes = append(shifted.writes, scc)
	}
	return &shifted
}

// runTwins runs an instruction on copies of its registers: first as they are, and then with their deltas.
func (c *Checker) runTwins(w *wave, hardware *shader.Wave, in *inst) (first, second *shader.Wave) {
	u := &w.undefined
	first, second = &c.twins[0], &c.twins[1]
	for _, twin := range [...]*shader.Wave{first, second} {
		twin.S, twin.SCC, twin.Mode = hardware.S, hardware.SCC, hardware.Mode
		twin.Program, twin.Env, twin.PC = hardware.Program, hardware.Env, in.op.Next
	}
	second.SCC = hardware.SCC != u.dirty.has(scc)
	for _, list := range [...]registers{in.reads, in.writes} {
		for _, r := range list {
			if !r.isVector() {
				second.S[r-firstScalar] = hardware.S[r-firstScalar] ^ u.delta(r, 0)
				continue
			}
			first.V[r], second.V[r] = hardware.V[r], hardware.V[r]
			if u.dirty.has(r) {
				t := u.edit(r)
				for m := t.lanes; m != 0; m &= m - 1 {
					second.V[r][lowestLane(m)] ^= t.deltas[lowestLane(m)]
				}
			}
		}
	}
	in.op.Run(first, in.op)
	in.op.Run(second, in.op)
	return first, second
}

// evaluate finds the deltas of an ALU instruction's results.
func (c *Checker) evaluate(w *wave, hardware *shader.Wave, in *inst, source register) {
	u := &w.undefined
	from, done := u.originOf(source), in.effect
	for _, r := range in.triggers {
		if u.differs(r, hardware.Exec()) && r != scc || r == source {
			done = max(done, u.of(r).effect)
			if loaded := u.of(r).origin; from.load == nil && loaded != nil {
				from = loaded
			}
		}
	}
	first, second := c.runTwins(w, hardware, in)
	set := func(r register, differing lanes.Mask) {
		if differing == 0 {
			u.dirty.remove(r)
			return
		}
		t := u.edit(r)
		t.lanes, t.origin, t.effect = differing, from, done
	}
	if in.op.Kind == shader.SALU {
		set(scc, lanes.Mask(when(first.SCC != second.SCC, 1)))
	}
	for _, r := range in.writes {
		if !r.isVector() {
			set(r, lanes.Mask(first.S[r-firstScalar]^second.S[r-firstScalar]))
			continue
		}
		var differing lanes.Mask
		deltas := u.edit(r).deltas
		for l := range hardware.Program.WaveSize {
			deltas[l] = first.V[r][l] ^ second.V[r][l]
			if deltas[l] != 0 {
				differing |= 1 << l
			}
		}
		set(r, differing&w.launched)
	}
	if !in.writesExec {
		return
	}
	u.dirty.remove(execLo)
	u.dirty.remove(execHi)
	if differing := (first.Exec() ^ second.Exec()) & w.launched; differing != 0 {
		c.doubtOrReport(w, doubt{differing, in, from, "a branch"}, first.Exec())
		for _, r := range slices.Concat(in.reads.scalars(), in.writes.scalars(), registers{scc}) { // or the end of the branch would be a finding too
			u.dirty.remove(r)
		}
	}
}

func (c *Checker) checkBranch(w *wave, hardware *shader.Wave, in *inst, source register) {
	if in.named("s_cbranch_scc", "s_cbranch_vcc") {
		if first, second := c.runTwins(w, hardware, in); first.PC == second.PC {
			return
		}
	}
	c.reportUse(w, in, source, hardware.Exec(), "a branch")
	w.undefined.dirty.remove(source)
}

func (c *Checker) reportUse(w *wave, in *inst, r register, exec lanes.Mask, decided string) {
	if r.isVector() {
		exec &= w.undefined.of(r).lanes
	}
	c.reportOrigin(w, in, w.undefined.originOf(r), exec, decided)
}

func (c *Checker) reportOrigin(w *wave, in *inst, from *origin, involved lanes.Mask, decided string) {
	if w.group.work.isBlit {
		return
	}
	kind, s := uninitialised, &from.shadow
	if from.load != nil && from.offset >= s.size {
		kind = outOfBounds
	}
	c.report(kind, w, in, from.load, func() (lanes.Mask, string) {
		switch {
		case from.load == nil:
			return involved, fmt.Sprintf("%s depends on register %s, which nothing had written", decided, in.program.nameOf(from.register))
		case kind == outOfBounds:
			return involved, fmt.Sprintf("%s depends on a read of %s", decided, s.describeBeyond(from.offset))
		}
		return involved, fmt.Sprintf("%s depends on %s, which nothing had written", decided, s.describe(from.offset))
	})
}
