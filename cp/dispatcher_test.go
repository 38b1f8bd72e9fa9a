package cp_test

import (
	_ "embed"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func TestEveryWorkItemOfAPartialGridGetsItsIDs(t *testing.T) {
	grid, block := [3]int{19, 7, 9}, [3]int{8, 3, 5}
	check := func(t *testing.T, r *rig) {
		out, got := r.words(3*grid[0]*grid[1]*grid[2] + 1)
		r.ok(r.Launch(r.kernel("ids"), hip.LaunchConfig{Items: hip.Dim3{X: grid[0], Y: grid[1], Z: grid[2]},
			Block: hip.Dim3{X: block[0], Y: block[1], Z: block[2]}}, out))
		r.ok(r.DeviceSynchronize())
		var want []uint32
		for i := range len(got) / 3 {
			local, group, size := 0, 0, 1
			for d, id := range []int{i % grid[0], i / grid[0] % grid[1], i / grid[0] / grid[1]} {
				local |= id % block[d] << (10 * d)
				group |= id / block[d] << (10 * d)
				size *= min(block[d], grid[d]-id/block[d]*block[d])
			}
			want = append(want, uint32(local), uint32(group), uint32(size))
		}
		assert.Equal(t, append(want, 0), got)
	}
	forEach(t, generations, check)
	for _, name := range generations {
		check(t, openWith(t, machine.Options{Functional: true}, name))
	}
}

// stateful launches the kernel of that name, and returns a function that waits for it and checks its result.
func (r *rig) stateful(s *hip.Stream, groups, rounds int) (check func()) {
	const size, live = 256, 192
	out, got := r.words(groups * live)
	r.launch(s, r.kernel("stateful"), groups, size, out, rounds)
	return func() {
		r.ok(r.StreamSynchronize(s))
		want := make([]uint32, len(got))
		for at := range want {
			g, i := at/live, at%live
			for round := range rounds {
				want[at] += uint32(g*1000 + (i+1)%live + round + g + i + round%16)
			}
		}
		require.True(r.t, slices.Equal(want, got), "the sums are wrong")
	}
}

func TestWavesHaveScratchOfTheirOwn(t *testing.T) {
	forEach(t, generations, func(_ *testing.T, r *rig) { r.stateful(nil, 20, 17)() })
}

//go:embed testdata/recurse.hsaco
var recurse []byte

func TestRecursionGetsADynamicStack(t *testing.T) {
	forEach(t, []string{"r9-nano", "mi210", "mi300x", "mi355x", "rx6900xt", "rx7900xtx", "rx9070xt"}, func(t *testing.T, r *rig) {
		out, got := r.words(3 * 96)
		r.launch(nil, r.load(recurse, "recurse"), 3, 96, out)
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, slices.Repeat([]uint32{0, 1, 1, 2, 3, 5, 8, 13}, len(got)/8), got)
	})
}

//go:embed testdata/preload.hsaco
var preload []byte

func TestArgumentsArePreloaded(t *testing.T) {
	object, err := codeobject.Load(preload, isa.GFX942)
	require.NoError(t, err)
	require.Positive(t, object.Kernels[0].Descriptor.PreloadLength)
	forEach(t, []string{"mi250x", "mi300x"}, func(t *testing.T, r *rig) {
		out, got := r.words(3)
		r.launch(nil, r.load(preload, "affine"), 3, 1, out, 10, 7)
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, []uint32{7, 17, 27}, got)
		assert.Zero(t, r.dispatches[0].Counters[sim.InstsSMEM])
	})
}

func TestFewerWorkgroupsRunAtOnceWhenScratchIsShort(t *testing.T) {
	r := open(t, "mi50", "gpu.dram.size=64MiB")
	r.stateful(nil, 1, 1)()
	free, _, err := r.MemGetInfo()
	r.ok(err)
	_, err = r.Malloc(free - 2*sim.MiB - 64*sim.KiB)
	r.ok(err)
	r.stateful(nil, 300, 2)() // would take 6 MiB
}

// whereabouts returns where each workgroup ran, as XCD*10000 + engine*100 + CU.
func (r *rig) whereabouts(mask cp.CUMask, groups int) []uint32 {
	out, got := r.words(groups)
	s := r.stream(hip.StreamOptions{CUMask: mask})
	r.launch(s, r.kernel("whereabouts"), groups, 64, out)
	r.ok(r.StreamSynchronize(s))
	return got
}

func TestWorkgroupsGoToXCDsAndEnginesInTurn(t *testing.T) {
	got := open(t, "mi300x").whereabouts(nil, 304)
	for n, at := range got[:288] {
		assert.EqualValues(t, n%8*10000+n/8%4*100+n/32, at, "workgroup %d", n)
	}
	slices.Sort(got)
	assert.Len(t, slices.Compact(got), 304, "one workgroup for each CU, though the engines differ in size")
}

func TestMaskBitsGoAcrossEnginesFirst(t *testing.T) {
	got := open(t, "mi50").whereabouts(cp.MaskOf(1, 5, 58), 8)
	assert.Equal(t, []uint32{100, 214, 101, 214, 100, 214, 101, 214}, got)
	got = open(t, "mi300x").whereabouts(cp.MaskOf(3, 8+5, 32+5), 4)
	assert.Equal(t, []uint32{30000, 50001, 30000, 50100}, got)
}

func (r *rig) timeUnder(mask cp.CUMask, groups, size, rounds int) float64 {
	s := r.stream(hip.StreamOptions{CUMask: mask})
	r.launch(s, r.shader("spin"), groups, size, nil, nil, rounds)
	r.ok(r.StreamSynchronize(s))
	return r.of(s)[0].Duration().Seconds()
}

// Two whole engines share the grid among 30 CUs. With one CU of a third engine, that CU gets a third of it.
func TestA31stCUCanSlowAKernelTenfold(t *testing.T) {
	r := open(t, "mi50")
	var cus []int
	for i := range 15 {
		cus = append(cus, 4*i, 4*i+1)
	}
	even, uneven := r.timeUnder(cp.MaskOf(cus...), 120, 1024, 30), r.timeUnder(cp.MaskOf(append(cus, 2)...), 120, 1024, 30)
	assert.InEpsilon(t, 10, uneven/even, 0.08)
}

func TestLaunchRateIsThatOfThePipeOrOfTheEngines(t *testing.T) {
	const groups, clock = 4000, 1700e6
	for size, cycles := range map[int]float64{64: 2, 1024: 16 * 4 / 8} {
		r := open(t, "mi210", "gpu.cp.workgroup_cycles=2", "gpu.cp.wave_cycles=4")
		noop := r.shader("noop")
		for _, n := range []int{groups, groups, 2 * groups} {
			r.launch(nil, noop, n, size)
		}
		r.ok(r.DeviceSynchronize())
		extra := r.dispatches[2].Duration() - r.dispatches[1].Duration()
		assert.InEpsilon(t, cycles, extra.Seconds()*clock/groups, 0.05, "workgroups of %d", size)
		assert.EqualValues(t, groups*size/64, r.dispatches[0].Counters[sim.Waves])
	}
}

func BenchmarkEmptyWorkgroups(b *testing.B) {
	const groups = 1 << 18
	r := open(b, "mi300x")
	noop := r.shader("noop")
	r.launch(nil, noop, groups, 256)
	r.ok(r.DeviceSynchronize())
	b.ReportAllocs()
	for b.Loop() {
		r.launch(nil, noop, groups, 256)
		r.ok(r.DeviceSynchronize())
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*groups*4), "ns/wave")
}
