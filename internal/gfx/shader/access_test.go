package shader

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// randomOffsets returns one of the patterns that have paths of their own, in units of unit bytes.
func (r *memRig) randomOffsets(size, unit int) func(int) int {
	base, stride, noise := unit*r.rand.IntN(64), unit*r.rand.IntN(40), r.rand.Perm(256)
	return []func(int) int{
		func(l int) int { return base + l*size },
		func(int) int { return base },
		func(l int) int { return base + l*stride },
		func(l int) int { return base + l/16*stride*8 + l%16*size },
		func(l int) int { return base + l/4*stride },
		func(l int) int { return base + (63-l)*size },
		func(l int) int { return base + noise[l]*stride/unit/8*unit },
	}[r.rand.IntN(7)]
}

func (r *memRig) randomExec() lanes.Mask {
	return lanes.Mask([]uint64{^uint64(0), ^uint64(0), r.rand.Uint64(), ^uint64(0) >> r.rand.IntN(64) << r.rand.IntN(8)}[r.rand.IntN(4)])
}

var memSized = map[string]int{
	"global_store_byte v[0:1], v4, off": 1, "global_store_short v[0:1], v4, off": 2, "global_store_dword v[0:1], v4, off": 4,
	"global_store_dwordx3 v[0:1], v[4:6], off": 12, "global_store_dwordx4 v[0:1], v[4:7], off": 16,
	"global_load_ubyte v8, v[0:1], off": 1, "global_load_dword v8, v[0:1], off": 4, "global_load_dwordx4 v[8:11], v[0:1], off": 16,
	"global_atomic_add v[0:1], v4, off": 4, "global_atomic_add_x2 v[0:1], v[4:5], off": 8,
	"scratch_store_dwordx2 v2, v[4:5], off": 8, "scratch_load_dwordx2 v[8:9], v2, off": 8,
}

// randomAccess sets up one of memSized, and returns its offsets.
func (r *memRig) randomAccess(text string) func(int) int {
	size := memSized[text]
	unit := size
	if !strings.Contains(text, "atomic") {
		unit = []int{1, 4, size, size}[r.rand.IntN(4)]
	}
	offset := r.randomOffsets(size, unit)
	r.setAddresses(0, r.buffer.Base, offset)
	r.set(2, func(l int) int { return offset(l) % 32 })
	r.setExec(r.randomExec())
	return offset
}

func TestLines(t *testing.T) {
	texts := slices.DeleteFunc(slices.Sorted(maps.Keys(memSized)), func(s string) bool { return s[0] == 's' })
	r := newMemRig(t, isa.GFX942, 64, texts...)
	for range 3000 {
		text, shift := texts[r.rand.IntN(len(texts))], uint8(5+r.rand.IntN(6))
		offset, size := r.randomAccess(text), memSized[text]
		want, users := []Line{{Addr: 1}}, map[memory.PAddr]uint8{}
		for l := range lanes.Max {
			for i := range size * int(r.Exec()>>l&1) {
				at := r.buffer.PA + memory.PAddr(offset(l)+i)
				line := slices.IndexFunc(want, func(x Line) bool { return x.Addr == at>>shift<<shift })
				if line < 0 {
					line, want = len(want), append(want, Line{Addr: at >> shift << shift, Page: r.buffer.Page(uint64(offset(l) + i))})
				}
				if users[at]++; users[at] == 1 {
					want[line].Bytes++
				}
				want[line].Sectors |= 1 << (at % 1024 / 32)
				want[line].Rounds = max(want[line].Rounds, users[at])
			}
		}
		a := r.issue(text)
		got := a.Lines([]Line{{Addr: 1}}, shift)
		a.SetPages(got[1:], shift)
		require.Len(t, got, len(want))
		shared := slices.ContainsFunc(want, func(x Line) bool { return x.Rounds > 1 })
		for i := range want {
			if a.Kind != Atomic {
				want[i].Rounds = 0
				if shared && got[i].Bytes >= want[i].Bytes && got[i].Bytes <= 1<<shift {
					want[i].Bytes = got[i].Bytes // bytes that lanes share may count more than once
				}
			}
		}
		require.True(t, slices.Equal(want, got), "%s\nwant %v\ngot %v", text, want, got)
	}
}

func TestLoadsSeePendingStores(t *testing.T) {
	texts := slices.Sorted(maps.Keys(memSized))
	windowed, immediate := newMemRig(t, isa.GFX942, 64, texts...), newMemRig(t, isa.GFX942, 64, texts...)
	var pending Pending
	var loaded, refused int
	for range 300 {
		var outbox []*Deferred
		for range 8 {
			text := texts[windowed.rand.IntN(len(texts))]
			immediate.rand.IntN(len(texts))
			for _, r := range []*memRig{windowed, immediate} {
				r.randomAccess(text)
				r.noise(asBytes(r.V[4][:]))
			}
			immediate.run(text)
			a, before := windowed.issue(text), slices.Clone(windowed.V[8:12])
			switch {
			case a.Kind != Load:
				outbox = append(outbox, pending.Defer(a, windowed.Wave))
			case pending.Load(a, windowed.Wave):
				loaded++
				require.True(t, slices.Equal(immediate.V, windowed.V), text)
			default:
				refused++
				require.True(t, slices.ContainsFunc(outbox, func(d *Deferred) bool { return d.kind == Atomic }))
				require.True(t, slices.Equal(before, windowed.V[8:12]))
				copy(windowed.V, immediate.V)
			}
		}
		for _, d := range outbox {
			d.Commit()
		}
		pending.Reset()
		require.True(t, bytes.Equal(immediate.buffer.Data, windowed.buffer.Data))
		require.True(t, bytes.Equal(immediate.scratch.Data, windowed.scratch.Data))
	}
	require.Greater(t, loaded, 100)
	require.Greater(t, refused, 10)
}

func TestSpillIsReloadedWithinAWindow(t *testing.T) {
	const store, load = "scratch_store_dwordx2 off, v[4:5], off offset:8", "scratch_load_dwordx2 v[8:9], off, off offset:8"
	r := newMemRig(t, isa.GFX942, 64, store, load)
	var pending Pending
	spilled := r.V[5]
	pending.Defer(r.issue(store), r.Wave)
	r.V[5] = lanes.Reg{}
	require.True(t, pending.Load(r.issue(load), r.Wave))
	require.Equal(t, spilled, r.V[9])
}

func TestOnlyATrueOverlapWithAnAtomicDefersALoad(t *testing.T) {
	const add, load = "global_atomic_add v[0:1], v4, off", "global_load_dword v8, v[0:1], off offset:4"
	r := newMemRig(t, isa.GFX942, 64, add, load)
	var pending Pending
	r.setAddresses(0, r.buffer.Base, memStride(8))
	pending.Defer(r.issue(add), r.Wave)
	require.True(t, pending.Load(r.issue(load), r.Wave))
	r.V[0][9] += 4
	require.False(t, pending.Load(r.issue(load), r.Wave))
}

func TestCommitWakesWatchersAndOutlivesItsRegion(t *testing.T) {
	const swap, load = "global_atomic_swap v8, v[0:1], v4, off sc0", "s_load_dwordx2 s[8:9], s[2:3], 0 glc"
	r := newMemRig(t, isa.GFX942, 64, swap, load)
	region, woken := r.alloc(4096), 0
	watch := vm.Watch{Wake: func() { woken++ }}
	watch.Start(r.Program.Space, region.Base+128)
	r.setAddresses(0, region.Base, memStride(4))
	r.setPair(2, region.Base)
	var pending Pending
	first, second, third := pending.Defer(r.issue(swap), r.Wave), pending.Defer(r.issue(swap), r.Wave), pending.Defer(r.issue(load), r.Wave)
	require.Zero(t, woken)
	first.Commit()
	require.Equal(t, 1, woken)

	r.Program.Space.Free(region)
	r.S[9] = 1
	for _, d := range []*Deferred{second, third} {
		d.Commit()
		pending.Finish(d, r.Wave)
	}
	require.Zero(t, r.V[8])
	require.Zero(t, r.S[9])
}

func TestAtomicsAreAtomicAgainstHostThreads(t *testing.T) {
	const add32, add64, rounds = "global_atomic_add v[0:1], v4, off", "global_atomic_add_x2 v[0:1], v[4:5], off offset:8", 2000
	r := newMemRig(t, isa.GFX942, 64, add32, add64)
	region, err := r.Program.Space.Alloc(4096, sim.Host, vm.Native)
	require.NoError(t, err)
	r.setAddresses(0, region.Base, memStride(0))
	r.setAddresses(4, 1, memStride(0))
	narrow, wide := (*atomic.Uint32)(unsafe.Pointer(&region.Data[0])), (*atomic.Uint64)(unsafe.Pointer(&region.Data[8]))
	var host sync.WaitGroup
	host.Go(func() {
		for range 64 * rounds {
			narrow.Add(1)
			wide.Add(1)
		}
	})
	for range rounds {
		r.run(add32)
		r.run(add64)
	}
	host.Wait()
	require.EqualValues(t, 2*64*rounds, narrow.Load())
	require.EqualValues(t, 2*64*rounds, wide.Load())
}
