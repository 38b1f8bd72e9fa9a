package shader

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// inEachWidth runs a test with the steps of AVX2, and with those of AVX-512.
func inEachWidth(t *testing.T, test func(t *testing.T)) {
	avx512 := lanes.AVX512
	defer func() { lanes.AVX512 = avx512 }()
	for name, available := range map[string]bool{"AVX2": lanes.AVX2, "AVX-512": avx512} {
		t.Run(name, func(t *testing.T) {
			if !available {
				t.Skip("this CPU has no", name)
			}
			lanes.AVX512 = name == "AVX-512"
			test(t)
		})
	}
}

// outcome is all that a run may change.
type outcome struct {
	V           []lanes.Reg
	S           [128]uint32
	SCC, Faults bool
	LDS, Memory []byte
	Rows        [NumRows]uint64
	Usage       Usage
}

// from runs the loaded code from a state, with blocks or by the definitions alone.
func (r *rig) from(before *outcome, data *vm.Region, blocks bool) *outcome {
	o := &outcome{V: slices.Clone(before.V), LDS: append(make([]byte, 0, len(before.LDS)+lanes.Overread), before.LDS...)}
	r.V, r.S, r.SCC, r.LDS, r.Fault, r.Mode, r.PC = o.V, before.S, before.SCC, o.LDS, nil, usualMode, r.start
	if data != nil {
		copy(data.Data, before.Memory)
	}
	for counts := (Counts{&o.Rows, new(sim.Counters)}); r.Fault == nil && r.PC.Kind != End; {
		if blocks {
			if n, _ := r.RunBlocks(1000, counts); n > 0 {
				continue
			}
		}
		op := r.PC
		o.Rows[op.Row]++
		if r.PC = op.Next; op.Run != nil {
			op.Run(r.Wave, op)
		}
		if r.Fault == nil && (op.Kind == SMEM || op.Kind == VMEM || op.Kind == Flat) {
			r.Perform()
		}
	}
	r.Env.Settle()
	o.S, o.SCC, o.Faults = r.S, r.SCC, r.Fault != nil
	o.S[spare] = 0
	if data != nil {
		o.Memory, o.Usage = slices.Clone(data.Data), r.Accesses.Take()
	}
	return o
}

func (r *rig) warmUp() {
	for range coldVisits {
		r.PC = r.start
		r.RunBlocks(0, Counts{new([NumRows]uint64), new(sim.Counters)})
	}
}

func (r *rig) requireSame(want, got *outcome, what string) {
	if slices.Equal(want.V, got.V) && want.S == got.S && want.SCC == got.SCC && want.Rows == got.Rows && want.Faults == got.Faults &&
		string(want.LDS) == string(got.LDS) && string(want.Memory) == string(got.Memory) && assert.ObjectsAreEqual(want.Usage, got.Usage) {
		return
	}
	for i := range want.V {
		require.Equal(r, want.V[i], got.V[i], "v%d after %s", i, what)
	}
	require.Equal(r, want.S, got.S, what)
	require.FailNow(r, "SCC, memory, counts or the log differ", "%s\n%v\n%v", what, want.Usage, got.Usage)
}

// stockOf returns registers of awkward values. Each pair is of one width.
func stockOf(random *rand.Rand, n int) []lanes.Reg {
	stock := make([]lanes.Reg, n)
	for i := 0; i < n; i += 2 {
		width := [...]number{b16, b32, b32, b64}[random.IntN(4)]
		for l := range lanes.Max {
			v := awkward(random, width)
			for at := width.bits; at < 64; at += width.bits {
				v |= awkward(random, width) << at
			}
			stock[i][l], stock[i+1][l] = uint32(v), uint32(v>>32)
		}
	}
	return stock
}

// someALUCode returns what is likely to be a scalar or vector ALU instruction, usually with no modifiers.
func someALUCode(random *rand.Rand, v variant) []byte {
	vop3, vop3p := uint32(0b110100), uint32(0b110100111)
	if v == gfx1100 {
		vop3, vop3p = 0b110101, 0b110011000
	}
	first, second := random.Uint32(), random.Uint32()
	plain := -uint32(min(random.IntN(4), 1))
	switch random.IntN(8) {
	case 0: // SOP2, SOPK
		first = 0b10<<30 | first>>2
	case 1: // SOP1, SOPC
		first = (0b101111101+first%2)<<23 | first>>9&^0xc000
	case 2: // VOP1, VOP2, VOPC
		if first >>= 1; random.IntN(2) == 0 { // v0 to v3, as below
			first = first&^(0xfc<<17|0xfc<<9|0xfc) | 1<<8
		}
	case 3:
		first = vop3p<<23 | first>>9&^(0xff01&plain)
		second &^= 7 << 29 & plain
	default:
		first = vop3<<26 | first>>6&^(0xff01&plain)
		second = second&^((0x1f<<27|1<<18|1<<9|1)&plain) | (1<<8|1<<17)&random.Uint32()
		if random.IntN(2) == 0 { // v0 to v3, so that one instruction reads another's result
			first, second = first&^0xfc, second&^(0xfc<<18|0xfc<<9|0xfc)|1<<26|1<<17|1<<8
		}
	}
	return binary.LittleEndian.AppendUint64(nil, join(first, second))
}

func TestBlocksOfRandomInstructionsMatchTheDefinitions(t *testing.T) { inEachWidth(t, randomBlocks) }

func randomBlocks(t *testing.T) {
	random, r, seen := seeded(), newRig(t), map[uintptr]bool{}
	r.vgprs = 256
	stock := stockOf(random, 1024)
	for trial := range 20 * *trials {
		v := [...]variant{gfx942, gfx950, gfx1100}[trial%3]
		end := v.assemble(t, "s_endpgm")
		var code []byte
		for n := 1 + trial%7; n > 0; {
			some := someALUCode(random, v)
			copy(r.code.Data, some)
			p := &Program{Kernel: Kernel{Target: v.target, WaveSize: v.lanes}, Space: r.Program.Space, Agent: 1}
			if in, err := p.Inst(r.code.Base); err == nil && in.Size <= len(some) && staysInLine(in.Op.Semantic) {
				code, n = append(code, some[:in.Size]...), n-1
			}
		}
		r.loadCode(v, append(code, end...)).warmUp()
		before := &outcome{V: stock[random.IntN(256)*2:][:len(r.V)], SCC: trial%2 == 0}
		copy(before.S[:], stock[random.IntN(1024)][:])
		copy(before.S[64:], stock[random.IntN(1024)][:])
		exec := someMask(random)
		before.S[Exec], before.S[Exec+1] = uint32(exec), uint32(exec>>32)
		r.requireSame(r.from(before, nil, false), r.from(before, nil, true), fmt.Sprintf("%v %x %v", v, code, r.names()))
		if c := r.Program.blocks[r.Env]; c != nil && c.blocks[r.start] != nil {
			for _, s := range c.blocks[r.start].steps {
				seen[s.Handler] = true
			}
		}
	}
	assert.Greater(t, len(seen), 260, "kinds of step that ran")
}

func staysInLine(semantic string) bool {
	return !slices.ContainsFunc([]string{"s_setpc", "s_swappc", "s_call", "s_cbranch", "s_branch", "s_rfe", "s_subvector", "s_endpgm", "s_code_end",
		"s_barrier", "s_sendmsg"}, func(prefix string) bool { return strings.HasPrefix(semantic, prefix) })
}

// someOffsets returns addresses in 4 KiB, in one of the patterns that steps tell apart. A few are out of range.
func someOffsets(random *rand.Rand, size uint32) (r lanes.Reg) {
	first, pattern := random.Uint32N(2048), random.IntN(7)
	if random.IntN(4) > 0 {
		first &^= 15
	}
	if random.IntN(16) == 0 {
		first += 3000
	}
	for l := range uint32(lanes.Max) {
		r[l] = first + [...]uint32{l * size, l * size, 0, l%16*size + l/16*320, l / 4 * size, (63 - l) * size, random.Uint32N(1024)}[pattern]
	}
	return r
}

func TestBlocksOfAccessesMatchTheDefinitions(t *testing.T) { inEachWidth(t, accessBlocks) }

func accessBlocks(t *testing.T) {
	random, r := seeded(), newRig(t)
	data, err := r.Program.Space.Alloc(memory.PageSize, sim.Host, vm.Simulated)
	require.NoError(t, err)
	stock, noise := stockOf(random, 64), asBytes(make([]uint32, 2048))
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	for _, c := range []struct {
		size              uint32
		load, store, bits string
	}{{1, "ubyte", "byte", "8"}, {2, "ushort", "short", "16"}, {4, "dword", "dword", "32"},
		{8, "dwordx2", "dwordx2", "64"}, {12, "dwordx3", "dwordx3", "96"}, {16, "dwordx4", "dwordx4", "128"}} {
		v := func(first int) string { return fmt.Sprintf("v[%d:%d]", first, first+dwordsOf(uint8(c.size))-1) }
		kind := [...]string{"u", "b"}[min(c.size/4, 1)]
		// It runs twice, so that windows are open the second time. v0 has offsets, and v[2:3] addresses.
		text := fmt.Sprintf("s_mov_b32 s2, 2;again: global_load_%[1]s %[5]s, v0, s[0:1] offset:16;flat_load_%[1]s %[6]s, v[2:3];"+
			"ds_write_b%[3]s v0, %[6]s offset:32;ds_read_%[4]s%[3]s %[7]s, v0;global_store_%[2]s v[2:3], %[7]s, off offset:-8;"+
			"s_load_dwordx4 s[4:7], s[0:1], 0x400;global_store_%[2]s v0, %[5]s, s[0:1] offset:1024;ds_read2_b32 v[4:5], v0 offset0:3 offset1:1;"+
			"ds_write2_b64 v0, v[4:5], v[8:9] offset0:3 offset1:1;s_sub_u32 s2, s2, 1;s_cmp_lg_u32 s2, 0;s_cbranch_scc1 again;"+
			"s_cmp_eq_u32 s3, 0;s_cbranch_scc1 end;ds_add_u32 v0, v4 offset:8;end: s_nop 0",
			c.load, c.store, c.bits, kind, v(4), v(8), v(12))
		for _, target := range []variant{gfx942, gfx1100} {
			r.load(target, text).warmUp()
			r.Accesses = &AccessLog{ByLine: true}
			for range 2 * *trials {
				before := &outcome{V: slices.Clone(stock[:len(r.V)]), LDS: noise[:4096], Memory: noise[4096:]}
				before.V[0] = someOffsets(random, c.size)
				for l, offset := range someOffsets(random, c.size) {
					before.V[2][l], before.V[3][l] = uint32(data.Base)+offset, uint32(data.Base>>32)
				}
				exec := someMask(random)
				if random.IntN(4) == 0 {
					exec = lanes.Mask(1<<random.IntN(64)-1) << random.IntN(20)
				}
				before.S[3] = random.Uint32N(2)
				before.S[0], before.S[1], before.S[Exec], before.S[Exec+1] = uint32(data.Base), uint32(data.Base>>32), uint32(exec), uint32(exec>>32)
				r.requireSame(r.from(before, data, false), r.from(before, data, true), fmt.Sprintf("%v, %d bytes, lanes %x", target, c.size, exec))
			}
		}
	}
}
