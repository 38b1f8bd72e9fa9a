package shader

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// bitField reads an item from densely packed bytes.
func bitField(data []byte, item, bits int) (v uint64) {
	for i := range bits {
		at := item*bits + i
		v |= uint64(data[at/8]>>(at%8)&1) << i
	}
	return v
}

// Each 16 lanes load a matrix of 16 columns that lies in LDS by rows, and each lane must get its column.
func TestTransposingLDSReadsGiveEachLaneAColumn(t *testing.T) {
	const columns, pitch = 16, 48
	for text, c := range map[string]struct{ bits, rows int }{
		"ds_read_b64_tr_b16 v[12:13], v2 offset:32": {16, 4}, "ds_read_b64_tr_b8 v[12:13], v2 offset:32": {8, 8},
		"ds_read_b64_tr_b4 v[12:13], v2 offset:32": {4, 16}, "ds_read_b96_tr_b6 v[12:14], v2 offset:32": {6, 16},
	} {
		r := newMemRig(t, isa.GFX950, 64, text)
		lanesPerRow := columns / c.rows
		r.set(2, func(lane int) int { return lane/lanesPerRow*pitch + lane%lanesPerRow*8 })
		want := Wave{V: slices.Clone(r.V)}
		for lane := range 64 {
			for row := range c.rows {
				putBits(&want, 12, row, lane, c.bits, bitField(r.LDS[32+(lane/columns*c.rows+row)*pitch:], lane%columns, c.bits))
			}
		}
		r.run(text)
		assert.True(t, slices.Equal(want.V, r.V), text)
	}
}

func TestLoadsIntoLDSReachAll160KiB(t *testing.T) {
	const load, at = "global_load_lds_dwordx4 v2, s[2:3]", 159 << 10
	r := newMemRig(t, isa.GFX950, 64, load)
	r.LDS, r.S[M0] = make([]byte, 160<<10), at
	r.set(2, memStride(16))
	r.setPair(2, r.buffer.Base)
	r.run(load)
	assert.Equal(t, r.buffer.Data[:1<<10], r.LDS[at:])
}
