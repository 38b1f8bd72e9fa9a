package sampling_test

import (
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

const block = 256

// setup is a machine with few CUs, and a sampler for which a launch is long sooner than usual.
type setup struct {
	machine.Options
	preset  string
	sampler sampling.Limits
	native  bool
}

var (
	functional = setup{Options: machine.Options{Functional: true}}
	sampled    = setup{Options: machine.Options{Sampled: true}, sampler: sampling.DefaultLimits}
)

func (s setup) shrunk(by uint64) setup {
	s.sampler.Shrink = by
	return s
}

var fewCUs = map[string][]string{
	"mi210":     {"gpu.cus=8", "gpu.shader_engines=2"},
	"mi300x":    {"gpu.cus=4", "gpu.xcds=2", "gpu.shader_engines=2"},
	"rx7900xtx": {"gpu.cus=8", "gpu.shader_engines=2"},
	"rx9070xt":  {"gpu.cus=8", "gpu.shader_engines=2"},
}

type rig struct {
	*hip.Runtime
	t          simtest.T
	module     *hip.Module
	dispatches []sim.Dispatch
	spare      *hip.Stream // and its buffer, for a kernel that disturbs
	spareOut   hip.Ptr
}

func (s setup) open(t simtest.T) *rig {
	if s.preset == "" {
		s.preset = "mi210"
	}
	node := simtest.Node(t, s.Options, s.preset, fewCUs[s.preset]...)
	if s.Sampled {
		node.GPUs[0].CP.Sampler.Limits = s.sampler
	}
	r := &rig{t: t, Runtime: simtest.Runtime(t, node, hip.Options{Native: s.native})}
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		if d, ok := record.(*sim.Dispatch); ok {
			r.dispatches = append(r.dispatches, *d)
		}
	}))
	var err error
	r.module, err = r.LoadModuleFile("testdata/kernels.hsaco")
	require.NoError(t, err)
	return r
}

func (r *rig) must(err error) { require.NoError(r.t, err) }

func pattern(n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(i) * 2654435761 >> 7
	}
	return words
}

func (r *rig) device(n int) hip.Ptr {
	p, err := hip.ToDevice(r.Runtime, pattern(n))
	r.must(err)
	return p
}

func (r *rig) pinned(n int) (hip.Ptr, []uint32) {
	p, err := r.HostMalloc(hip.SizeOf[uint32](n), 0)
	r.must(err)
	view, err := hip.Slice[uint32](r.Runtime, p, n)
	r.must(err)
	copy(view, pattern(n))
	return p, view
}

func (r *rig) stream() *hip.Stream {
	s, err := r.StreamCreate(hip.StreamOptions{})
	r.must(err)
	return s
}

func (r *rig) launchOn(s *hip.Stream, name string, n int, out, in hip.Ptr, k int) {
	kernel, err := r.module.Kernel(name)
	r.must(err)
	r.must(r.Launch(kernel, hip.LaunchConfig{Grid: hip.Dim3{X: n / block}, Block: hip.Dim3{X: block}, Stream: s}, out, in, k))
}

func (r *rig) launch(name string, n int, out, in hip.Ptr, k int) {
	r.launchOn(nil, name, n, out, in, k)
}

func (r *rig) sync() { r.must(r.DeviceSynchronize()) }

func (r *rig) read(p hip.Ptr, n int) []uint32 {
	r.sync()
	words, err := hip.FromDevice[uint32](r.Runtime, p, n)
	r.must(err)
	return words
}

// count returns how many dispatches were estimated by a method.
func (r *rig) count(m sim.Method) (n int) {
	r.sync()
	for _, d := range r.dispatches {
		if d.Estimate.Method == m {
			n++
		}
	}
	return n
}

func (r *rig) last() sim.Dispatch {
	r.sync()
	return r.dispatches[len(r.dispatches)-1]
}

// total returns the sum of the dispatches' durations, and of their bounds.
func (r *rig) total() (duration, bound sim.Time) {
	r.sync()
	for _, d := range r.dispatches {
		duration, bound = duration+d.Duration(), bound+d.Estimate.Bound
	}
	return duration, bound
}
