package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// crossLane defines the instructions that move values between lanes or between registers named at run time.
func (v vectorTable) crossLane() {
	v.compose(vectorDef{lower: func(*planner) {}}, "v_nop", "v_clrexcp", "v_pipeflush")

	v.compose(readLane("read_first_lane", firstActiveLane), "v_readfirstlane_b32")
	v.compose(readLane("read_lane", laneNumber), "v_readlane_b32")
	v.compose(vectorDef{lower: func(p *planner) {
		d := p.destination(p.in.Dst, 1) / regBytes
		value := p.scalar(p.in.Src[0])
		which := p.scalar(p.in.Src[1])
		p.plan.custom = func(w *Wave) { w.V[d][laneNumber(w, which)] = value.get32(w) }
		p.plan.laneMove = &scalarLaneMove{handler: "write_lane", vector: int(d), lane: which, value: value, dst: scalarDst{spare, spare}}
	}}, "v_writelane_b32")

	for half, name := range []string{"v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32"} {
		var below [2]lanes.Reg
		for i := range below[0] {
			below[0][i] = uint32((uint64(1)<<i - 1) >> (32 * half))
		}
		v.compose(vectorDef{lower: func(p *planner) {
			earlier := p.emit(and32, p.source(0, b32), p.constants.table(&below))
			p.result(p.emit(v.routines["v_bcnt_u32_b32"], earlier, p.source(1, b32)), b32)
		}}, name)
	}

	v.compose(permuteRows(0), "v_permlane16_b32", "v_permlane16_var_b32")
	v.compose(permuteRows(16), "v_permlanex16_b32", "v_permlanex16_var_b32")
	v.compose(vectorDef{lower: func(p *planner) {
		if p.WaveSize == 64 {
			p.write(p.in.Dst, p.permute(p.source(0, b32), 1, func(lane int) int { return lane ^ 32 }), 1)
		}
	}}, "v_permlane64_b32")
	v.compose(swapRows(16), "v_permlane16_swap_b32")
	v.compose(swapRows(32), "v_permlane32_swap_b32")

	swap := func(p *planner) {
		p.write(p.in.Dst, p.emit(mov32, p.register(p.in.Src[0], 1)), 1)
		p.write(p.in.Src[0], p.emit(mov32, p.register(p.in.Dst, 1)), 1)
	}
	v.compose(vectorDef{lower: swap}, "v_swap_b32")
	v.compose(vectorDef{lower: swapHalves}, "v_swap_b16")
	v.compose(relative(swap, lowIndex, highIndex), "v_swaprel_b32")
	v.compose(relative(mov32.lower, lowIndex, noIndex), "v_movrels_b32")
	v.compose(relative(mov32.lower, noIndex, lowIndex), "v_movreld_b32")
	v.compose(relative(mov32.lower, lowIndex, lowIndex), "v_movrelsd_b32")
	v.compose(relative(mov32.lower, lowIndex, highIndex), "v_movrelsd_2_b32")
}

// swapHalves exchanges two 16-bit registers, which may be the halves of one VGPR.
func swapHalves(p *planner) {
	first, second := p.in.Dst, p.in.Src[0]
	first.Sel, second.Sel = isa.Word0+isa.Select(p.in.OpSel>>3&1), isa.Word0+isa.Select(p.in.OpSel&1)
	if first.Reg == second.Reg {
		if both := p.register(first, 1); first.Sel != second.Sel {
			p.write(first, p.emit(alignBit, both, both, p.constant(16)), 1)
		}
		return
	}
	for _, move := range [2][2]isa.Operand{{first, second}, {second, first}} {
		p.in.Dst = move[0]
		p.write(p.in.Dst, p.insert(p.read(move[1], b16), p.in.Dst.Sel, isa.UnusedPreserve), 1)
	}
}

// swapRows exchanges the odd rows of the destination with the even rows of the source.
// op_sel holds the fetch-inactive and bound-control bits, as for permuteRows.
//
//go:noinline
func swapRows(row int) vectorDef {
	return vectorDef{lower: func(p *planner) {
		d, s := p.destination(p.in.Dst, 1)/regBytes, p.destination(p.in.Src[0], 1)/regBytes
		inactive, zero := -lanes.Mask(p.in.OpSel&1), p.in.OpSel&2 != 0
		p.plan.custom = func(w *Wave) {
			odd := &w.V[d]
			even := &w.V[s]
			exec := w.Exec()
			move := func(to *lanes.Reg, lane, from int, value uint32) {
				if exec>>lane&1 != 0 && (exec|inactive)>>from&1 != 0 {
					to[lane] = value
				} else if exec>>lane&1 != 0 && zero {
					to[lane] = 0
				}
			}
			for first := 0; first < lanes.Max; first += 2 * row {
				if exec == w.Program.allLanes {
					var kept [lanes.Max / 2]uint32
					copy(kept[:row], even[first:])
					copy(even[first:][:row], odd[first+row:])
					copy(odd[first+row:], kept[:row])
					continue
				}
				for lane := first; lane < first+row; lane++ {
					low, high := even[lane], odd[lane+row]
					move(even, lane, lane+row, high)
					move(odd, lane+row, lane, low)
				}
			}
		}
	}}
}

func laneNumber(w *Wave, s scalar) uint32 {
	return s.get32(w) & uint32(w.Program.WaveSize-1) % lanes.Max
}

func firstActiveLane(w *Wave, _ scalar) uint32 {
	return uint32(bits.TrailingZeros64(uint64(w.Exec()))) % lanes.Max
}

//go:noinline
func readLane(handler string, choose func(w *Wave, s scalar) uint32) vectorDef {
	return vectorDef{lower: func(p *planner) {
		d, which := p.scalarDst(p.in.Dst), p.scalar(p.in.Src[1])
		if !p.in.Src[0].IsVector() {
			value := p.scalar(p.in.Src[0])
			p.plan.custom = func(w *Wave) { d.set(w, value.get64(w)) }
			return
		}
		a := p.vector(p.in.Src[0])
		p.plan.custom = func(w *Wave) { d.set(w, uint64(w.V[a][choose(w, which)])) }
		p.plan.laneMove = &scalarLaneMove{handler: handler, vector: a, lane: which, dst: d}
	}}
}

// indexField is how far M0 is shifted right to leave the ten bits that offset a register.
type indexField uint8

const lowIndex, highIndex, noIndex indexField = 0, 16, 32

func (f indexField) of(m0 uint32) uint32 { return m0 >> f & 0x3ff }

func relative(lower lowering, source, destination indexField) vectorDef {
	return vectorDef{relative: true, lower: func(p *planner) {
		offsetRegister(&p.in.Src[0], source.of(p.plan.index))
		offsetRegister(&p.in.Dst, destination.of(p.plan.index))
		lower(p)
	}}
}

// permuteRows lets each lane read any in its row of 16, or in the other row. op_sel holds the
// fetch-inactive and bound-control bits, which mean what they do to DPP.
//
//go:noinline
func permuteRows(otherRow int) vectorDef {
	return vectorDef{lower: func(p *planner) {
		d, a := p.destination(p.in.Dst, 1)/regBytes, p.vector(p.in.Src[0])
		var low, high scalar
		perLane := -1 // the register in which each lane names its source, if one does
		if p.in.Src[2].Present() {
			low, high = p.scalar(p.in.Src[1]), p.scalar(p.in.Src[2])
		} else {
			perLane = p.vector(p.in.Src[1])
		}
		inactive, zero := -lanes.Mask(p.in.OpSel&1), p.in.OpSel&2 != 0
		p.plan.custom = func(w *Wave) {
			old := w.V[a]
			to := &w.V[d]
			exec := w.Exec()
			selects := join(low.get32(w), high.get32(w))
			if exec == w.Program.allLanes && perLane < 0 {
				for row := 0; row < w.Program.WaveSize; row += 16 {
					from := (*[16]uint32)(old[row^otherRow:])
					to := (*[16]uint32)(to[row:])
					selects := selects
					for i := range to {
						to[i], selects = from[selects&15], selects>>4
					}
				}
				return
			}
			for rest := exec; rest != 0; rest &= rest - 1 {
				i := bits.TrailingZeros64(uint64(rest)) % lanes.Max
				column := uint32(selects >> (i & 15 * 4))
				if perLane >= 0 {
					column = w.V[perLane][i]
				}
				if from := (i&^15 ^ otherRow | int(column&15)) % lanes.Max; (exec|inactive)>>from&1 != 0 {
					to[i] = old[from]
				} else if zero {
					to[i] = 0
				}
			}
		}
	}}
}
