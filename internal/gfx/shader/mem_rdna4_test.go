package shader

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// A matrix lies in memory by columns. Lane l names 8 rows of a column, and must get its row as WMMA wants it.
func TestTransposingGlobalLoadsGiveEachLaneARow(t *testing.T) {
	for _, c := range []struct {
		text        string
		bits, lanes int
	}{
		{"global_load_tr_b128 v[12:15], v2, s[2:3]", 16, 32}, {"global_load_tr_b128 v[12:13], v2, s[2:3]", 16, 64},
		{"global_load_tr_b64 v[12:13], v2, s[2:3]", 8, 32}, {"global_load_tr_b64 v12, v2, s[2:3]", 8, 64},
	} {
		r := newMemRig(t, isa.GFX1200, c.lanes, c.text)
		r.setPair(2, r.buffer.Base)
		r.set(2, func(l int) int { return (l%8+l/16*8)*2*c.bits + l/8%2*c.bits + l/32<<30 })
		want := Wave{V: slices.Clone(r.V)}
		items := 256 / c.lanes
		for row := range 16 {
			for k := range 16 {
				putBits(&want, 12, k%items, row+16*(k/8)+32*(k%8/items), c.bits, bitField(r.buffer.Data, 16*k+row, c.bits))
			}
		}
		r.run(c.text)
		assert.True(t, slices.Equal(want.V, r.V), c.text)
	}
}

// runBlock runs all the parts of an instruction that issues once for each register.
func (r *memRig) runBlock(text string) {
	for op := r.code[text]; op != nil; op = r.PC {
		r.PC = nil
		op.Run(r.Wave, op)
		assert.NoError(r, r.Fault, text)
		r.Env.Access.Perform(r.Wave)
	}
}

func TestBlocksMoveTheRegistersThatM0Chooses(t *testing.T) {
	for store, load := range map[string]string{
		"global_store_block v2, v[4:35], s[2:3] offset:16": "global_load_block v[8:39], v2, s[2:3] offset:16",
		"scratch_store_block off, v[4:35], off offset:16":  "scratch_load_block v[8:39], off, off offset:16",
	} {
		r := newMemRig(t, isa.GFX1200, 32, store, load)
		r.setPair(2, r.buffer.Base)
		r.set(2, memStride(128))
		want, before := slices.Clone(r.V), slices.Clone(r.buffer.Data)
		copy(want[8][:32], want[4][:])
		copy(want[11][:32], want[7][:])
		r.S[M0] = 0b1001
		r.runBlock(store)
		r.runBlock(load)
		assert.True(t, slices.Equal(want, r.V), load)
		if store[0] == 'g' { // memory has holes where M0 does
			assert.Equal(t, r.V[7][1], binary.LittleEndian.Uint32(r.buffer.Data[128+16+12:]))
			assert.Equal(t, before[20:28], r.buffer.Data[20:28])
		}
		r.S[M0] = 0
		r.runBlock(load)
		assert.True(t, slices.Equal(want, r.V), load)
	}
}

func TestAnOrderedAddWaitsForItsTurn(t *testing.T) {
	const add = "global_atomic_ordered_add_b64 v[12:13], v2, v[4:5], s[2:3] th:TH_ATOMIC_RETURN"
	r := newMemRig(t, isa.GFX1200, 32, add)
	r.setPair(2, r.buffer.Base)
	r.setExec(1)
	binary.LittleEndian.PutUint64(r.buffer.Data, 100<<32|7)
	for _, c := range []struct {
		turn  uint32
		after uint64
	}{{8, 100<<32 | 7}, {7, 105<<32 | 8}, {8, 110<<32 | 9}} {
		before := binary.LittleEndian.Uint64(r.buffer.Data)
		r.V[2][0], r.V[4][0], r.V[5][0] = 0, c.turn, 5
		r.run(add)
		assert.Equal(t, c.after, binary.LittleEndian.Uint64(r.buffer.Data))
		assert.Equal(t, before, uint64(r.V[13][0])<<32|uint64(r.V[12][0]))
	}
}

func TestAPermuteReadsInactiveLanesOnlyIfItSaysSo(t *testing.T) {
	const plain, inactive = "ds_bpermute_b32 v12, v2, v4", "ds_bpermute_fi_b32 v13, v2, v4"
	r := newMemRig(t, isa.GFX1200, 64, plain, inactive)
	r.setExec(1 | 1<<40)
	r.V[2][0], r.V[2][40] = 4*40, 4*5
	r.run(plain)
	r.run(inactive)
	assert.Equal(t, []uint32{r.V[4][40], 0, r.V[4][40], r.V[4][5]}, []uint32{r.V[12][0], r.V[12][40], r.V[13][0], r.V[13][40]})
}

func TestPrefetchesDoNothing(t *testing.T) {
	r := newMemRig(t, isa.GFX1200, 32, "s_prefetch_inst s[2:3], 0, null, 1", "s_prefetch_inst_pc_rel 0, null, 1",
		"s_prefetch_data s[2:3], 0, null, 1", "s_prefetch_data_pc_rel 0, null, 1", "s_buffer_prefetch_data s[4:7], 0, null, 1")
	for text, op := range r.code {
		assert.Equal(t, Nop, op.Kind, text)
	}
}

func TestADescriptorScalesItsStride(t *testing.T) {
	const load = "buffer_load_b32 v12, v2, s[4:7], null idxen"
	r := newMemRig(t, isa.GFX1200, 32, load)
	r.set(2, memStride(1))
	for code, scale := range []int{1, 4, 8, 32} {
		r.setBuffer(r.buffer.Base, 4, 64)
		r.S[7] = r.S[7]&^(3<<18|3<<28) | uint32(code)<<18
		r.run(load)
		assert.Equal(t, binary.LittleEndian.Uint32(r.buffer.Data[3*4*scale:]), r.V[12][3], scale)
	}
}
