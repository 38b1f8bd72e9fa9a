package shader

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// ldsAddresses returns, for each part of an access, the address of each lane that was in range.
func ldsAddresses(a *LDSAccess) (parts []lanes.Reg) {
	for _, part := range a.Parts() {
		var at lanes.Reg
		for m := part.Mask &^ part.Outside; m != 0; m &= m - 1 {
			at[firstLane(m)] = part.Low + part.At[firstLane(m)] - part.Min
		}
		parts = append(parts, at)
	}
	return parts
}

func TestAnLDSInstructionReportsItsAddressesAndTraffic(t *testing.T) {
	for text, want := range map[string]struct {
		offsets []uint32
		in, out uint8
	}{
		"ds_read_b32 v8, v2":                {[]uint32{0}, 0, 1},
		"ds_read2_b32 v[8:9], v2 offset1:3": {[]uint32{0, 12}, 0, 2},
		"ds_read_u8 v8, v2":                 {[]uint32{0}, 0, 1},
		"ds_read_b64 v[8:9], v2":            {[]uint32{0}, 0, 2},
		"ds_read_b128 v[8:11], v2":          {[]uint32{0}, 0, 4},
		"ds_write_b32 v2, v4":               {[]uint32{0}, 1, 0},
		"ds_write_b128 v2, v[4:7]":          {[]uint32{0}, 4, 0},
		"ds_add_u32 v2, v4":                 {[]uint32{0}, 1, 0},
	} {
		r := newMemRig(t, isa.GFX942, 64, text)
		r.LDS = make([]byte, 64<<10)
		for _, base := range []uint32{0, 16} { // the second finds the pattern remembered
			r.set(2, func(l int) int { return int(base) + 32*l })
			r.run(text)
			parts := ldsAddresses(&r.Env.LDS)
			require.Len(t, parts, len(want.offsets), text)
			for i, offset := range want.offsets {
				assert.Equal(t, base+32*5+offset, parts[i][5], text)
			}
			assert.Equal(t, []uint8{want.in, want.out}, []uint8{r.Env.LDS.In, r.Env.LDS.Out}, text)
		}
	}
}

// Which patterns an Env remembers depends on the number of threads, so it must not show.
func TestLDSPatternsLeaveNoTrace(t *testing.T) {
	texts := []string{"ds_read_b32 v8, v2 offset:8", "ds_read_u16 v8, v2", "ds_read_b96 v[8:10], v2", "ds_read2_b64 v[8:11], v2 offset0:9 offset1:2"}
	for _, target := range []isa.Target{isa.GFX803, isa.GFX942} {
		r := newMemRig(t, target, 64, texts...)
		warm := r.Env
		for range 1500 {
			text, base, stride := texts[r.rand.IntN(4)], r.rand.IntN(9000)-600, []int{0, 4, 6, 16, 72, -8}[r.rand.IntN(6)]
			r.set(2, func(l int) int { return base + l*stride })
			r.V[2][40] += uint32(r.rand.IntN(2) * 128)
			r.setExec([]lanes.Mask{^lanes.Mask(0), 0xff00ff00ff00}[r.rand.IntN(2)])
			r.Env = warm
			r.run(text)
			got := slices.Clone(r.V[8:12])
			r.Env = new(Env)
			r.run(text)
			require.Equal(t, ldsAddresses(&r.Env.LDS), ldsAddresses(&warm.LDS))
			require.True(t, slices.Equal(r.V[8:12], got))
		}
	}
}

func TestLDSOutOfRange(t *testing.T) {
	const read, write = "ds_read2_b32 v[8:9], v2 offset1:4", "ds_write_b32 v2, v4 offset:16"
	for target, limit := range map[isa.Target]int{isa.GFX700: 4096, isa.GFX803: 4096, isa.GFX900: memRigLDS, isa.GFX1100: memRigLDS} {
		r := newMemRig(t, target, 64, read, write)
		r.S[M0] = 4096
		for _, start := range []int{limit - 100, -32} {
			r.set(2, func(l int) int { return start + 4*l })
			inside := func(at int) bool { return at >= 0 && at < limit }
			r.run(read)
			for i := range 2 {
				r.requireLanes(8+i, func(l int) uint32 {
					if at := start + 4*l + 16*i; inside(at) {
						return memDword(r.LDS, at)
					}
					return 0
				})
			}
			want := slices.Clone(r.LDS)
			for l := range 64 {
				if at := start + 4*l + 16; inside(at) {
					copy(want[at:], asBytes(r.V[4][l:l+1]))
				}
			}
			r.run(write)
			require.Equal(t, want, r.LDS)
		}
	}
}

func TestLDSAlignment(t *testing.T) {
	const read, add, twice = "ds_read_b64 v[8:9], v2", "ds_add_u32 v2, v4", "ds_write2_b32 v2, v4, v5 offset0:1 offset1:1"
	r := newMemRig(t, isa.GFX803, 64, read)
	r.set(2, memStride(5))
	r.run(read)
	r.requireLanes(8, func(l int) uint32 { return memDword(r.LDS, 5*l&^7) })

	r = newMemRig(t, isa.GFX900, 64, add, twice)
	r.set(2, memStride(6))
	before := slices.Clone(r.LDS)
	r.issue(add)
	require.ErrorContains(t, r.Fault, "multiple of 4")
	require.Equal(t, before, r.LDS)
	r.run(twice)
	r.requireLanes(4, func(l int) uint32 { return memDword(r.LDS, 6*l+4) }) // equal offsets write only the first value
}

func TestPermutes(t *testing.T) {
	const pull, push = "ds_bpermute_b32 v4, v2, v4 offset:8", "ds_permute_b32 v8, v2, v5 offset:8"
	for target, reach := range map[isa.Target]int{isa.GFX803: 64, isa.GFX942: 64, isa.GFX1100: 32} {
		r := newMemRig(t, target, 64, pull, push)
		exec := lanes.Mask(r.rand.Uint64())
		r.setExec(exec)
		before, wantPull, wantPush := slices.Clone(r.V), r.V[4], r.V[8]
		var pushed lanes.Reg
		for l := range 64 {
			if other := l/reach*reach + int(r.V[2][l]+8)/4%reach; exec>>l&1 != 0 {
				wantPull[l], pushed[other] = before[4][other]*uint32(exec>>other&1), before[5][l]
			}
		}
		for l := range 64 {
			if exec>>l&1 != 0 {
				wantPush[l] = pushed[l]
			}
		}
		r.run(pull)
		require.Equal(t, LDSAccess{Form: LDSCrossLane, In: 1, Out: 1}, r.Env.LDS)
		r.run(push)
		require.Equal(t, wantPull, r.V[4])
		require.Equal(t, wantPush, r.V[8])
	}
}

// The rows for FFTs and rotations are the first lanes of the CDNA3 manual's examples, which count from 1.
func TestSwizzle(t *testing.T) {
	rows := map[int][]uint32{
		0xe000: {1, 0x11, 9, 0x19, 5, 0x15, 0xd, 0x1d}, 0xe010: {1, 9, 5, 0xd, 3, 0xb, 7, 0xf}, 0xe01f: {1, 2, 3, 4, 5, 6, 7, 8},
		0xc020: {2, 3, 4, 5, 6, 7, 8, 9}, 0xc420: {0x20, 1, 2, 3, 4, 5, 6, 7}, 0xc021: {1, 4, 3, 6, 5, 8, 7, 0xa}, 0xc421: {0x1f, 2, 1, 4, 3, 6, 5, 8},
		0x801b: {4, 3, 2, 1, 8, 7, 6, 5}, 0x10<<10 | 0x1f: {17, 18, 19, 20, 21, 22, 23, 24}, 2<<5 | 0x1c: {3, 3, 3, 3, 7, 7, 7, 7},
	}
	text := func(control int) string { return fmt.Sprint("ds_swizzle_b32 v8, v4 offset:", control) }
	texts := []string{"ds_nop"}
	for control := range rows {
		texts = append(texts, text(control))
	}
	r := newMemRig(t, isa.GFX942, 64, texts...)
	r.set(4, func(l int) int { return l + 1 })
	for control, want := range rows {
		r.run(text(control))
		assert.Equal(t, want, r.V[8][:8], "%#x", control)
		assert.Equal(t, want[0]+32, r.V[8][32], "%#x", control)
	}
	r.setExec(7)
	r.run(text(0x801b))
	assert.Equal(t, []uint32{0, 3, 2}, r.V[8][:3])
	before := r.state()
	r.run("ds_nop")
	assert.Equal(t, before, r.state())
}

func TestAppendAndConsume(t *testing.T) {
	const add, subtract = "ds_append v8 offset:4", "ds_consume v9 offset:4"
	r := newMemRig(t, isa.GFX900, 64, add, subtract)
	r.S[M0] = 64
	start, untouched := memDword(r.LDS, 68), r.V[8][0]
	r.setExec(0x1f0)
	r.run(add)
	r.setExec(0x30)
	r.run(subtract)
	assert.Equal(t, []uint32{untouched, start, start + 5, start + 3}, []uint32{r.V[8][0], r.V[8][8], r.V[9][4], memDword(r.LDS, 68)})
}
