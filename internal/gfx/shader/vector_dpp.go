package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

var permutation = &routine{fast: lanes.Permute, dst: b32, src: [3]number{b32, b64}}

// permute adds the steps in which every lane reads another's registers.
func (p *planner) permute(r ref, registers int, from func(lane int) int) ref {
	d, table := p.temp(registers), p.constants.table((*[2]lanes.Reg)(lanes.NewPermutation(from)))
	for i := range registers {
		p.emitTo(d.plus(i), permutation, r.plus(i), table)
	}
	return d
}

// dpp moves the first source between lanes before a plan's steps, and decides which lanes they run in.
type dpp struct {
	from, to, table ref
	registers       int
	valid           lanes.Mask // the lanes that have a source
	enabled         lanes.Mask // by the row and bank masks
	moves           []laneMove // the permutation again, for masks
	fetchInactive   bool
	zero            bool // a lane without a source reads zero, and is not disabled
}

// laneMove is the lanes whose sources are all one distance below them.
type laneMove struct {
	distance int
	lanes    lanes.Mask
}

func (p *planner) permuted(r ref, registers int) ref {
	if p.plan.dpp != nil {
		return p.plan.dpp.to // for the second half of a packed instruction
	}
	c := p.in.DPP
	d := &dpp{from: r, to: p.temp(registers), registers: registers, fetchInactive: c.FetchInactive, zero: c.BoundCtrl}
	source := func(lane int) int { return dppSource(int(c.Ctrl), lane) }
	if p.in.Ext == isa.DPP8 {
		source = func(lane int) int { return lane&^7 + int(c.Lanes[lane&7]) }
		c.RowMask = 15
		c.BankMask = 15
		d.zero = true
	}
	var byDistance [lanes.Max]lanes.Mask
	for i := range lanes.Max {
		if from := source(i); from >= 0 {
			d.valid |= 1 << i
			byDistance[(i-from)&63] |= 1 << i
		}
		d.enabled |= lanes.Mask(c.RowMask>>(i/16)&(c.BankMask>>(i/4%4))&1) << i
	}
	for distance, moved := range byDistance {
		if moved != 0 {
			d.moves = append(d.moves, laneMove{distance, moved})
		}
	}
	if d.valid == 0 {
		p.refuse("its dpp_ctrl is reserved")
	}
	d.table = p.constants.table((*[2]lanes.Reg)(lanes.NewPermutation(func(lane int) int {
		if from := source(lane); from >= 0 {
			return from
		}
		return lane
	})))
	p.plan.dpp = d
	return d.to
}

// dppSource returns the lane that a lane reads, or -1 if there is none.
func dppSource(control, lane int) int {
	row := lane &^ 15
	column := lane & 15
	n := control & 15
	within := func(i, size, base int) int {
		if i < 0 || i >= size {
			return -1
		}
		return base + i
	}
	switch control &^ 15 {
	case 0x100: // row_shl
		return within(column+n, 16, row)
	case 0x110: // row_shr
		return within(column-n, 16, row)
	case 0x120: // row_ror
		return row + (column-n)&15
	case 0x150: // row_share, row_newbcast
		return row + n
	case 0x160: // row_xmask
		return lane ^ n
	}
	switch control {
	case control & 0xff: // quad_perm
		return lane&^3 + control>>(lane&3*2)&3
	case 0x130: // wave_shl
		return within(lane+1, 64, 0)
	case 0x134: // wave_rol
		return (lane + 1) & 63
	case 0x138: // wave_shr
		return lane - 1
	case 0x13c: // wave_ror
		return (lane - 1) & 63
	case 0x140: // row_mirror
		return lane ^ 15
	case 0x141: // row_half_mirror
		return lane ^ 7
	case 0x142: // row_bcast:15
		return row - 1
	case 0x143: // row_bcast:31
		return lane&32 - 1
	}
	return -1
}

func (d *dpp) run(at *spaces, exec, all lanes.Mask) lanes.Mask {
	valid, table := d.valid, at.at(d.table)
	if exec != all && !d.fetchInactive {
		var active lanes.Mask
		for _, m := range d.moves {
			active |= lanes.Mask(bits.RotateLeft64(uint64(exec), m.distance)) & m.lanes
		}
		valid &= active
	}
	exec &= d.enabled
	if !d.zero {
		exec &= valid
	}
	for i := range d.registers {
		to := at.at(d.to.plus(i))
		lanes.Permute(to, at.at(d.from.plus(i)), table, nil, 0, 0)
		for rest := exec &^ valid; rest != 0; rest &= rest - 1 {
			to[bits.TrailingZeros64(uint64(rest))%lanes.Max] = 0
		}
	}
	return exec
}
