package shader

import (
	"encoding/binary"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

var trials = flag.Int("trials", 100, "how many random registers each routine is tried on")

func someMask(random *rand.Rand) lanes.Mask {
	x := lanes.Mask(random.Uint64())
	return [...]lanes.Mask{1<<64 - 1, 1<<64 - 1, 1<<32 - 1, x | (1<<32 - 1), x, x >> (x % 64), 0}[random.IntN(7)]
}

func TestAVX2MatchesTheDefinitions(t *testing.T) {
	if !lanes.AVX2 {
		t.Skip("this CPU has no AVX2")
	}
	routines := defineVector(table{}).routines
	maps.Copy(routines, map[string]*routine{
		"flush_f16": flushF16, "flush_f32": flushF32, "flush_f64": flushF64,
		"clamp_f16": clampF16, "clamp_f32": clampF32, "clamp_f64": clampF64,
		"flush_halves": flushHalves, "and_xor": andXor, "and_xor_high": andXorHigh, "bf16_to_f32": bf16ToF32, "bf16_from_f32": f32ToBF16,
	})
	routines["high_f16_to_f32"] = highF16ToF32
	routines["scale_of"], routines["unscale_of"] = scaleOf, unscaleOf
	for name, f := range smallFloats {
		routines["widen_"+name], routines["narrow_"+name] = f.widen, f.narrowTwo
	}
	random := seeded()
	// Drawing values costs more than testing them, so routines share a stock.
	stock := map[int]*[256][2]lanes.Reg{}
	for _, n := range []number{b16, b32, b64} {
		stock[n.bits] = new([256][2]lanes.Reg)
		for i := range 256 * lanes.Max {
			v := awkward(random, n)
			if n == b16 {
				v |= awkward(random, n) << 16
			}
			stock[n.bits][i/64][0][i%64], stock[n.bits][i/64][1][i%64] = uint32(v), uint32(v>>32)
		}
	}
	tested := 0
	for _, name := range slices.Sorted(maps.Keys(routines)) {
		for _, r := range []*routine{routines[name], routines[name].clamped} {
			if r == nil || r.fast == nil {
				continue
			}
			tested++
			for trial := 0; trial < *trials && !t.Failed(); trial++ {
				var before [4][2]lanes.Reg
				for i, n := range append(r.src[:], b64) {
					before[i] = stock[max(n.bits, 16)][random.IntN(256)]
					if n == b32 && trial%4 == 0 {
						before[i] = stock[16][random.IntN(256)]
					}
				}
				if trial%8 == 1 {
					before[0] = before[1+trial/8%2]
				}
				if trial%8 == 3 { // all lanes alike, which finish works out only once
					for i := range 6 {
						lanes.Broadcast(&before[i/2][i%2], before[i/2][i%2][0])
					}
				}
				checkRoutine(t, name, r, before, random)
			}
		}
	}
	assert.Greater(t, tested, 200)
}

func checkRoutine(t *testing.T, name string, r *routine, before [4][2]lanes.Reg, random *rand.Rand) {
	exec, in, d := someMask(random), someMask(random), random.IntN(4) // the result is often a source too
	x := &lane{mode: usualMode}
	want, got := before, before
	wantOut := r.plain(x, &want[d][0], &want[0][0], &want[1][0], &want[2][0], exec, in)
	out, left := r.fast(&got[d][0], &got[0][0], &got[1][0], &got[2][0], exec, in)
	out = out&exec&^left | r.finish(x, &got[d][0], &got[0][0], &got[1][0], &got[2][0], left, in)
	if want == got && out == wantOut {
		return
	}
	for i := range lanes.Max {
		at := func(pair [2]lanes.Reg) uint64 { return join(pair[0][i], pair[1][i]) }
		if at(want[d]) != at(got[d]) || (out^wantOut)>>i&1 != 0 {
			t.Errorf("%s(%#x, %#x, %#x) is %#x, mask %d, and should be %#x, mask %d", name,
				at(before[0]), at(before[1]), at(before[2]), at(got[d]), out>>i&1, at(want[d]), wantOut>>i&1)
			return
		}
	}
	t.Errorf("%s changed a source", name)
}

// Fresh buffers hold zeros, so no fast form may hand those to the much slower definition.
func TestOnlyDivisionLeavesZerosToTheDefinitions(t *testing.T) {
	if !lanes.AVX2 {
		t.Skip("this CPU has no AVX2")
	}
	for name, r := range defineVector(table{}).routines {
		if r.fast != nil && r.each != nil && !strings.HasPrefix(name, "v_div_") {
			var d, zeros [2]lanes.Reg
			_, left := r.fast(&d[0], &zeros[0], &zeros[0], &zeros[0], 1<<lanes.Max-1, 0)
			assert.Zero(t, left, name)
		}
	}
}

func TestLanesThatAreAlikeRunTheDefinitionOnce(t *testing.T) {
	calls := 0
	r := int1(func(a uint32) uint32 { calls++; return a + 1 })
	var d, a lanes.Reg
	r.finish(&lane{}, &d, &a, &a, &a, 0b1101, 0)
	assert.Equal(t, 1, calls)
	assert.Equal(t, []uint32{1, 0, 1, 1, 0}, d[:5])
}

// TestAnyEncodingRuns draws random ALU instructions, with any operands and modifiers, in any mode.
// None may panic, fault if it is pure, touch memory past its registers, or depend on AVX2.
func TestAnyEncodingRuns(t *testing.T) {
	random, r := seeded(), newRig(t)
	r.vgprs = 136
	registers := make([]lanes.Reg, 2*r.vgprs+32)
	for i := range len(registers) * lanes.Max {
		registers[i/64][i%64] = uint32(awkward(random, b32))
	}
	for _, v := range []variant{{isa.GFX700, 64}, {isa.GFX803, 64}, gfx900, gfx90a, gfx942, gfx950, {isa.GFX1030, 64}, gfx1100, gfx1200, gfx1200Wave64} {
		p := r.load(v, "s_nop 0").Program
		fast, plain := Wave{Program: p, Env: r.Env}, Wave{Program: p, Env: r.Env}
		fastAll, plainAll := slices.Clone(registers), slices.Clone(registers)
		seen := map[encodingOf]int{}
		for range 600 * *trials {
			in, ok := randomALU(random, v, seen)
			if !ok {
				continue
			}
			for i := range fast.S {
				fast.S[i] = random.Uint32()
			}
			fast.V, fast.Fault, fast.Mode = fastAll[:p.Registers], nil, usualMode
			if random.IntN(3) == 0 {
				fast.Mode = random.Uint32() & (0x3ff | modeF16Overflow | modeIndexing)
			}
			plain = fast
			plain.V = plainAll[:p.Registers]
			run := func(w *Wave) {
				in, op := in, Op{}
				if p.bind(&op, &in); op.Kind <= SALU {
					op.Run(w, &op)
				}
			}
			run(&fast)
			withoutAVX2(func() { run(&plain) })
			if fast.Fault != nil || fast.S != plain.S || v.lanes == 64 && !slices.Equal(fast.V, plain.V) || v.lanes == 32 && differ(&plain, &fast) != "" {
				t.Fatalf("%v, mode %#x: %v: %s %v", v, plain.Mode, in, differ(&plain, &fast), fast.Fault)
			}
		}
		require.True(t, slices.Equal(registers[p.Registers:], fastAll[p.Registers:]), "%v wrote past its registers", v)
	}
}

type encodingOf struct {
	*isa.Opcode
	isa.Format
	isa.Extension
}

// randomALU decodes random bits, and declines what is not ALU or has come up often enough.
func randomALU(random *rand.Rand, v variant, seen map[encodingOf]int) (isa.Inst, bool) {
	first, second := random.Uint32(), random.Uint32()
	switch random.IntN(4) {
	case 0: // SDWA or DPP
		first, second = first&0x7ffffe00|0xf9+first&1, second&random.Uint32()
	case 1, 2: // the long encodings, with few of the modifiers that most opcodes lack
		first = first&0x03ff00ff | 0xc8000000 + uint32(random.IntN(4))<<26 | first&random.Uint32()&random.Uint32()&0xff00
		second &= (0x07ffffff | random.Uint32()&random.Uint32()) >> (14 * random.IntN(2))
	}
	in, err := isa.Decode(v.target, v.lanes, binary.LittleEndian.AppendUint64(nil, join(first, second)))
	if err != nil || in.Format > isa.VOPD || in.Format == isa.SMEM || in.Op.Is(isa.Branch) {
		return in, false
	}
	key := encodingOf{in.Op, in.Format, in.Ext}
	seen[key]++
	return in, seen[key] <= *trials/40
}
