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

func TestBankConflicts(t *testing.T) {
	const read, read2, write, add = "ds_read_b32 v8, v2", "ds_read2_b32 v[8:9], v2 offset1:3", "ds_write_b32 v2, v4", "ds_add_u32 v2, v4"
	const byteRead, read64, read128, write128 = "ds_read_u8 v8, v2", "ds_read_b64 v[8:9], v2", "ds_read_b128 v[8:11], v2", "ds_write_b128 v2, v[4:7]"
	r := newMemRig(t, isa.GFX942, 64, read, read2, write, add, byteRead, read64, read128, write128)
	r.LDS = make([]byte, 64<<10)
	// Lanes 0-3 and 4-7 fall in the same banks, but 0-3 and 20-23 do not.
	halves := func(l int) int { return l%4*16 + l%16/4*128 + l/16%2*64 }
	for _, c := range []struct {
		text    string
		address func(int) int
		want    LDSUse
	}{
		{read, memStride(4), LDSUse{2, 0, 0, 1}},
		{read, memStride(0), LDSUse{2, 0, 0, 1}},
		{read, memStride(8), LDSUse{4, 2, 0, 1}},
		{read, memStride(128), LDSUse{64, 62, 0, 1}},
		{read, memStride(1024), LDSUse{64, 62, 0, 1}},
		{read, memStride(132), LDSUse{2, 0, 0, 1}},
		{read, func(l int) int { return l % 2 * 8192 }, LDSUse{4, 2, 0, 1}},
		{read, func(l int) int { return 4*l + 1 }, LDSUse{4, 2, 0, 1}}, // 33 dwords for 32 lanes
		{read2, memStride(16), LDSUse{16, 12, 0, 2}},
		{byteRead, memStride(1), LDSUse{2, 0, 0, 1}},
		{write, memStride(64), LDSUse{32, 30, 1, 0}},
		{add, memStride(4), LDSUse{2, 0, 1, 0}},
		{add, memStride(0), LDSUse{64, 62, 1, 0}},
		{read64, memStride(8), LDSUse{4, 0, 0, 2}},
		{read64, memStride(128), LDSUse{64, 60, 0, 2}},
		{read128, memStride(16), LDSUse{8, 0, 0, 4}},
		{read128, halves, LDSUse{8, 0, 0, 4}},
		{write128, halves, LDSUse{16, 8, 4, 0}},
	} {
		for _, base := range []int{0, 16, 52} { // the later ones find the pattern remembered
			r.set(2, func(l int) int { return base + c.address(l) })
			r.run(c.text)
			assert.Equal(t, c.want, r.Env.LDS, "%s, lane 1 at %d+%d", c.text, base, c.address(1))
		}
	}
	r.set(2, memStride(128))
	r.setExec(0xf)
	r.run(read)
	assert.Equal(t, LDSUse{5, 3, 0, 1}, r.Env.LDS, "inactive lanes conflict with nothing")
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
			require.Equal(t, r.Env.LDS, warm.LDS)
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
		require.Equal(t, LDSUse{2, 0, 1, 1}, r.Env.LDS)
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
