package shaders_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

// The targets for which ROCm's kfdtest assembles its own store.
var kfdTargets = strings.Fields(`gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c
	gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036`)

var guards = map[string]string{"poll_and_copy": "gfx9", "write_flag_and_value": "gfx90a", "poll_nc_memory": "gfx90a"}

func TestEveryShaderAssemblesForEveryTarget(t *testing.T) {
	assembler := testenv.Tool(t, llvm.MC)
	require.Len(t, kfdTargets, 24)
	targets := slices.Clone(kfdTargets)
	for _, target := range isa.Targets() {
		if !slices.Contains(targets, target.String()) {
			targets = append(targets, target.String())
		}
	}
	text := shaders.Macros
	for _, name := range shaders.Names() {
		source, err := shaders.Source(name)
		require.NoError(t, err)
		text += strings.ReplaceAll(source, ".L", ".L"+name) // one process for each target
	}
	for _, target := range targets {
		command := exec.CommandContext(t.Context(), assembler, "-triple=amdgcn-amd-amdhsa", "-mcpu="+target, "--fatal-warnings")
		command.Stdin = strings.NewReader(text)
		listing, err := command.CombinedOutput()
		require.NoError(t, err, "%s: %.2000s", target, listing)
		for _, name := range shaders.Names() {
			dropped := strings.HasPrefix(name, "gws_") && strings.HasPrefix(target, "gfx12")
			has := strings.HasPrefix(target, guards[name]) && !dropped
			assert.Equal(t, has, strings.Contains(string(listing), "\n"+name+":"), "%s on %s", name, target)
		}
	}
}

func TestAnUnknownShaderListsTheKnown(t *testing.T) {
	_, err := shaders.Code("../shaders")
	assert.ErrorContains(t, err, "copy_dword")
}

// bench is a GPU with two host buffers, a and b.
type bench struct {
	*hip.Runtime
	t      *testing.T
	pa, pb hip.Ptr
	a, b   []uint32
	counts []sim.Counters
}

var generations = []string{"kaveri", "r9-nano", "mi25", "mi100", "mi210", "mi300x", "mi355x", "rx6900xt", "rx7900xtx", "rx9070xt"}

func open(t *testing.T, machine string, settings ...string) *bench {
	rt, err := hip.Open(machine, settings...)
	require.NoError(t, err)
	t.Cleanup(rt.Close)
	g := &bench{Runtime: rt, t: t}
	rt.Node().Engine.SetTimeLimit(20 * sim.Millisecond)
	rt.Node().Engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			g.counts = append(g.counts, d.Counters)
		}
	}))
	g.pa, g.a = g.buffer()
	g.pb, g.b = g.buffer()
	return g
}

func on(t *testing.T, machines []string, test func(*testing.T, *bench)) {
	for _, machine := range machines {
		t.Run(machine, func(t *testing.T) { test(t, open(t, machine)) })
	}
}

func (g *bench) buffer() (hip.Ptr, []uint32) {
	p, err := g.HostMalloc(4*sim.KiB, 0)
	require.NoError(g.t, err)
	words, err := hip.Slice[uint32](g.Runtime, p, 4)
	require.NoError(g.t, err)
	return p, words
}

// start launches one-item workgroups, which may overlap earlier kernels.
func (g *bench) start(kernel string, groups int, args ...any) {
	code, err := shaders.Code(strings.TrimSuffix(kernel, "_stray"))
	require.NoError(g.t, err)
	module, err := g.LoadModule(code)
	require.NoError(g.t, err)
	k, err := module.Kernel(kernel)
	require.NoError(g.t, err)
	require.NoError(g.t, g.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: 1}, AnyOrder: true}, args...))
}

func (g *bench) finish() { require.NoError(g.t, g.DeviceSynchronize()) }

func (g *bench) run(kernel string, groups int, args ...any) {
	g.start(kernel, groups, args...)
	g.finish()
}

// await starts a kernel and checks that it is still running a while later.
func (g *bench) await(kernel string, args ...any) {
	g.start(kernel, 1, args...)
	require.NoError(g.t, g.Sleep(40*sim.Microsecond))
	status, err := g.QueueStatus(nil)
	require.NoError(g.t, err)
	require.Equal(g.t, 1, status.Waves, kernel)
}

func TestShadersThatEndByThemselves(t *testing.T) {
	on(t, generations, func(t *testing.T, g *bench) {
		g.run("noop", 3)
		assert.EqualValues(t, 3, g.counts[0][sim.Insts])
		g.a[0] = 77
		g.run("copy_dword", 1, g.pa, g.pb)
		g.run("scratch_copy_dword", 9, g.pa, g.pb.Add(4))
		g.run("atomic_inc", 50, g.pb.Add(8))
		g.run("nearly_null", 1, nil)
		g.run("nearly_null", 1, g.pb.Add(12))
		assert.Equal(t, []uint32{77, 77, 50, 0x42280000}, g.b)
	})
}

func TestLoopHasItsInstructionMix(t *testing.T) {
	on(t, generations, func(t *testing.T, g *bench) {
		g.run("loop", 1)
		c := g.counts[0]
		assert.EqualValues(t, 247*(34+20)+2, c[sim.InstsVALU])
		assert.EqualValues(t, 247*2+1, c[sim.InstsBranch])
		assert.EqualValues(t, 247*6+4, c[sim.InstsSALU])
		assert.Zero(t, c[sim.InstsSMEM]+c[sim.InstsVMEMRead]+c[sim.InstsVMEMWrite])
	})
}

func TestTheStrayLoadFaultsWhereUnsetRegistersHoldJunk(t *testing.T) {
	open(t, "rx6900xt").run("loop_stray", 2)
	for _, g := range []*bench{open(t, "rx7900xtx"), open(t, "mi210", "gpu.cp.stale_sgprs=true")} {
		g.run("loop", 2)
		g.start("loop_stray", 1)
		assert.ErrorContains(t, g.DeviceSynchronize(), "address 0xff00000010")
	}
}

func TestShadersThatPoll(t *testing.T) {
	on(t, generations, func(t *testing.T, g *bench) {
		g.await("poll_memory", g.pa, g.pb)
		g.a[0] = 0x5678
		g.finish()
		assert.EqualValues(t, 0x5678, g.b[0])

		g.await("copy_on_signal", g.pa)
		g.run("write_and_signal", 1, g.pa, g.pb)
		assert.Equal(t, []uint32{0xcafe, 0xbeef, 0xbeef, 0}, g.a)
		assert.EqualValues(t, 1, g.b[0])

		pages, err := g.Malloc(64 * sim.KiB)
		require.NoError(t, err)
		g.await("read_memory", g.pa, pages, 64<<10)
		g.a[0] = 0x5678
		g.finish()
		assert.EqualValues(t, 0x5678, g.a[1])
		assert.Zero(t, (g.counts[len(g.counts)-1][sim.InstsVMEMRead])%16)

		g.await("iterate", g.pa, g.pb, 1)
		g.b[0] = 5
		require.NoError(t, g.Sleep(10*sim.Microsecond))
		g.a[0] = 0x12345678
		g.finish()
		assert.EqualValues(t, 1, g.b[0], "it keeps storing the word that it loaded")

		g.await("infinite_loop")
	})
}

func TestGuardedShaders(t *testing.T) {
	on(t, []string{"mi25", "mi210", "mi300x"}, func(t *testing.T, g *bench) {
		g.await("poll_and_copy", g.pa, g.pb)
		g.a[1], g.a[0] = 99, 1
		g.finish()
		assert.EqualValues(t, 99, g.b[0])
	})
	g := open(t, "mi210")
	g.await("poll_and_copy", g.pa, g.pb)
	g.b[1] = 0x5678
	g.run("write_flag_and_value", 1, g.pb.Add(4), g.pa)
	assert.EqualValues(t, 0x5678, g.b[0])

	g.await("poll_nc_memory", g.pa, g.pb.Add(8))
	g.a[0] = 0x5678
	g.finish()
	assert.EqualValues(t, 0x5678, g.b[2])
}

func TestAGWSSemaphoreMakesAnIncrementAtomic(t *testing.T) {
	on(t, generations[:slices.Index(generations, "rx9070xt")], func(t *testing.T, g *bench) {
		g.a[0] = 1
		g.run("gws_init", 1, g.pa)
		g.run("gws_atomic_increase", 12, g.pb)
		assert.EqualValues(t, 12, g.b[0])
	})
}
