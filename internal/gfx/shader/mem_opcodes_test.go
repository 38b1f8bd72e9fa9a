package shader

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// The registers that the cases use, besides v[0:1] (an address), v2 (an offset),
// s[2:3] (a base), s[4:7] (a descriptor) and s8 (an offset).
const (
	memData, memData2, memDst = 4, 8, 12
	memScalarData             = 16
	memSOffset, memM0         = 32, 1024
)

// memCase is one way of writing an opcode.
type memCase struct {
	*memModel
	text        string
	offset      int  // all that is added to each lane's own
	uniform     bool // lanes have no offset of their own
	data, dst   int  // dst is 0 if nothing returns
	data2       int
	throughLDS  bool
	secondDelta int // from the first DS address to the second
}

func memCasesOf(target isa.Target, opcode *isa.Opcode) (cases []memCase) {
	m := newMemModel(target, opcode.Name)
	if !m.load && !m.store && m.atomic == "" {
		return nil
	}
	n, sent := m.registers(), m.registers()
	if m.twoOperands() {
		sent *= 2
	}
	c := memCase{memModel: m, data: memData, data2: memData + n, throughLDS: m.has("lds")}
	add := func(c memCase, offset int, operands ...string) {
		c.text = opcode.Name + " " + strings.Join(slices.DeleteFunc(operands, func(s string) bool { return s == "" }), ", ")
		c.offset = offset
		cases = append(cases, c)
	}
	if m.family == "ds" {
		memDSCase(c, add)
		return cases
	}
	flags := []string{""}
	if m.atomic != "" {
		flags = []string{" glc", ""}
		if (target == isa.GFX942 || target == isa.GFX950) && !m.scalar() {
			flags[0] = " sc0"
		} else if target == isa.GFX1200 {
			flags[0] = " th:TH_ATOMIC_RETURN"
		}
		if target == isa.GFX908 && m.number == 'f' {
			flags = flags[1:]
		} else if m.atomic == "csub" {
			flags = flags[:1]
		}
	}
	for _, flag := range flags {
		c, dst, data := c, "", ""
		if !m.load && !c.throughLDS {
			data = memRange("v", memData, sent)
		}
		if m.load && !c.throughLDS || flag != "" {
			c.dst, dst = memDst, memRange("v", memDst, n)
		}
		switch m.family {
		case "flat":
			if target.Major() < 9 {
				add(c, 0, dst, "v[0:1]", data+flag)
			} else if m.load {
				add(c, 16, dst, "v[0:1] offset:16")
			} else {
				add(c, 16, dst, "v[0:1]", data+" offset:16"+flag)
			}
		case "global":
			if m.has("addtid") {
				add(c, 16, dst, data, "s[2:3] offset:16")
				break
			}
			add(c, -16, dst, "v[0:1]", data, "off offset:-16"+flag)
			add(c, 16, dst, "v2", data, "s[2:3] offset:16"+flag)
		case "scratch":
			add(c, 16, dst, "v2", data, "off offset:16")
			if target >= isa.GFX942 && target != isa.GFX1030 {
				add(c, memSOffset+16, dst, "v2", data, "s8 offset:16")
			}
			c.uniform = true
			add(c, memSOffset+16, dst, "off", data, "s8 offset:16")
		case "buffer", "tbuffer":
			memBufferCase(c, dst, data, flag, add)
		default:
			c.data, c.data2, c.uniform = memScalarData, memScalarData+n, true
			if c.dst != 0 {
				c.dst = memScalarData
			}
			base, offset := "s[2:3]", memSOffset
			switch m.family {
			case "s_buffer":
				base = "s[4:7]"
			case "s_scratch":
				offset *= 64
			}
			add(c, offset, memRange("s", memScalarData, sent), base, "s8"+flag)
			if target.Major() == 7 {
				add(c, 4*0x10, memRange("s", memScalarData, sent), base, "0x10")
			} else {
				add(c, 0x10, memRange("s", memScalarData, sent), base, "0x10"+flag)
			}
		}
	}
	return cases
}

func memBufferCase(c memCase, dst, data, flag string, add func(memCase, int, ...string)) {
	if data != "" && dst != "" {
		c.dst, dst = memData, ""
	}
	format := ""
	if c.family == "tbuffer" {
		format = fmt.Sprint(" format:", c.formatCode())
	}
	if c.store && c.throughLDS {
		c.uniform = true
		add(c, memSOffset+16, "s[4:7]", "s8 offset:16 lds")
		return
	}
	add(c, memSOffset+16, dst, data, "v2", "s[4:7]", "s8"+format+" offen offset:16"+flag)
	wideLoad := c.target == isa.GFX950 && c.bytes >= 12 && c.components == 0
	if c.load && c.target < isa.GFX1100 && c.family == "buffer" && (c.bytes <= 4 || wideLoad) && !c.half {
		c.throughLDS, c.dst = true, 0
		add(c, memSOffset+16, "v2", "s[4:7]", "s8 offen offset:16 lds")
	}
}

// formatCode returns a format of unsigned integers, as many and as wide as the components.
// No format has three of 16 bits, so that case gets four.
func (c memCase) formatCode() int {
	column := c.components - 1
	if c.half {
		column += 4
	}
	switch c.target {
	case isa.GFX1030:
		return []int{20, 62, 72, 75, 11, 27, 69, 69}[column]
	case isa.GFX1100, isa.GFX1200:
		return []int{20, 48, 58, 61, 11, 27, 55, 55}[column]
	}
	return []int{4, 11, 13, 14, 2, 5, 12, 12}[column] | 4<<4
}

func memDSCase(c memCase, add func(memCase, int, ...string)) {
	n, operands := c.registers(), []string{"", "v2"}
	if c.data2 = memData2; c.load || c.has("rtn") {
		c.dst, operands[0] = memDst, memRange("v", memDst, n*c.parts)
	}
	if c.has("addtid") {
		operands = operands[:1]
	}
	if !c.load && !c.has("src2") {
		operands = append(operands, memRange("v", memData, n))
		if c.parts == 2 || c.twoOperands() {
			operands = append(operands, memRange("v", memData2, n))
		}
	}
	last, offset := &operands[len(operands)-1], 272
	switch {
	case c.parts == 2:
		*last += " offset0:1 offset1:4"
		offset, c.secondDelta = c.bytes*c.scale, 3*c.bytes*c.scale
	case c.has("src2"):
		*last += " offset:1024"
		offset, c.secondDelta = 0, 4096
	default:
		*last += " offset:272"
	}
	add(c, offset, operands...)
}

// memState is what an instruction may change.
type memState struct {
	v                    []lanes.Reg
	s                    [128]uint32
	buffer, scratch, lds []byte
	touched              []memory.PAddr
}

// memUsed bounds the part of the rig's buffer that the cases reach.
const memUsed = 8 << 10

func (r *memRig) state() *memState {
	return &memState{v: slices.Clone(r.V), s: r.S, buffer: slices.Clone(r.buffer.Data[:memUsed]),
		scratch: slices.Clone(r.scratch.Data[:memUsed]), lds: slices.Clone(r.LDS)}
}

// memPlan is where each lane goes.
type memPlan struct {
	offsets [lanes.Max]int
	spaces  [lanes.Max]string
}

// prepare fills the rig's registers for one trial of a case.
func (c memCase) prepare(r *memRig, trial int) (p memPlan) {
	align := 1
	if c.atomic != "" || c.components != 0 || c.family == "ds" && c.target.Major() < 9 || trial%4 != 3 {
		for align < c.bytes {
			align *= 2
		}
	}
	for l := range p.offsets {
		p.spaces[l] = map[string]string{"ds": "lds", "scratch": "scratch"}[c.family]
		if c.family == "flat" {
			spaces := []string{"", "lds", "scratch"}
			if c.atomic != "" && c.bytes == 8 {
				spaces = spaces[:2]
			}
			p.spaces[l] = spaces[[]int{0, 1, 2, l}[trial/2%4]%len(spaces)]
		}
		switch {
		case c.uniform:
		case c.has("addtid"):
			p.offsets[l] = 4 * l
		case p.spaces[l] == "scratch":
			p.offsets[l] = align * r.rand.IntN(1+trial%2*3)
		case trial%2 == 0:
			p.offsets[l] = 32 + l*align
		default:
			p.offsets[l] = 32 + align*r.rand.IntN(96)
		}
		base := map[string]memory.VAddr{"": r.buffer.Base, "lds": memory.SharedAperture, "scratch": memory.PrivateAperture}[p.spaces[l]]
		a := base + memory.VAddr(p.offsets[l])
		r.V[0][l], r.V[1][l], r.V[2][l] = uint32(a), uint32(a>>32), uint32(p.offsets[l])
	}
	r.setExec([]lanes.Mask{^lanes.Mask(0), lanes.Mask(r.rand.Uint64()), 0xffffff0}[trial%3])
	r.setPair(2, r.buffer.Base)
	r.setBuffer(r.buffer.Base, 0, memRigBytes)
	if c.components != 0 && c.family == "buffer" {
		code := uint32(c.formatCode())
		if !c.target.Features().Wave32 {
			code = code&15<<3 | code>>4
		}
		r.S[7] = r.S[7]&^(0x7f<<12) | code<<12
	}
	if r.S[8], r.S[M0] = memSOffset, memRigLDS; c.throughLDS || c.has("addtid") {
		r.S[M0] = memM0
	}
	// Atomics get few values, so that comparisons meet equality; all are normal in each floating-point format.
	values := []uint32{0x3f803c01, 0xc0a1c2f3, 0x41234567, 0xbe77b801, 0x3f803c01}
	if c.number != 'f' {
		values[2] = 0
	}
	for _, data := range [][]byte{r.buffer.Data[:2048], r.scratch.Data[:memUsed], r.LDS,
		asBytes(r.V[4][:]), asBytes(r.V[5][:]), asBytes(r.V[6][:]), asBytes(r.V[7][:]),
		asBytes(r.V[8][:]), asBytes(r.V[9][:]), asBytes(r.S[memScalarData:][:16])} {
		for i := 0; i < len(data); i += 8 {
			x := r.rand.Uint64()
			if c.atomic != "" {
				x = uint64(values[x%5]) | uint64(values[x>>32%2])<<32
			}
			binary.LittleEndian.PutUint64(data[i:], x)
		}
	}
	return p
}

// expect applies the model to a copy of the rig's state.
func (c memCase) expect(r *memRig, p *memPlan) *memState {
	before, s := r.state(), r.state()
	active := r.Exec()
	if c.scalar() {
		active = 1
	}
	register := func(s *memState, reg, lane int) *uint32 {
		if c.scalar() {
			return &s.s[reg]
		}
		return &s.v[reg][lane]
	}
	registers := func(reg, lane int) (values []uint32) {
		for i := range c.registers() {
			values = append(values, *register(before, reg+i, lane))
		}
		return values
	}
	number := func(data []byte) uint64 { return binary.LittleEndian.Uint64(append(slices.Clone(data), 0, 0, 0, 0)) }
	for part := range c.parts {
		for l := range lanes.Max {
			if active>>l&1 == 0 {
				continue
			}
			at := p.offsets[l] + c.offset + part*c.secondDelta
			if c.family == "ds" && c.has("addtid") {
				at += memM0
			}
			size := c.bytes
			if size == 6 {
				size = 8
			}
			cells, old := make([]*byte, size), make([]byte, size)
			for i := range cells {
				cells[i] = s.cell(r, p.spaces[l], l, at+i)
				old[i] = *cells[i]
			}
			// The instruction's own offset, which is 16 or -16, applies in LDS too.
			inLDS, updated := s.lds[memM0+map[bool]int{false: 4, true: 16}[c.bytes >= 12]*l+min(c.offset, 16):], old
			switch {
			case c.store && c.throughLDS:
				updated = inLDS[:4]
			case c.store:
				updated = append(c.fromRegisters(registers([]int{c.data, c.data2}[part], l)), 0, 0)[:size:size]
			case c.has("src2"):
				updated = binary.LittleEndian.AppendUint64(nil, c.combine(number(old), number(before.lds[at+c.secondDelta:][:size]), 0))
			case c.atomic != "":
				updated = binary.LittleEndian.AppendUint64(nil, c.combine(number(old),
					number(c.fromRegisters(registers([]int{c.data, c.data2}[part], l))), number(c.fromRegisters(registers(c.data2, l)))))
			case c.throughLDS && c.bytes >= 12:
				copy(inLDS, old)
			case c.throughLDS:
				binary.LittleEndian.PutUint32(inLDS, c.toRegisters([]uint32{0}, old)[0])
			}
			for i, cell := range cells {
				*cell = updated[i]
			}
			if dst := c.dst + part*c.registers(); c.dst != 0 {
				for i, value := range c.toRegisters(registers(dst, l), old[:c.bytes]) {
					*register(s, dst+i, l) = value
				}
			}
		}
	}
	return s
}

func (s *memState) cell(r *memRig, space string, lane, at int) *byte {
	switch space {
	case "lds":
		return &s.lds[at]
	case "scratch":
		at = at/4*4*r.Program.WaveSize + at%4 + 4*lane
		s.touched = append(s.touched, r.scratch.PA+memory.PAddr(at))
		return &s.scratch[at]
	}
	s.touched = append(s.touched, r.buffer.PA+memory.PAddr(at))
	return &s.buffer[at]
}

// check runs one trial, in one of the three ways in which a compute unit moves data.
func (c memCase) check(r *memRig, pending *Pending, trial int) {
	plan := c.prepare(r, trial)
	want := c.expect(r, &plan)
	a := r.issue(c.text)
	require.NoError(r, r.Fault, c.text)
	var got, wantLines []memory.PAddr
	if c.family != "ds" {
		for _, line := range a.Lines(nil, 6) {
			got = append(got, line.Addr)
		}
		switch way := r.rand.IntN(3); {
		case way == 0:
			a.Perform(r.Wave)
		case way == 1 && c.load:
			require.True(r, pending.Load(a, r.Wave))
		default:
			d := pending.Defer(a, r.Wave)
			d.Commit()
			pending.Reset()
			if a.Returns {
				pending.Finish(d, r.Wave)
			}
		}
	}
	for i, at := range want.touched {
		if (i == 0 || at>>6 != want.touched[i-1]>>6) && !slices.Contains(wantLines, at&^63) {
			wantLines = append(wantLines, at&^63)
		}
	}
	slices.Sort(got)
	slices.Sort(wantLines)
	for what, same := range map[string]bool{
		"VGPRs": slices.Equal(want.v, r.V), "SGPRs": want.s == r.S, "LDS": bytes.Equal(want.lds, r.LDS), "lines": slices.Equal(wantLines, got),
		"memory": bytes.Equal(want.buffer, r.buffer.Data[:memUsed]), "scratch": bytes.Equal(want.scratch, r.scratch.Data[:memUsed]),
	} {
		if !same {
			r.Errorf("%s: trial %d left the wrong %s", c.text, trial, what)
		}
	}
}

// memTestedElsewhere has the opcodes that move no data by address.
var memTestedElsewhere = []string{
	"ds_permute_b32", "ds_bpermute_b32", "ds_swizzle_b32", "ds_append", "ds_consume", "ds_nop", // lds_test.go
	"ds_gws_init", "ds_gws_sema_v", "ds_gws_sema_br", "ds_gws_sema_p", "ds_gws_sema_release_all", "ds_gws_barrier", // mem_gws_test.go
	"ds_read_b64_tr_b16", "ds_read_b64_tr_b8", "ds_read_b64_tr_b4", "ds_read_b96_tr_b6", // transpose_test.go
	"s_memtime", "s_memrealtime", // with the other timers
	"ds_ordered_count", "ds_add_gs_reg_rtn", "ds_sub_gs_reg_rtn", "ds_bvh_stack_rtn_b32", // refused
	"ds_bvh_stack_push8_pop1_rtn_b32", "ds_bvh_stack_push8_pop2_rtn_b64",
	// mem_rdna4_test.go
	"global_load_tr_b64", "global_load_tr_b128", "global_atomic_ordered_add_b64", "ds_bpermute_fi_b32",
	"global_load_block", "global_store_block", "scratch_load_block", "scratch_store_block",
	"s_prefetch_inst", "s_prefetch_inst_pc_rel", "s_prefetch_data", "s_prefetch_data_pc_rel", "s_buffer_prefetch_data",
}

func TestEveryMemoryOpcode(t *testing.T) {
	for _, shape := range []struct {
		target isa.Target
		lanes  int
	}{{isa.GFX700, 64}, {isa.GFX701, 64}, {isa.GFX803, 64}, {isa.GFX900, 64}, {isa.GFX906, 64}, {isa.GFX908, 64},
		{isa.GFX90A, 64}, {isa.GFX942, 64}, {isa.GFX950, 64}, {isa.GFX1030, 32}, {isa.GFX1100, 32}, {isa.GFX1100, 64},
		{isa.GFX1200, 32}, {isa.GFX1200, 64}} {
		t.Run(fmt.Sprint(shape.target, "/", shape.lanes), func(t *testing.T) {
			var cases []memCase
			var texts []string
			for _, opcode := range isa.Opcodes(shape.target) {
				if opcode.Format != isa.SMEM && (opcode.Format < isa.DS || opcode.Format > isa.MTBUF) {
					continue
				}
				if _, cache := memCacheCases[opcode.Semantic]; cache || slices.Contains(memTestedElsewhere, opcode.Semantic) {
					continue
				}
				more := memCasesOf(shape.target, opcode)
				require.NotEmpty(t, more, "%v has no test", opcode)
				cases = append(cases, more...)
			}
			for _, c := range cases {
				texts = append(texts, c.text)
			}
			r, pending := newMemRig(t, shape.target, shape.lanes, texts...), new(Pending)
			for i, c := range cases {
				// Most opcodes are on several targets, which between them go through all the trials.
				for trial := range 3 {
					c.check(r, pending, i+3*int(shape.target)+trial)
				}
			}
		})
	}
}
