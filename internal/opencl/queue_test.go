package opencl_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/sim"
)

func TestAFailedUserEventFailsWhatFollowsIt(t *testing.T) {
	withRig(t, "mi210", func(r *rig) {
		b, gate := must(r.CreateBuffer(r.context, 0, 4, nil)), r.CreateUserEvent(r.context)
		var filled *opencl.Event
		var seen []opencl.Status
		r.ok(r.Fill(opencl.Order{Queue: r.queues[0], After: []*opencl.Event{gate}, Event: &filled}, b, []byte{1}, 0, 4))
		r.ok(r.OnStatus(filled, opencl.Complete, func(s opencl.Status) { seen = append(seen, s) }))
		r.ok(r.SetUserEvent(gate, -1))
		assert.ErrorIs(t, r.Wait([]*opencl.Event{filled}), opencl.ErrFailedDependency)
		assert.Equal(t, []opencl.Status{-14}, seen)
		assert.Zero(t, r.first(b))
		assert.ErrorIs(t, r.SetUserEvent(gate, opencl.Complete), opencl.ErrInvalidOperation)
	})
}

func TestAWaitForAUserEventThatNobodySetsEnds(t *testing.T) {
	defer func(usual time.Duration) { *opencl.Patience = usual }(*opencl.Patience)
	*opencl.Patience = time.Millisecond
	withRig(t, "mi210", func(r *rig) {
		r.ok(r.Marker(opencl.Order{Queue: r.queues[0], After: []*opencl.Event{r.CreateUserEvent(r.context)}}, opencl.CommandBarrier))
		assert.ErrorContains(t, r.Finish(r.queues[0]), "user event")
	})
}

func TestProfilingGivesTheKernelsOwnTimes(t *testing.T) {
	const start, end = 0x1282, 0x1283
	withRig(t, "mi210", func(r *rig) {
		var traced sim.Span
		r.rt.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
			if d, ok := record.(*sim.Dispatch); ok {
				traced = d.Span
			}
		}))
		k, _ := r.kernel(r.program(kernels), "hinted")
		var e *opencl.Event
		r.ok(r.Launch(opencl.Order{Queue: r.queues[0], Blocking: true, Event: &e}, opencl.CommandNDRange, k, opencl.Range{Global: []uint64{64}}))
		require.NotZero(t, traced.End)
		assert.EqualValues(t, traced.Start.Nanoseconds(), number(e.ProfilingInfo(r.Call, start)))
		assert.EqualValues(t, traced.End.Nanoseconds(), number(e.ProfilingInfo(r.Call, end)))
	})
}

func TestReleasedObjectsLeaveNothingBehind(t *testing.T) {
	withRig(t, "mi210", func(r *rig) {
		destroyed := 0
		r.OnDestroy = func(opencl.Object) { destroyed++ }
		round := func() hip.Usage {
			p := r.program(kernels)
			k, whole := r.kernel(p, "hinted")
			view, gate := must(r.CreateSubBuffer(whole, 0, 128, 4)), r.CreateUserEvent(r.context)
			var e *opencl.Event
			r.ok(k.SetBuffer(0, view))
			r.ok(r.Launch(opencl.Order{Queue: r.queues[0], After: []*opencl.Event{gate}, Event: &e}, opencl.CommandTask, k, opencl.Range{Global: []uint64{1}}))
			for _, o := range []opencl.Object{p, k, whole, view, e} { // while the launch still needs them
				r.ok(r.Release(o))
			}
			r.ok(r.SetUserEvent(gate, opencl.Complete))
			r.ok(r.Release(gate))
			r.ok(r.Finish(r.queues[0]))
			return r.rt.Usage()
		}
		first := round()
		for range 20 {
			assert.Equal(t, first, round())
		}
		assert.Equal(t, 21*6, destroyed)
	})
}

func TestDevicesSeeEachOthersWrites(t *testing.T) {
	const blocks, block = 8, 128
	withRig(t, "mi210 gpus=3", func(r *rig) {
		k, _ := r.kernel(r.program(kernels), "add")
		r.ok(k.SetValue(1, hip.HostOf([]int32{1})))
		rapid.Check(t, func(t *rapid.T) {
			whole, want := must(r.CreateBuffer(r.context, 0, blocks*block, nil)), make([]int32, blocks*block/4)
			for range 6 {
				o := opencl.Order{Queue: rapid.SampledFrom(r.queues).Draw(t, "queue"), Blocking: true}
				from := rapid.IntRange(0, blocks-1).Draw(t, "from")
				part := want[from*block/4 : rapid.IntRange(from+1, blocks).Draw(t, "to")*block/4]
				view := must(r.CreateSubBuffer(whole, 0, sim.Bytes(from*block), hip.SizeOf[int32](len(part))))
				switch rapid.IntRange(0, 2).Draw(t, "command") {
				case 0:
					clear(part)
					require.NoError(t, r.Fill(o, view, []byte{0}, 0, hip.SizeOf[int32](len(part))))
				case 1:
					for i := range part {
						part[i]++
					}
					require.NoError(t, k.SetBuffer(0, view))
					require.NoError(t, r.Launch(o, opencl.CommandNDRange, k, opencl.Range{Global: []uint64{uint64(len(part))}}))
				default:
					got := make([]int32, len(part))
					require.NoError(t, r.Read(o, hip.HostOf(got), view, 0))
					require.Equal(t, part, got)
				}
			}
		})
	})
}
