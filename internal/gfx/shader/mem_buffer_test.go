package shader

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

var memGenerations = []isa.Target{isa.GFX700, isa.GFX803, isa.GFX900, isa.GFX942, isa.GFX1030, isa.GFX1100}

// within returns the buffer's dword at an offset if the condition holds, and zero otherwise.
func (r *memRig) within(condition bool, at int) uint32 {
	if condition {
		return memDword(r.buffer.Data, at)
	}
	return 0
}

func TestRawBufferBoundsApplyToEachDword(t *testing.T) {
	const load, store = "buffer_load_dwordx4 v[8:11], v2, s[4:7], 0 offen offset:16", "buffer_store_dwordx4 v[4:7], v2, s[4:7], 0 offen offset:16"
	for _, target := range memGenerations {
		r := newMemRig(t, target, 64, load, store)
		for _, records := range []int{0, 16, 336, 344, memRigBytes} {
			r.setBuffer(r.buffer.Base, 0, uint32(records))
			r.set(2, memStride(16))
			r.V[2][63] = 0x80000000 // how libraries mask a lane
			inside := func(l, i int) bool { return l < 63 && 16+16*l+4*i < records }

			var pending Pending
			d := pending.Defer(r.issue(load), r.Wave)
			require.NoError(t, r.Fault)
			d.Commit()
			pending.Finish(d, r.Wave)
			want := slices.Clone(r.buffer.Data)
			for i := range 4 {
				r.requireLanes(8+i, func(l int) uint32 { return r.within(inside(l, i), 16+16*l+4*i) })
				r.noise(asBytes(r.V[8+i][:]))
				r.noise(asBytes(r.V[4+i][:]))
				for l := range 64 {
					if inside(l, i) {
						binary.LittleEndian.PutUint32(want[16+16*l+4*i:], r.V[4+i][l])
					}
				}
			}
			r.run(store)
			require.Equal(t, want, r.buffer.Data, "%v with %d records", target, records)
		}
	}
}

func TestBufferBoundsByGeneration(t *testing.T) {
	const raw, indexed = "buffer_load_dword v8, v2, s[4:7], s8 offen", "buffer_load_dword v8, v[2:3], s[4:7], 0 idxen offen"
	const scalar = "s_buffer_load_dwordx4 s[12:15], s[4:7], s8"
	for _, target := range memGenerations {
		r := newMemRig(t, target, 64, raw, indexed, scalar)
		r.setBuffer(r.buffer.Base, 0, 42)
		r.set(2, memStride(4))
		r.S[8] = 8
		r.run(raw)
		// gfx9 leaves the scalar offset out of the check; RDNA also wants the whole dword inside.
		lanesInside := map[int]int{7: 9, 8: 9, 9: 11, 10: 8, 11: 8}[target.Major()]
		r.requireLanes(8, func(l int) uint32 { return r.within(l < lanesInside, 8+4*l) })

		r.setBuffer(r.buffer.Base, 0, 16)
		r.S[14], r.S[15] = 1, 1
		r.run(scalar)
		require.Equal(t, []uint32{r.within(true, 8), r.within(true, 12), 0, 0}, r.S[12:16])

		records := uint32(10)
		if target == isa.GFX803 {
			records *= 24
		}
		r.setBuffer(r.buffer.Base, 24, records)
		r.S[7] &^= 3 << 28
		r.set(2, memStride(1))
		r.set(3, func(int) int { return 4 })
		r.run(indexed)
		r.requireLanes(8, func(l int) uint32 { return r.within(l < 10, 24*l+4) })

		r.S[7] &^= 0x7f << 12
		r.run(indexed)
		r.requireLanes(8, func(int) uint32 { return 0 }) // no format means unbound
	}
}

func TestRDNAOutOfBoundsSelect(t *testing.T) {
	const load = "buffer_load_dword v8, v[2:3], s[4:7], 0 idxen offen"
	r := newMemRig(t, isa.GFX1100, 64, load)
	r.set(2, func(l int) int { return l / 8 })
	r.set(3, func(l int) int { return l % 8 * 4 })
	for mode, inside := range []func(index, offset int) bool{
		func(index, offset int) bool { return index < 6 && offset+4 <= 12 },
		func(index, _ int) bool { return index < 6 },
		func(_, _ int) bool { return true },
		func(_, offset int) bool { return offset+4 <= 6 },
	} {
		r.setBuffer(r.buffer.Base, 12, 6)
		r.S[7] = r.S[7]&^(3<<28) | uint32(mode)<<28
		r.run(load)
		r.requireLanes(8, func(l int) uint32 { return r.within(inside(l/8, l%8*4), l/8*12+l%8*4) })
	}
}

func TestAddr64(t *testing.T) {
	const load = "buffer_load_dword v8, v[0:1], s[4:7], 4 addr64 offset:8"
	r := newMemRig(t, isa.GFX700, 64, load)
	r.setBuffer(0x100, 0, 0)
	r.setAddresses(0, r.buffer.Base, memStride(12))
	r.run(load)
	r.requireLanes(8, func(l int) uint32 { return r.within(true, 0x100+12+12*l) })
}

func TestSwizzledBuffer(t *testing.T) {
	const load = "buffer_load_dwordx2 v[8:9], v[2:3], s[4:7], 32 idxen offen"
	for _, c := range []struct {
		target         isa.Target
		second, fourth uint32
		element        int
	}{{isa.GFX803, 1 << 31, 2 << 19, 8}, {isa.GFX900, 1 << 31, 0, 4}, {isa.GFX1030, 1 << 31, 0, 4}, {isa.GFX1100, 3 << 30, 0, 16}} {
		const stride, indices = 48, 16
		r := newMemRig(t, c.target, 64, load)
		r.setBuffer(r.buffer.Base, stride, 1000)
		r.S[5], r.S[7] = r.S[5]|c.second, r.S[7]|c.fourth|1<<21
		r.set(2, memStride(3))
		r.set(3, func(l int) int { return l % 6 * 8 })
		r.run(load)
		for i := range 2 {
			r.requireLanes(8+i, func(l int) uint32 {
				index, offset := 3*l, l%6*8+4*i
				return r.within(true, 32+(index/indices*stride+offset/c.element*c.element)*indices+index%indices*c.element+offset%c.element)
			})
		}
	}
}

func TestScratchDescriptorAndFlatScratchAgree(t *testing.T) {
	const store, load = "buffer_store_dwordx2 v[4:5], v2, s[4:7], s8 offen offset:8", "flat_load_dwordx2 v[8:9], v[0:1]"
	for _, target := range memGenerations {
		r := newMemRig(t, target, target.DefaultWaveSize(), store, load)
		*(*[4]uint32)(r.S[4:]) = ScratchDescriptor(target, r.Program.WaveSize, r.scratch.Base-1024)
		r.S[8] = 1024
		for _, offset := range []func(int) int{memStride(0), func(l int) int { return l % 5 * 4 }, func(l int) int { return l % 7 }} {
			r.noise(asBytes(r.V[5][:]))
			r.set(2, offset)
			r.setAddresses(0, 2<<48+8, offset)
			r.run(store)
			r.run(load)
			r.requireLanes(9, func(l int) uint32 { return r.V[5][l] })
			require.Equal(t, r.V[5][0], memDword(r.scratch.Data, 3*4*r.Program.WaveSize))
		}
	}
}

func TestBufferFormats(t *testing.T) {
	f := math.Float32bits
	cases := []struct {
		format     string
		memory     uint32
		components [4]uint32
		saturating [4]uint32 // other components that store the same
	}{
		{"8_8_8_8,UNORM", 0xff33_8000, [4]uint32{0, f(128.0 / 255), f(0.2), f(1)}, [4]uint32{f(-3), f(0.5), f(0.201), f(7)}},
		{"8_8_8_8,SNORM", 0x007f_81c0, [4]uint32{f(-64.0 / 127), f(-1), f(1), 0}, [4]uint32{f(-0.5), f(-2), f(2), 0x7fc00000}},
		{"8_8,USCALED", 0xff03, [4]uint32{f(3), f(255)}, [4]uint32{f(3), f(300)}},
		{"16_16,SSCALED", 0x8000_fffd, [4]uint32{f(-3), f(-32768)}, [4]uint32{f(-3), f(-1e9)}},
		{"16_16,SINT", 0x7fff_fffe, [4]uint32{0xfffffffe, 0x7fff}, [4]uint32{0xfffffffe, 0x12345}},
		{"16_16,FLOAT", 0xc100_3c00, [4]uint32{f(1), f(-2.5)}, [4]uint32{f(1.0001), f(-2.5)}},
		{"2_10_10_10,UINT", 3<<30 | 1023<<20 | 2<<10 | 1, [4]uint32{1, 2, 1023, 3}, [4]uint32{1, 2, 5000, 4}},
		{"10_10_10_2,UINT", 7<<22 | 6<<12 | 5<<2 | 3, [4]uint32{3, 5, 6, 7}, [4]uint32{9, 5, 6, 7}},
		{"10_11_11,FLOAT", (16<<5|16)<<22 | 0<<11 | 15<<6, [4]uint32{f(1), 0, f(3)}, [4]uint32{f(1), f(-1), f(3)}},
		{"32,FLOAT", 0x7f800001, [4]uint32{0x7f800001}, [4]uint32{0x7f800001}},
	}
	for _, target := range []isa.Target{isa.GFX900, isa.GFX1030, isa.GFX1100} {
		var texts []string
		for _, c := range cases {
			data, number, _ := strings.Cut(c.format, ",")
			format := "format:[BUF_DATA_FORMAT_" + data + ",BUF_NUM_FORMAT_" + number + "]"
			texts = append(texts, "tbuffer_load_format_xyzw v[8:11], off, s[4:7], 0 "+format, "tbuffer_store_format_xyzw v[8:11], off, s[4:7], 0 "+format)
		}
		r := newMemRig(t, target, 64, texts...)
		r.setBuffer(r.buffer.Base, 0, 64)
		r.setExec(1)
		for i, c := range cases {
			binary.LittleEndian.PutUint32(r.buffer.Data, c.memory)
			r.run(texts[2*i])
			assert.Equal(t, c.components, [4]uint32{r.V[8][0], r.V[9][0], r.V[10][0], r.V[11][0]}, c.format)
			for _, components := range [][4]uint32{c.components, c.saturating} {
				clear(r.buffer.Data[:4])
				r.V[8][0], r.V[9][0], r.V[10][0], r.V[11][0] = components[0], components[1], components[2], components[3]
				r.run(texts[2*i+1])
				assert.Equal(t, c.memory, memDword(r.buffer.Data, 0), c.format)
			}
		}
	}
}

func TestDescriptorSelectsChannels(t *testing.T) {
	const load, half = "buffer_load_format_xyzw v[8:11], v2, s[4:7], 0 offen", "buffer_load_format_d16_xy v12, v2, s[4:7], 0 offen"
	r := newMemRig(t, isa.GFX900, 64, load, half)
	r.setBuffer(r.buffer.Base, 0, 8)
	r.S[7] = 5 | 4<<3 | 0<<6 | 1<<9 | 7<<12 | 11<<15 // G, R, 0, 1 of 32_32_FLOAT
	r.set(2, memStride(8))
	red, green, one := math.Float32bits(1+0x1p-10-0x1p-20), math.Float32bits(-2), math.Float32bits(1)
	binary.LittleEndian.PutUint64(r.buffer.Data, uint64(green)<<32|uint64(red))
	r.run(load)
	require.Equal(t, []uint32{green, red, 0, one}, []uint32{r.V[8][0], r.V[9][0], r.V[10][0], r.V[11][0]})
	require.Equal(t, []uint32{0, 0, 0, one}, []uint32{r.V[8][1], r.V[9][1], r.V[10][1], r.V[11][1]}, "out of range")
	r.run(half)
	require.EqualValues(t, 0x3c00_c000, r.V[12][0], "f32 is truncated to f16")
}

func TestBothSwizzleBitsAreLinearOnlyWithACaveat(t *testing.T) {
	const load = "buffer_load_dword v12, v2, s[4:7], 0 offen"
	// Swizzled, with the index 0 and 8 records to a group, each dword lies 8 dwords after the last.
	for target, want := range map[isa.Target]struct {
		step   int
		caveat Caveat
	}{isa.GFX950: {4, SwizzleIgnored}, isa.GFX90A: {32, NoCaveat}} {
		r := newMemRig(t, target, 64, load)
		r.set(2, memStride(4))
		r.setBuffer(r.buffer.Base, 3<<14|8192, memRigBytes)
		r.run(load)
		for lane := range 64 {
			assert.Equal(t, r.buffer.Data[lane*want.step:][:4], asBytes(r.V[12][lane:lane+1]), "%v, lane %d", target, lane)
		}
		assert.Equal(t, want.caveat, r.Env.Caveat, target)
	}
}
