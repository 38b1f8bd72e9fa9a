package hip_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// pagingTenant is a process that uses its managed buffer at random. Each device works on its own stripes, which share granules.
type pagingTenant struct {
	*rig
	*rand.Rand
	x       hip.Ptr
	view    []float32
	want    []float32
	streams []*hip.Stream
	scratch []hip.Ptr // on each device
}

const (
	tenantFloats = 3 << 19 // three blocks
	stripeFloats = 6000
	tenantGPUs   = 3
)

// stripe returns the floats of one of a device's stripes.
func (p *pagingTenant) stripe(device int) (first, n int) {
	first = (p.IntN(tenantFloats/stripeFloats/tenantGPUs)*tenantGPUs + device) * stripeFloats
	return first, 1 + p.IntN(stripeFloats)
}

func (p *pagingTenant) at(i int) hip.Ptr { return p.x.Add(hip.SizeOf[float32](i)) }

func (p *pagingTenant) step() {
	device := p.IntN(tenantGPUs)
	s := p.streams[device]
	p.ok(p.SetDevice(device))
	first, n := p.stripe(device)
	anywhere := p.IntN(tenantFloats)
	anySize := hip.SizeOf[float32](1 + p.IntN(tenantFloats-anywhere))
	switch p.IntN(12) {
	case 0: // the host, while other devices go on
		p.ok(p.StreamSynchronize(s))
		require.True(p.t, slices.Equal(p.want[first:][:n], p.view[first:][:n]))
		p.view[first]++
		p.want[first]++
	case 1:
		p.ok(p.MemPrefetchAsync(p.at(anywhere), anySize, p.IntN(tenantGPUs+1)-1, s))
	case 2:
		p.ok(p.MemAdvise(p.at(anywhere), anySize, hip.Advice(1+p.IntN(6)), p.IntN(tenantGPUs+1)-1))
	case 3:
		p.ok(p.Sleep(sim.Time(p.IntN(100)) * sim.Microsecond))
		p.ok(p.QueueDequeue(s))
		p.ok(p.QueueRequeue(s))
	case 4: // through the copy engines, to another stripe
		other, _ := p.stripe(device)
		p.ok(p.MemcpyAsync(p.scratch[device], p.at(first), hip.SizeOf[float32](n), hip.MemcpyDefault, s))
		p.ok(p.MemcpyAsync(p.at(other), p.scratch[device], hip.SizeOf[float32](n), hip.MemcpyDefault, s))
		copy(p.want[other:][:n], p.want[first:])
	case 5: // this evicts
		if ptr, err := p.Malloc(2 * sim.MiB); err == nil {
			p.ok(p.Free(ptr))
		}
	default:
		p.ok(p.Launch(p.kernel("basic", "scale"), hip.LaunchConfig{Grid: hip.Dim3{X: (n + 127) / 128}, Block: hip.Dim3{X: 128}, Stream: s}, p.at(first), float32(-2), n))
		for i := range n {
			p.want[first+i] *= -2
		}
	}
}

func (p *pagingTenant) begin() {
	var err error
	p.x, err = p.MallocManaged(4 * tenantFloats)
	p.ok(err)
	p.view, err = hip.Slice[float32](p.Runtime, p.x, tenantFloats)
	p.ok(err)
	for i := range p.view {
		p.view[i] = float32(i)
	}
	p.want = slices.Clone(p.view)
	for device := range tenantGPUs {
		p.ok(p.SetDevice(device))
		scratch, err := p.Malloc(4 * stripeFloats)
		p.ok(err)
		p.scratch = append(p.scratch, scratch)
		p.streams = append(p.streams, p.stream(hip.StreamOptions{NonBlocking: true, OwnQueue: true}))
	}
}

// FuzzUnifiedMemory has two processes share GPUs that hold less than their buffers.
func FuzzUnifiedMemory(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 0))
		oneOf := func(key string, values ...string) string { return key + "=" + values[dice.IntN(len(values))] }
		settings := []string{
			fmt.Sprint("gpus=", tenantGPUs), "gpu.cus=4", "gpu.shader_engines=2", "gpu.dram.size=64MiB", "paging.restore_delay=50us",
			oneOf("runtime.xnack", "true", "true", "false"), oneOf("links.hive", "1", "4", "4"), oneOf("paging.granularity", "4KiB", "64KiB", "2MiB", "4MiB"),
			oneOf("paging.migration", "amdkfd", "amdkfd", "first-touch", "in-place"), oneOf("paging.prefetcher", "none", "none", "next", "range"),
			oneOf("paging.eviction", "oldest", "newest", "random"), oneOf("gpu.cp.cwsr", "true", "true", "false"),
			oneOf("paging.block", "0", "64KiB", "4MiB", "1GiB"), oneOf("paging.fault_pause", "0", "30us", "2ms"),
		}
		options := machine.Options{Functional: dice.IntN(3) == 0, Check: seed%3 == 1}
		preset := "mi210"
		if seed%4 == 3 { // the GPUs are partitions of one
			preset = "mi300x"
			settings = append(settings, "gpus=1", "gpu.xcds=3", "gpu.partition=tpx", "gpu.dram.size=192MiB", "gpu.l3.size=4MiB")
		}
		t.Log(preset, settings, options.Functional)
		node := simtest.Node(t, options, preset, settings...)
		node.Engine.Log = io.Discard
		node.Engine.SetTimeLimit(10 * sim.Second)
		first := simtest.Runtime(t, node, hip.Options{})
		for device := range tenantGPUs {
			require.NoError(t, first.SetDevice(device))
			_, err := first.Malloc(56 * sim.MiB)
			require.NoError(t, err)
		}
		second, err := first.NewProcess()
		require.NoError(t, err)
		var tenants []*pagingTenant
		for _, r := range []*hip.Runtime{first, second} {
			p := &pagingTenant{rig: &rig{Runtime: r, t: t, modules: map[string]*hip.Module{}}, Rand: dice}
			p.begin()
			tenants = append(tenants, p)
		}
		for range 150 {
			tenants[dice.IntN(len(tenants))].step()
		}
		for _, p := range tenants {
			for _, s := range p.streams {
				p.ok(p.StreamSynchronize(s))
			}
			require.True(t, slices.Equal(p.want, p.view))
			for range 5 { // it ends with work and faults under way
				p.step()
			}
			p.Close()
		}
		require.Empty(t, node.Findings(), "the tenants have no bug")
		for agent := range sim.Agent(tenantGPUs + 1) {
			free, total := node.Memory.Capacity(agent)
			require.Equal(t, total, free, "agent %d has lost frames", agent)
		}
	})
}
