package hip_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/hip"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/sim"
)

// Random kernels, copies, host functions and events start only after all that HIP's rules put before them has ended.
func TestWorkFollowsWhatItMust(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t, "mi210", fmt.Sprint("runtime.hardware_queues=", rapid.IntRange(1, 4).Draw(rt, "queues")),
			"runtime.profile="+rapid.SampledFrom([]string{"rocm-6", "hcc-2016"}).Draw(rt, "profile"), "runtime.queue_packets=64")
		defer r.Close()
		var call uint64
		spans := map[uint64]sim.Span{}
		r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
			switch record := record.(type) {
			case *sim.APICall:
				call = record.Correlation
			case *sim.Dispatch:
				spans[record.Correlation] = record.Span
			case *sim.Transfer:
				spans[record.Correlation] = record.Span
			}
		}))
		const nonBlocking = 7
		streams := []*hip.Stream{nil}
		for i := 1; i <= nonBlocking; i++ {
			streams = append(streams, r.stream(hip.StreamOptions{NonBlocking: i == nonBlocking}))
		}
		log, event := r.digitLog(), r.event()
		host, _ := pinned[byte](r, 1<<16)
		device, err := r.Malloc(1 << 16)
		r.ok(err)

		// tails has the calls that each stream's next work follows directly, and recorded those of the event.
		tails, follows := make([][]uint64, len(streams)), map[uint64][]uint64{}
		var recorded []uint64
		for range rapid.IntRange(1, 150).Draw(rt, "operations") {
			i, op := rapid.IntRange(0, nonBlocking).Draw(rt, "stream"), rapid.IntRange(0, 4).Draw(rt, "operation")
			before := tails[i]
			if i == 0 {
				before = slices.Concat(tails[:nonBlocking]...)
			} else if i != nonBlocking {
				before = slices.Concat(before, tails[0])
			}
			switch op {
			case 0:
				log.append(streams[i], 0, rapid.IntRange(0, 8).Draw(rt, "naps"))
			case 1:
				r.ok(r.MemcpyAsync(device, host, 1<<16, hip.MemcpyDefault, streams[i]))
			case 2:
				own := call + 1
				r.ok(r.LaunchHostFunc(streams[i], func() { spans[own] = sim.Span{Start: r.Now(), End: r.Now()} }))
			case 3:
				r.ok(r.EventRecord(event, streams[i]))
				recorded = before
				continue
			default:
				r.ok(r.StreamWaitEvent(streams[i], event))
				tails[i] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(tails[i], recorded))))
				continue
			}
			follows[call], tails[i] = before, []uint64{call}
		}
		r.ok(r.DeviceSynchronize())
		require.Len(rt, spans, len(follows))
		for later, before := range follows {
			for _, earlier := range before {
				require.LessOrEqual(rt, spans[earlier].End, spans[later].Start, "call %d follows call %d", later, earlier)
			}
		}
	})
}
