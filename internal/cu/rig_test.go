package cu_test

import (
	"embed"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

//go:embed testdata/*.hsaco
var kernelFiles embed.FS

// steps is how many steps a round of each test kernel has.
const steps = 64

// oneCU shrinks a machine to a single compute unit.
var oneCU = []string{"gpu.xcds=1", "gpu.shader_engines=1", "gpu.cus=1"}

// rig runs the test kernels on a machine.
type rig struct {
	*hip.Runtime
	t          *testing.T
	gpu        machine.GPUConfig
	module     *hip.Module
	warnings   []sim.Warning
	last       sim.Dispatch
	dispatches []sim.Dispatch
	profiles   []sim.Profile
}

func newRig(t *testing.T, preset string, o machine.Options, settings ...string) *rig {
	t.Helper()
	node := simtest.Node(t, o, preset, settings...)
	c := node.Config
	r := &rig{t: t, gpu: c.GPU}
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		switch record := record.(type) {
		case *sim.Dispatch:
			r.last = *record
			r.dispatches = append(r.dispatches, *record)
		case *sim.Warning:
			r.warnings = append(r.warnings, *record)
		case *sim.Profile:
			r.profiles = append(r.profiles, *record)
		}
	}))
	var err error
	r.Runtime, err = hip.New(node, hip.Options{})
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

// load makes the rig run the kernels of another file in testdata than timing.cl.
func (r *rig) load(file string) *rig {
	r.t.Helper()
	code, err := kernelFiles.ReadFile("testdata/" + file + ".hsaco")
	require.NoError(r.t, err)
	r.module, err = r.LoadModule(code)
	require.NoError(r.t, err)
	return r
}

// shape is a one-dimensional launch.
type shape struct {
	groups, items int
	lds           sim.Bytes
}

func (r *rig) launch(name string, s shape, args ...any) {
	r.t.Helper()
	if r.module == nil {
		r.load("timing")
	}
	k, err := r.module.Kernel(name)
	require.NoError(r.t, err)
	require.NoError(r.t, r.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: s.groups}, Block: hip.Dim3{X: s.items}, Shared: s.lds}, args...))
}

// cycles runs a kernel and returns how long it took.
func (r *rig) cycles(name string, s shape, args ...any) float64 {
	r.t.Helper()
	r.launch(name, s, args...)
	require.NoError(r.t, r.DeviceSynchronize())
	return r.last.Duration().Seconds() * float64(r.gpu.Clock)
}

// perRound returns the cycles of one round of a kernel whose last argument counts
// them. It takes the difference of two warm runs, which cancels the cost of a launch.
func (r *rig) perRound(name string, s shape, rounds int, args ...any) float64 {
	r.t.Helper()
	run := func(rounds int) float64 { return r.cycles(name, s, append(args, rounds)...) }
	run(rounds)
	return (run(2*rounds) - run(rounds)) / float64(rounds)
}

func (r *rig) malloc(n sim.Bytes) hip.Ptr {
	r.t.Helper()
	p, err := r.Malloc(n)
	require.NoError(r.t, err)
	return p
}
