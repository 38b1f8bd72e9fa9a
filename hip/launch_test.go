package hip_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/sim"
)

func TestHiddenArgumentsDescribeTheLaunch(t *testing.T) {
	for _, c := range [][2]string{{"mi210", "v4"}, {"mi300x", "v4"}, {"mi300x", "v6"}, {"mi300x", "basic"}, {"r9-nano", "basic"}, {"rx7900xtx", "basic"}} {
		t.Run(c[0]+"/"+c[1], func(t *testing.T) {
			r := newRig(t, c[0])
			out, got := pinned[uint32](r, 10)
			r.ok(r.Launch(r.kernel(c[1], "shape"), hip.LaunchConfig{
				Items: hip.Dim3{X: 70, Y: 6}, Block: hip.Dim3{X: 16, Y: 2}, Offset: [3]uint64{100, 200}, Dimensions: 2}, out))
			r.ok(r.DeviceSynchronize())
			// For each dimension: the last id, the groups, and the last group's size.
			assert.Equal(t, []uint32{169, 5, 6, 205, 3, 2, 0, 1, 1, 2}, got)
		})
	}
}

func TestArgumentsOfEveryKindArrive(t *testing.T) {
	r := newRig(t, "mi210")
	out, got := pinned[int64](r, 7)
	pair := struct {
		A int32
		B float32
	}{5, 6}
	r.ok(r.Launch(r.kernel("basic", "kinds"), single(nil), out, -3, int16(-300), 1<<40, pair, hip.LocalMemory(5), hip.LocalMemory(4)))
	r.ok(r.DeviceSynchronize())
	assert.Equal(t, []int64{-3, -300, 1 << 40, 5, 6, 1, 2}, got)
}

func TestBadLaunchesNameTheirCause(t *testing.T) {
	r := newRig(t, "mi210")
	scale, one, good := r.kernel("basic", "scale"), single(nil), []any{nil, float32(2), 0}
	for _, c := range []struct {
		config hip.LaunchConfig
		args   []any
		code   hip.Code
		want   string
	}{
		{one, good[:2], hip.ErrInvalidValue, "takes 3 arguments"},
		{one, []any{nil, 2.0, 0}, hip.ErrInvalidValue, "float64 of 8 bytes"},
		{one, []any{nil, 2, 0}, hip.ErrInvalidValue, "argument 2"},
		{one, []any{7, float32(2), 0}, hip.ErrInvalidValue, "not a pointer"},
		{one, []any{[]float32{1, 2}, float32(2), 0}, hip.ErrInvalidValue, "not a pointer"},
		{one, []any{nil, float32(2), 1 << 32}, hip.ErrInvalidValue, "does not fit"},
		{one, []any{nil, float32(2), "x"}, hip.ErrInvalidValue, "no fixed size"},
		{hip.LaunchConfig{Block: one.Block}, good, hip.ErrInvalidConfiguration, "the grid is 0x1x1"},
		{hip.LaunchConfig{Grid: one.Grid, Block: hip.Dim3{X: 64, Y: 32}}, good, hip.ErrInvalidValue, "1024"},
		{hip.LaunchConfig{Grid: one.Grid, Block: hip.Dim3{X: 512}}, good, hip.ErrLaunchFailure, "at most 256"},
		{hip.LaunchConfig{Grid: hip.Dim3{X: 1 << 31}, Block: hip.Dim3{X: 2}}, good, hip.ErrInvalidConfiguration, "4294967295"},
		{hip.LaunchConfig{Grid: one.Grid, Block: one.Block, Shared: 65 * sim.KiB}, good, hip.ErrInvalidValue, "64KiB"},
		{hip.LaunchConfig{Grid: hip.Dim3{X: 104*8 + 1}, Block: hip.Dim3{X: 256}, Cooperative: true}, good, hip.ErrCooperativeLaunchTooLarge, "only 832"},
	} {
		err := r.Launch(scale, c.config, c.args...)
		require.ErrorIs(t, err, c.code, c.want)
		assert.ErrorContains(t, err, c.want)
		assert.False(t, hip.Stopped(err))
	}
	require.ErrorIs(t, r.Launch(nil, one), hip.ErrInvalidDeviceFunction)
	require.ErrorContains(t, r.Launch(r.kernel("basic", "required"), one), "compiled for 512x1x1")
	r.ok(r.Launch(r.kernel("basic", "required"), hip.LaunchConfig{Grid: one.Grid, Block: hip.Dim3{X: 512}}))
	r.ok(r.DeviceSynchronize())
}

func TestArgumentsSurviveUntilTheirKernelRuns(t *testing.T) {
	// The ring and the command buffers both wrap while the first kernel holds the queue.
	r := newRig(t, "mi210", "runtime.queue_packets=128", "runtime.command_buffers=2", "runtime.command_buffer_size=4KiB")
	const launches = 300
	out, got := pinned[uint64](r, launches)
	r.digitLog().append(nil, 1, 10*slow)
	want := make([]uint64, launches)
	for i := range want {
		want[i] = uint64(i)
		r.ok(r.Launch(r.kernel("basic", "append"), single(nil), out.Add(hip.SizeOf[uint64](i)), i, quick))
	}
	r.ok(r.DeviceSynchronize())
	assert.Equal(t, want, got)
}

func TestOccupancyFollowsTheScarcestResource(t *testing.T) {
	r := newRig(t, "mi210")
	k := r.kernel("basic", "empty")
	for _, c := range []struct {
		shared sim.Bytes
		want   hip.Occupancy
	}{{0, hip.Occupancy{Workgroups: 4 * 8 / 4, Limit: cu.LimitSlots}}, {20 * sim.KiB, hip.Occupancy{Workgroups: 64 / 20, Limit: cu.LimitLDS}}} {
		got, err := r.Occupancy(k, 256, c.shared)
		r.ok(err)
		assert.Equal(t, c.want, got)
	}
	grid, block, err := r.BestBlock(k, 0, 0)
	r.ok(err)
	assert.Equal(t, [2]int{104 * 8, 256}, [2]int{grid, block})
}

func TestCooperativeGridSynchronizes(t *testing.T) {
	r := newRig(t, "mi300x")
	data, _ := pinned[int32](r, 4)
	out, got := pinned[int32](r, 4)
	r.ok(r.Launch(r.kernel("hostcall", "rotate"), hip.LaunchConfig{Grid: hip.Dim3{X: 4}, Block: hip.Dim3{X: 128}, Cooperative: true}, data, out))
	r.ok(r.DeviceSynchronize())
	assert.Equal(t, []int32{2, 3, 4, 1}, got)
}

func TestHintsAreQueriedBySizeThenData(t *testing.T) {
	r := newRig(t, "mi210")
	hinted, plain := r.kernel("basic", "hinted"), r.kernel("basic", "empty")
	assert.Equal(t, " work_group_size_hint(8,16,32) vec_type_hint(int4)", hinted.Attributes())
	assert.Equal(t, "reqd_work_group_size(512,1,1)", r.kernel("basic", "required").Attributes())
	assert.Empty(t, plain.Attributes())
	query := func(k *hip.Kernel, hint hip.Hint) []byte {
		size, err := k.QueryHint(hint, nil)
		r.ok(err)
		data := make([]byte, size)
		_, err = k.QueryHint(hint, data)
		r.ok(err)
		return data
	}
	assert.EqualValues(t, hip.HostOf([]uint32{8, 16, 32}), query(hinted, hip.WorkGroupSizeHint))
	assert.Equal(t, "int4", string(query(hinted, hip.VecTypeHint)))
	assert.Equal(t, make([]byte, 12), query(plain, hip.WorkGroupSizeHint))
	assert.Empty(t, query(plain, hip.VecTypeHint))
	_, err := hinted.QueryHint(hip.WorkGroupSizeHint, make([]byte, 11))
	require.ErrorIs(t, err, hip.ErrInvalidValue)
}

// BenchmarkEmptyLaunches times 100,000 launches, and reports how far the heap grows over them.
func BenchmarkEmptyLaunches(b *testing.B) {
	const launches = 100_000
	for _, every := range []int{launches, 1} {
		b.Run(fmt.Sprintf("sync-every-%d", every), func(b *testing.B) {
			r := newRig(b, "mi300x")
			r.Node().Engine.SetTimeLimit(sim.Forever)
			k := r.kernel("basic", "empty")
			run := func(n int) {
				for i := 1; i <= n; i++ {
					err := r.Launch(k, single(nil))
					if err == nil && (i%every == 0 || i == n) {
						err = r.DeviceSynchronize()
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc)
			}
			run(launches / 10)
			before, start := heap(), r.Now()
			for b.Loop() {
				run(launches)
			}
			b.ReportMetric(heap()-before, "heap-growth-B")
			b.ReportMetric(float64((r.Now()-start).Nanoseconds())/launches/float64(b.N), "simulated-ns/launch")
		})
	}
}
