package shader

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

func memTiles(row, column int) func(int) int {
	return func(l int) int { return l/16*row + l%16*column }
}

func memScattered(l int) int { return (l*l*7919 + l*104729) % 16381 * 4 }

// memSamples has v2 hold the offsets, and v[0:1] the addresses that they give in the buffer.
var memSamples = []struct {
	name, instruction string
	offset            func(lane int) int
	off               lanes.Mask
}{
	{"scalar", "s_load_dwordx4 s[12:15], s[2:3], 0x10", memStride(0), 0},
	{"load", "global_load_dword v8, v[0:1], off", memStride(4), 0},
	{"load/base", "global_load_dword v8, v2, s[2:3]", memStride(4), 0},
	{"load/tail", "global_load_dword v8, v[0:1], off", memStride(4), 0xfff << 52},
	{"load/holes", "global_load_dword v8, v[0:1], off", memStride(4), 0x5555555555555555},
	{"load/uniform", "global_load_dword v8, v[0:1], off", memStride(0), 0},
	{"load/tile", "global_load_dword v8, v[0:1], off", memTiles(4096, 4), 0},
	{"load/strided", "global_load_dword v8, v[0:1], off", memStride(1024), 0},
	{"load/scattered", "global_load_dword v8, v[0:1], off", memScattered, 0},
	{"load/x2", "global_load_dwordx2 v[8:9], v[0:1], off", memStride(8), 0},
	{"load/x4", "global_load_dwordx4 v[8:11], v[0:1], off", memStride(16), 0},
	{"load/short", "global_load_ushort v8, v[0:1], off", memStride(2), 0},
	{"load/flat", "flat_load_dword v8, v[0:1]", memStride(4), 0},
	{"load/buffer", "buffer_load_dword v8, v2, s[4:7], 0 offen", memStride(4), 0},
	{"load/scratch", "scratch_load_dword v8, off, s0 offset:16", memStride(0), 0},
	{"load/scratch/x4", "scratch_load_dwordx4 v[8:11], off, s0 offset:16", memStride(0), 0},
	{"load/scratch/indexed", "scratch_load_dword v8, v2, off", func(l int) int { return l * 7 % 16 * 4 }, 0},
	{"store", "global_store_dword v[0:1], v8, off", memStride(4), 0},
	{"store/x4", "global_store_dwordx4 v[0:1], v[8:11], off", memStride(16), 0},
	{"store/strided", "global_store_dword v[0:1], v8, off", memStride(1024), 0},
	{"store/scattered", "global_store_dword v[0:1], v8, off", memScattered, 0},
	{"atomic", "global_atomic_add v[0:1], v8, off", memStride(4), 0},
	{"atomic/uniform", "global_atomic_add v[0:1], v8, off", memStride(0), 0},
	{"atomic/scattered", "global_atomic_add v[0:1], v8, off", memScattered, 0},
	{"atomic/f32", "global_atomic_add_f32 v[0:1], v8, off", memStride(4), 0},
	{"lds/read", "ds_read_b32 v8, v2 offset:64", memStride(4), 0},
	{"lds/read2", "ds_read2_b32 v[8:9], v2 offset1:16", memTiles(0, 4), 0},
	{"lds/read128/broadcast", "ds_read_b128 v[8:11], v2", memTiles(64, 0), 0},
	{"lds/read128", "ds_read_b128 v[8:11], v2", memStride(16), 0},
	{"lds/read/conflict", "ds_read_b32 v8, v2", memStride(128), 0},
	{"lds/write", "ds_write_b32 v2, v8", memStride(4), 0},
	{"lds/add", "ds_add_u32 v2, v8", memStride(12), 0},
	{"lds/bpermute", "ds_bpermute_b32 v8, v2, v9", memScattered, 0},
}

// memEachSample passes a function that does what a compute unit does for the instruction, apart from timing.
// Its second function is an f32 FMA.
func memEachSample(t testing.TB, visit func(name string, r *memRig, step, fma func())) {
	const reference = "v_fma_f32 v16, v17, v18, v19"
	instructions := []string{reference}
	for _, s := range memSamples {
		instructions = append(instructions, s.instruction)
	}
	r := newMemRig(t, isa.GFX942, 64, instructions...)
	r.setPair(2, r.buffer.Base)
	r.setBuffer(r.buffer.Base, 0, memRigBytes)
	for reg := 17; reg < 20; reg++ {
		r.set(reg, func(int) int { return int(math.Float32bits(1.5)) })
	}
	fma := r.code[reference]
	var pending Pending
	var lines []Line
	for _, s := range memSamples {
		r.set(2, s.offset)
		r.setAddresses(0, r.buffer.Base, s.offset)
		r.setExec(^s.off)
		op, w, a := r.code[s.instruction], r.Wave, &r.Env.Access
		visit(s.name, r, func() {
			if op.Run(w, op); op.Kind == LDS {
				return
			}
			switch lines = a.Lines(lines[:0], 7); {
			case op.Kind == SMEM:
				a.Perform(w)
			case a.Kind == Load:
				pending.Load(a, w)
			default:
				pending.Defer(a, w).Commit()
				pending.Reset()
			}
		}, func() { fma.Run(w, fma) })
		require.NoError(t, r.Fault, s.name)
	}
}

func TestMemoryInstructionsDoNotAllocate(t *testing.T) {
	memEachSample(t, func(name string, _ *memRig, step, _ func()) {
		require.Zero(t, testing.AllocsPerRun(10, step), name)
	})
}

// BenchmarkMemory reports what moving a lane's dword costs, in lane operations of v_fma_f32 timed alongside.
func BenchmarkMemory(b *testing.B) {
	memEachSample(b, func(name string, r *memRig, step, fma func()) {
		b.Run(name, func(b *testing.B) {
			r.Env.LDS, r.Env.Access.Bytes = LDSAccess{}, 0
			for b.Loop() {
				step()
			}
			dwords := max(dwordsOf(r.Env.Access.Bytes), int(r.Env.LDS.In), int(r.Env.LDS.Out))
			if name == "scalar" { // which has no lanes, and counts as one instruction
				dwords = 1
			}
			start := time.Now()
			for range b.N {
				fma()
			}
			b.ReportMetric(b.Elapsed().Seconds()/time.Since(start).Seconds()/float64(dwords), "fma/lane-op")
		})
	})
}

// BenchmarkLDSNewPattern is a histogram's case, in which no pattern of addresses repeats.
func BenchmarkLDSNewPattern(b *testing.B) {
	for name, instruction := range map[string]string{"read": "ds_read_b32 v8, v2", "add": "ds_add_u32 v2, v8"} {
		r := newMemRig(b, isa.GFX942, 64, instruction)
		patterns := make([]lanes.Reg, 4096)
		for i := range patterns {
			r.set(2, func(int) int { return 4 * r.rand.IntN(256) })
			patterns[i] = r.V[2]
		}
		op := r.code[instruction]
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				r.V[2] = patterns[i%4096]
				op.Run(r.Wave, op)
			}
		})
	}
}

// BenchmarkLoadAfterStore is a load that overlaps a store of the same window, just as it was stored or not.
func BenchmarkLoadAfterStore(b *testing.B) {
	const store = "global_store_dword v[0:1], v8, off"
	for name, load := range map[string]string{
		"same": "global_load_dword v8, v[0:1], off", "shifted": "global_load_dword v8, v[0:1], off offset:4",
	} {
		r := newMemRig(b, isa.GFX942, 64, store, load)
		r.setAddresses(0, r.buffer.Base, memStride(4))
		first, second, w := r.code[store], r.code[load], r.Wave
		var pending Pending
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				first.Run(w, first)
				d := pending.Defer(&w.Env.Access, w)
				second.Run(w, second)
				pending.Load(&w.Env.Access, w)
				d.Commit()
				pending.Reset()
			}
		})
	}
}
