package ext_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	small    = "gpu.shader_engines=2 gpu.arrays=1 gpu.cus=4 gpu.l2.size=64KiB gpu.l3.size=128KiB gpu.l1.size=8KiB "
	elements = 1 << 15
	array    = 4 * elements // bytes in each of vecadd's three
)

var (
	vecadd = map[string]workloads.Values{"vecadd": {"size": elements}}
	mixed  = map[string]workloads.Values{"matmul": {"size": 70}, "spmv": {"size": 2000, "nonzeros": 3}, "histogram": {"size": 9000, "bins": 64}}
)

// outcome is all that a run emitted.
type outcome struct {
	Dispatches []sim.Dispatch
	Samples    []sim.Sample
	Addresses  []memory.PAddr
	Err        error

	node *machine.Node
}

func try(t *testing.T, preset string, o machine.Options, settings string, jobs map[string]workloads.Values) *outcome {
	out := &outcome{}
	if o.TraceLevel != "" {
		o.Trace = func(_ sim.Agent, a memory.PAddr, _ bool) { out.Addresses = append(out.Addresses, a) }
	}
	out.node = simtest.Node(t, o, preset, strings.Fields(small+settings)...)
	out.node.Engine.Observe(sim.Observer(func(record sim.Record) {
		switch r := record.(type) {
		case *sim.Dispatch:
			out.Dispatches = append(out.Dispatches, *r)
		case *sim.Sample:
			out.Samples = append(out.Samples, sim.Sample{Span: r.Span, Readings: slices.Clone(r.Readings)})
		}
	}))
	rt := simtest.Runtime(t, out.node, hip.Options{})
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		if out.Err == nil {
			_, out.Err = workloads.Find(name).Run(rt, maps.Clone(jobs[name])) // which checks the result
		}
	}
	out.node.Close()
	return out
}

func run(t *testing.T, settings string) *outcome {
	out := try(t, "mi300x", machine.Options{}, "gpu.xcds=2 "+settings, vecadd)
	require.NoError(t, out.Err)
	return out
}

func (o *outcome) kernel() *sim.Dispatch { return &o.Dispatches[len(o.Dispatches)-1] }

func (o *outcome) total(c sim.Counter) (n uint64) {
	for _, d := range o.Dispatches {
		n += d.Counters[c]
	}
	return n
}

func (o *outcome) place(name string) sim.Counter {
	i := slices.IndexFunc(o.node.Memory.Extensions.Counters, func(c extension.CounterInfo) bool { return c.Name == name })
	return sim.ExtensionCounters + sim.Counter(i)
}

func (o *outcome) count(name string) uint64 { return o.total(o.place(name)) }

// sum adds up a series of the first GPU, each value times a factor.
func (o *outcome) sum(name string, factor float64) (total float64) {
	for _, s := range o.Samples {
		for _, r := range s.Readings {
			if r.Name == name && r.Agent == sim.GPUAgent(0) {
				total += r.Value * factor
			}
		}
	}
	return total
}

func TestOutputIsTheSameHoweverTheHostRunsTheExtensions(t *testing.T) {
	const all = "gpu.wave_scheduler=busiest gpu.cp.placement=scatter gpu.l1.policy=picky gpu.gl1.policy=picky gpu.l2.policy=picky gpu.l3.policy=picky " +
		"gpu.l2.prefetcher=ahead gpu.l3.prefetcher=ahead "
	for preset, settings := range map[string]string{"mi300x": "gpu.xcds=2 gpu.dram.model=fixed", "rx7900xtx": "gpu.dram.mapping=one-bank"} {
		var want *outcome
		for _, o := range []machine.Options{{Plain: true}, {}, {Window: 13}, {Threads: 2, Eager: true}} {
			o.Interval, o.TraceLevel = 200*sim.Nanosecond, "l2"
			got := try(t, preset, o, all+settings, mixed)
			require.NoError(t, got.Err)
			if want == nil {
				want = got
				require.NotZero(t, got.count("picky.victims"))
				require.NotZero(t, got.count("ahead.useful"))
			}
			require.Equal(t, want.Dispatches, got.Dispatches, "%s with %+v", preset, o)
			require.Equal(t, want.Samples, got.Samples, "%s with %+v", preset, o)
			require.Equal(t, want.Addresses, got.Addresses, "%s with %+v", preset, o)
		}
	}
}

func TestASchedulerHearsOfEveryInstruction(t *testing.T) {
	o := run(t, "gpu.wave_scheduler=busiest")
	assert.Equal(t, o.total(sim.Insts), o.count("busiest.seen"))
}

func TestASchedulersStateCountsWhereverItIsKept(t *testing.T) {
	inFields := run(t, "gpu.wave_scheduler=moody").Dispatches
	assert.Equal(t, inFields, run(t, "gpu.wave_scheduler=moody-behind-pointer").Dispatches)
	assert.NotEqual(t, inFields, run(t, "gpu.wave_scheduler=oldest").Dispatches)
}

func TestAPlacementOnOneCUTakesAsLongAsAGPUOfOne(t *testing.T) {
	pinned := run(t, "gpu.cp.placement=scatter ext.scatter.stride=0")
	assert.EqualValues(t, elements/256, pinned.kernel().Counters[pinned.place("scatter.placed")])
	alone := run(t, "gpu.xcds=1 gpu.cus=1 gpu.shader_engines=1")
	assert.InEpsilon(t, float64(alone.kernel().Duration()), float64(pinned.kernel().Duration()), 0.1)
	assert.Greater(t, pinned.kernel().Duration(), 3*run(t, "").kernel().Duration())
}

func TestAnInserterSeesEachLoadAndItsInstruction(t *testing.T) {
	for _, level := range []string{"l1", "l2", "l3"} {
		o := run(t, "gpu."+level+".policy=picky")
		line := uint64(o.node.Config.GPU.Memory.L2.Line)
		assert.Equal(t, 2*array/line, o.kernel().Counters[o.place("picky.vecadd")], level)
	}
}

func TestACacheThatIsAlwaysBypassedNeverHits(t *testing.T) {
	reuse := map[string]workloads.Values{"fir": {"size": 4096}}
	for every, hits := range map[string]bool{"1": false, "9": true} {
		o := try(t, "mi300x", machine.Options{}, "gpu.l1.policy=picky ext.picky.every="+every, reuse)
		require.NoError(t, o.Err)
		assert.Equal(t, hits, o.count("picky.hits") > 0)
		assert.Equal(t, o.total(sim.L1ReadMisses), o.count("picky.loads")-o.count("picky.hits"))
	}
}

func TestAPrefetchTurnsALaterMissIntoAHit(t *testing.T) {
	const one = "gpu.xcds=1 gpu.l2.size=4MiB "
	without, with := run(t, one), run(t, one+"gpu.l2.prefetcher=ahead ext.ahead.lines=64")
	useful := with.count("ahead.useful")
	assert.Greater(t, useful, uint64(array/128))
	assert.LessOrEqual(t, useful, with.count("ahead.prefetches"))
	assert.InDelta(t, without.total(sim.L2Misses)-useful, with.total(sim.L2Misses), 64, "but for stores to the lines that follow b")
	assert.Equal(t, without.total(sim.FetchBytes)+128*(with.count("ahead.prefetches")-useful), with.total(sim.FetchBytes))
}

func TestRowsOfOneBankOpenOneAfterAnother(t *testing.T) {
	o := run(t, "gpu.l3.size=0 gpu.dram.mapping=one-bank")
	k := o.kernel()
	assert.InEpsilon(t, 3*array/128, k.Counters[sim.DRAMActivations], 0.02)
	assert.InEpsilon(t, float64(3*array/128*o.node.Config.GPU.Memory.DRAM.RowCycle), float64(k.Duration()), 0.05)
}

func TestAMemoryModelTimesEveryRequest(t *testing.T) {
	const model = "gpu.l3.size=0 gpu.dram.model=fixed "
	quick, slow := run(t, model), run(t, model+"ext.fixed.latency=100us")
	assert.Equal(t, quick.total(sim.DRAMReadBytes), quick.count("fixed.read"))
	assert.NotZero(t, quick.node.Memory.Extensions.Uncharged[quick.place("fixed.read")], "the copy of the result")
	assert.Greater(t, slow.kernel().Duration(), 200*sim.Microsecond)
	assert.Less(t, quick.kernel().Duration(), 100*sim.Microsecond)
}

func TestAnExtensionThatFailsIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"gpu.wave_scheduler=busiest", `wave scheduler "busiest"`, "goes before itself"},
		{"gpu.cp.placement=scatter", `workgroup placement "scatter"`, "XCD 2, but there are 2 XCDs"},
		{"gpu.l1.policy=picky", `cache policy "picky"`, "answered 9"},
		{"gpu.l2.policy=picky", `cache policy "picky"`, "answered 9"},
		{"gpu.l2.prefetcher=ahead", `prefetcher "ahead"`, "100 lines"},
		{"gpu.dram.mapping=one-bank", `address mapping "one-bank"`, "channel -1"},
		{"gpu.dram.model=fixed", `memory model "fixed"`, "must be no earlier"},
	} {
		_, name, _ := strings.Cut(c[0], "=")
		for fault, want := range map[string]string{"nonsense": c[2], "panic": "panicked at extensions_test.go:32: runtime error: index out of range"} {
			err := try(t, "mi300x", machine.Options{Threads: 2, Eager: true}, "gpu.xcds=2 "+c[0]+" ext."+name+".fault="+fault, vecadd).Err
			require.ErrorIs(t, err, sim.ErrExtension, c[0])
			assert.True(t, hip.Stopped(err))
			assert.Equal(t, hip.ErrLaunchFailure, hip.CodeOf(err))
			assert.ErrorContains(t, err, c[1]+" of github.com/gfxsim/gfxsim/ext_test")
			assert.ErrorContains(t, err, want)
		}
	}
	assert.ErrorContains(t, try(t, "mi210", machine.Options{}, "gpu.wave_scheduler=busiest ext.busiest.fault=count", vecadd).Err, "counted in Before")
	assert.ErrorContains(t, try(t, "mi210", machine.Options{}, "gpu.wave_scheduler=busiest ext.busiest.fault=change", vecadd).Err, "changed a field in Before")
	assert.ErrorContains(t, try(t, "mi210", machine.Options{}, "gpu.l2.policy=past-the-end", vecadd).Err,
		`"past-the-end" of github.com/gfxsim/gfxsim/ext_test chose way 16`)
}

func TestKeysAreThoseOfAnyMachine(t *testing.T) {
	usual, err := machine.Load("mi210")
	require.NoError(t, err)
	changed, err := machine.Load("mi210", "ext.fixed.latency=2us", "EXT.one-bank.fault=x")
	require.NoError(t, err)
	assert.Equal(t, "1us", usual.Values()["ext.fixed.latency"])
	assert.Equal(t, "2us", changed.Values()["ext.fixed.latency"])
	assert.Contains(t, changed.YAML(), "\n  one_bank:\n    fault: \"x\"")
	for setting, want := range map[string]string{
		"ext.picky.every=10":                             "allowed: 1 to 9",
		"ext.picky.every=7":                              "ext.picky: seven is unlucky",
		"ext.picky.evry=2":                               "did you mean ext.picky.every?",
		"gpu.l2.prefetcher=picky":                        "allowed: ahead, none",
		"gpu.scalar_cache.policy=picky":                  "only the policies of l1",
		"gpu.dram.model=fixed gpu.dram.mapping=one-bank": "would have no effect",
	} {
		_, err := machine.Load("mi210", strings.Fields(setting)...)
		assert.ErrorContains(t, err, want, setting)
	}
}

func TestAKeyWithNoEffectIsNamed(t *testing.T) {
	for settings, want := range map[string][]string{
		"ext.scatter.stride=0":                          {"ext.scatter.stride has no effect: the machine does not use scatter; set gpu.cp.placement=scatter"},
		"ext.scatter.stride=0 gpu.cp.placement=scatter": nil,
		"gpu.l3.prefetcher=ahead":                       {"gpu.l3.prefetcher=ahead has no effect: gpu.l3.size is 0"},
		"gpu.l2.prefetcher=ahead gpu.l3.policy=fifo":    nil,
	} {
		node := simtest.Node(t, machine.Options{}, "mi210", strings.Fields(settings)...)
		assert.Equal(t, want, node.Memory.Extensions.IdleKeys, settings)
	}
}

func TestSeriesAddUpToTheCountersAndChangeNothing(t *testing.T) {
	const interval = 100 * sim.Nanosecond
	o := try(t, "mi300x", machine.Options{Interval: interval, TraceLevel: "l2"}, "gpu.xcds=2 gpu.wave_scheduler=busiest", vecadd)
	require.NoError(t, o.Err)
	assert.Equal(t, run(t, "gpu.wave_scheduler=busiest").Dispatches, o.Dispatches)

	gpu := &o.node.Config.GPU
	bytes, cycles := interval.Seconds()*1e9, interval.Seconds()*float64(gpu.Clock)
	slots := float64(gpu.TotalCUs() * gpu.CU.SIMDs * gpu.CU.Slots)
	assert.InEpsilon(t, o.total(sim.WaveCycles), o.sum("OccupancyPercent", slots/100*cycles), 1e-3)
	assert.InEpsilon(t, o.total(sim.Insts), o.sum("IPC", float64(gpu.TotalCUs())*cycles), 1e-9)
	assert.InEpsilon(t, o.total(sim.Insts), o.sum("busiest.seen", 1), 1e-9)
	assert.InEpsilon(t, 2*array, o.sum("L1_Read_GBps", bytes), 1e-9)
	assert.InEpsilon(t, array, o.sum("L2_Write_GBps", bytes), 1e-9)
	assert.InEpsilon(t, o.total(sim.L2ReadBytes), o.sum("L2_Read_GBps", bytes), 1e-9)
	assert.InEpsilon(t, o.total(sim.L3ReadBytes), o.sum("L3_Read_GBps", bytes), 1e-9)
	assert.InEpsilon(t, 2*array, o.sum("PCIe_In_GBps", bytes), 0.02, "the inputs, and the packets")
	assert.InEpsilon(t, array, o.sum("PCIe_Out_GBps", bytes), 0.02)
	assert.InEpsilon(t, 3*array, o.sum("DRAM_Read_GBps", bytes), 0.02, "the kernel's inputs, and the copy of its result")
	assert.EqualValues(t, (o.total(sim.L2ReadBytes)+o.total(sim.L2WriteBytes))/64, len(o.Addresses))
}
