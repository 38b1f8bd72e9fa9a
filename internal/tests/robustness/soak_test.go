package robustness

import (
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// soak is several tenants that share a small node of several GPUs.
type soak struct {
	dice
	t        *testing.T
	node     *machine.Node
	mayReset bool
	paging   bool // most buffers are managed
	// connect, if set, starts a tenant as if in another OS process.
	connect    func(*tenant)
	tenants    []*tenant
	hostMemory func(words int) []uint32 // for a tenant to register
	keepFree   func(freed hip.Ptr)      // makes sure that no later allocation gets the address
	log        []string
	records    hash.Hash64
	tally
}

// tally counts what a soak came to exercise.
type tally struct{ verified, savedWaves, faults, resets, graphs, imports int }

func (s *soak) note(format string, args ...any) { s.log = append(s.log, fmt.Sprintf(format, args...)) }

// pickSettings takes lines of a key and its choices.
func pickSettings(d dice, lines ...string) (settings []string) {
	for _, choices := range lines {
		words := strings.Fields(choices)
		settings = append(settings, words[0]+"="+pick(d, words[1:]...))
	}
	return settings
}

func newSoak(t *testing.T, seed uint64, fixed ...string) *soak {
	s := &soak{dice: newDice(seed), t: t, records: fnv.New64()}
	s.hostMemory = func(words int) []uint32 { return make([]uint32, words) }
	s.keepFree = func(hip.Ptr) {} // the driver does
	name := pick(s.dice, machine.Presets()...)
	s.mayReset = name == "kaveri" || name == "r9-290x" || s.oneIn(4)
	settings := []string{"gpu.cus=4", "gpu.shader_engines=2", "gpu.arrays=1", "gpu.cp.reset_latency=30us", "gpu.sdma.queues=8",
		fmt.Sprint("gpu.cp.cwsr=", !s.mayReset), "gpu.cp.preempt_timeout=" + map[bool]string{true: "150us", false: "1s"}[s.mayReset]}
	settings = append(settings, pickSettings(s.dice,
		"gpus 2 3", "gpu.xcds 1 2", "links.pcie_peers true true false", "runtime.profile rocm-6 rocm-7 hcc-2016",
		"gpu.wave_scheduler oldest greedy round-robin", "gpu.l2.policy lru fifo random",
		"gpu.cp.policy hardware preemptive-priority context-switch wait", "gpu.cp.slots 2 8 24", "gpu.cp.processes 1 2 8", "gpu.cp.quantum 10us 60us", "gpu.cp.runlist true false",
		"runtime.staging.size 1KiB 64KiB", "runtime.staging.peer_size 4KiB 4MiB", "runtime.staging.strategy by-size staged pin",
		"runtime.copy.sdma on on off", "runtime.copy.rings 1 2", "runtime.copy.peer_blit_up_to 0 1MiB", "runtime.hardware_queues 1 4",
	)...)
	settings = append(settings, fixed...)
	mode := pick(s.dice, "timing", "timing", "functional", "sampled")
	options := machine.Options{Functional: mode == "functional", Sampled: mode == "sampled", Threads: pick(s.dice, 1, 1, 2)}
	options.Eager = options.Threads > 1
	s.note("%s %v, %s", name, settings, mode)
	s.node = simtest.Node(t, options, name, settings...)
	s.node.Engine.Log = io.Discard
	if options.Sampled {
		for _, gpu := range s.node.GPUs {
			gpu.CP.Sampler.Limits.Shrink = pick[uint64](s.dice, 1, 2000)
		}
	}
	s.node.Engine.SetTimeLimit(sim.Second)
	s.node.Engine.Observe(sim.Observer(s.observe))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.log[0], "\n...\n", strings.Join(s.log[max(len(s.log)-25, 1):], "\n"))
		}
	})
	return s
}

func (s *soak) observe(record sim.Record) {
	_, _ = fmt.Fprint(s.records, record)
	d, ok := record.(*sim.Dispatch)
	if !ok || d.Cut != "" {
		return
	}
	waveSize := uint32(s.node.Config.GPU.Target.DefaultWaveSize())
	waves := d.Grid[0] / d.Workgroup[0] * ((d.Workgroup[0] + waveSize - 1) / waveSize)
	assert.EqualValues(s.t, waves, d.Counters[sim.Waves], "waves of %s", d.Kernel)
	assert.Equal(s.t, d.Counters[sim.WavesSaved], d.Counters[sim.WavesRestored], "waves saved and restored")
	s.savedWaves += int(d.Counters[sim.WavesSaved])
}

func (s *soak) run(steps int) {
	var root *hip.Runtime
	if s.connect == nil {
		root = get(hip.New(s.node, hip.Options{}))
		s.connect = func(p *tenant) {
			p.Runtime = get(root.NewProcess())
			p.exit = p.Close
		}
	}
	started := 0
	start := func() *tenant {
		started++
		p := &tenant{soak: s, id: started, peers: map[[2]int]bool{}}
		s.connect(p)
		p.run("start", func() {
			p.reload()
			p.event = get(p.EventCreate(0))
		})
		return p
	}
	s.tenants = []*tenant{start(), start(), start()}
	for range steps {
		i := s.IntN(len(s.tenants))
		p := s.tenants[i]
		p.step()
		if p.killed || s.oneIn(80) {
			s.note("process %d: exit", p.id)
			p.exit()
			s.tenants[i] = start()
		}
	}
	for _, p := range s.tenants {
		for _, b := range p.buffers {
			p.run("verify at the end", func() { p.verify(b) })
		}
		p.run("check signals", p.checkSignals)
		p.exit()
	}
	if root != nil {
		root.Close()
	}
	require.NoError(s.t, s.node.Engine.Run())
	checkNothingIsHeld(s.t, s.node)
}

// checkNothingIsHeld wants all of an idle node's memory, wave slots, registers, LDS, barriers and queue slots to be free.
func checkNothingIsHeld(t *testing.T, node *machine.Node) {
	require.Empty(t, node.Diagnose())
	for agent := range sim.Agent(1 + len(node.GPUs)) {
		free, total := node.Memory.Capacity(agent)
		require.Equal(t, total, free, "memory of agent %d", agent)
	}
	space := vm.NewSpace(node.Memory)
	defer space.Close()
	process := driver.New(node).Open()
	defer process.Close()
	ring, err := process.Allocate(memory.PageSize, sim.Host) // no doorbell is rung, so all can share it
	require.NoError(t, err)
	for n, gpu := range node.GPUs {
		checkUnitsAreEmpty(t, gpu, space)
		for i := range node.Config.GPU.CP.Slots {
			id, err := process.CreateQueue(driver.QueueArgs{GPU: n, Ring: ring, RingSize: memory.PageSize, Control: ring})
			require.NoError(t, err)
			status, err := process.QueueStatus(id)
			require.NoError(t, err)
			require.NotEqual(t, -1, status.Pipe, "queue slot %d is taken", i)
		}
		for engine := range gpu.SDMA {
			for range node.Config.GPU.SDMA.Queues {
				_, err := process.CreateQueue(driver.QueueArgs{GPU: n, SDMA: true, Engine: engine, Ring: ring, RingSize: memory.PageSize})
				require.NoError(t, err)
			}
		}
	}
}

func checkUnitsAreEmpty(t *testing.T, gpu *machine.GPU, space *vm.Space) {
	c, lanes := gpu.CU.Config, gpu.CU.Target.DefaultWaveSize()
	for _, probe := range []struct {
		cu.Demand
		waves int
	}{
		{cu.Demand{WaveSize: lanes}, 1}, {cu.Demand{WaveSize: lanes}, 2}, {cu.Demand{WaveSize: lanes, LDS: c.LDS.Size}, 1},
		{cu.Demand{WaveSize: lanes, Registers: int(c.VGPRFile) / 4 / lanes}, 1}, {cu.Demand{WaveSize: lanes, SGPRs: c.SGPRs}, 1},
	} {
		d := &cu.Dispatch{Demand: probe.Demand, Program: &shader.Program{Space: space}}
		want, limit := gpu.CU.Occupancy(probe.Demand, probe.waves)
		for i, u := range gpu.CU.Units {
			var held []*cu.Workgroup
			for g := u.Reserve(d, probe.waves); g != nil; g = u.Reserve(d, probe.waves) {
				held = append(held, g)
			}
			require.Equal(t, want, len(held), "%s of unit %d", limit, i)
			for _, g := range held {
				g.Release()
			}
		}
	}
}

const soakSteps = 150

func FuzzSoak(f *testing.F) {
	addSeeds(f, 8)
	f.Fuzz(func(t *testing.T, seed uint64) { newSoak(t, seed).run(soakSteps) })
}

func TestSimulationsInOneProcessShareNothing(t *testing.T) {
	const first, seeds, twins = 100, 6, 3
	var soaks [seeds][twins]*soak
	var all sync.WaitGroup
	for seed := range soaks {
		for twin := range twins {
			s := newSoak(t, first+uint64(seed))
			soaks[seed][twin] = s
			if twin == 0 {
				s.run(soakSteps / 2) // alone
			}
		}
	}
	for seed := range soaks {
		for _, s := range soaks[seed][1:] {
			all.Go(func() { s.run(soakSteps / 2) })
		}
	}
	all.Wait()
	var sum tally
	for _, runs := range soaks {
		alone := runs[0]
		for _, s := range runs[1:] {
			assert.Equal(t, alone.records.Sum64(), s.records.Sum64(), alone.log[0])
		}
		sum = tally{sum.verified + alone.verified, sum.savedWaves + alone.savedWaves, sum.faults + alone.faults, sum.resets + alone.resets,
			sum.graphs + alone.graphs, sum.imports + alone.imports}
	}
	assert.Positive(t, min(sum.verified, sum.savedWaves, sum.faults, sum.resets, sum.graphs, sum.imports), "the soak must exercise each of %+v", sum)
}
