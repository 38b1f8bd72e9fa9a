package cp_test

import (
	_ "embed"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

//go:embed testdata/kernels.hsaco
var testKernels []byte

const (
	us        = sim.Microsecond
	stopValue = 0x12345678
	fillValue = 0x87654321
	// In the iterate shader.
	wordVGPR, counterVGPR = 6, 7
)

// generations has a machine for each way of launching waves.
var generations = []string{"kaveri", "r9-nano", "mi50", "mi100", "mi210", "mi300x", "mi355x", "rx6900xt", "rx7900xtx", "rx9070xt"}

// rig is a process, and the records of its node.
type rig struct {
	*hip.Runtime
	t require.TestingT
	*records
}

type records struct {
	dispatches  []sim.Dispatch
	preemptions []sim.Preemption
}

func open(t simtest.T, name string, settings ...string) *rig {
	return openWith(t, machine.Options{}, name, settings...)
}

func openWith(t simtest.T, o machine.Options, name string, settings ...string) *rig {
	node := simtest.Node(t, o, name, settings...)
	node.Engine.SetTimeLimit(20 * sim.Millisecond)
	r := &rig{t: t, records: &records{}}
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		switch record := record.(type) {
		case *sim.Dispatch:
			r.dispatches = append(r.dispatches, *record)
		case *sim.Preemption:
			r.preemptions = append(r.preemptions, *record)
		}
	}))
	r.Runtime = simtest.Runtime(t, node, hip.Options{})
	return r
}

func forEach(t *testing.T, machines []string, test func(*testing.T, *rig)) {
	for _, name := range machines {
		t.Run(name, func(t *testing.T) { test(t, open(t, name)) })
	}
}

func (r *rig) ok(err error) { require.NoError(r.t, err) }

func (r *rig) processor() *cp.Processor { return r.Node().GPUs[0].CP }

func (r *rig) otherProcess() *rig {
	rt, err := r.NewProcess()
	r.ok(err)
	return &rig{rt, r.t, r.records}
}

func (r *rig) load(code []byte, name string) *hip.Kernel {
	m, err := r.LoadModule(code)
	r.ok(err)
	k, err := m.Kernel(name)
	r.ok(err)
	return k
}

func (r *rig) kernel(name string) *hip.Kernel { return r.load(testKernels, name) }

func (r *rig) shader(name string) *hip.Kernel { return r.variant(name, name) }

func (r *rig) variant(shader, kernel string) *hip.Kernel {
	code, err := shaders.Code(shader)
	r.ok(err)
	return r.load(code, kernel)
}

func (r *rig) stream(o hip.StreamOptions) *hip.Stream {
	o.OwnQueue, o.NonBlocking = true, true
	s, err := r.StreamCreate(o)
	r.ok(err)
	return s
}

func (r *rig) launch(s *hip.Stream, k *hip.Kernel, groups, size int, args ...any) {
	r.ok(r.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: size}, Stream: s}, args...))
}

// words returns n dwords of host memory.
func (r *rig) words(n int) (hip.Ptr, []uint32) {
	p, err := r.HostMalloc(sim.Bytes(4*n), 0)
	r.ok(err)
	words, err := hip.Slice[uint32](r.Runtime, p, n)
	r.ok(err)
	return p, words
}

func (r *rig) status(s *hip.Stream) hip.QueueStatus {
	status, err := r.QueueStatus(s)
	r.ok(err)
	return status
}

func (r *rig) awaitWaves(s *hip.Stream) {
	for r.status(s).Waves == 0 {
		r.ok(r.Sleep(us))
	}
}

// of returns the records of a stream's kernels.
func (r *rig) of(s *hip.Stream) (found []sim.Dispatch) {
	id := r.status(s).ID
	for _, d := range r.dispatches {
		if d.Queue == id {
			found = append(found, d)
		}
	}
	return found
}

// iteration is a running iterate shader.
type iteration struct {
	*rig
	stream      *hip.Stream
	stop, words []uint32
}

func (r *rig) iterate(s *hip.Stream, kernel string, groups, size int, lds sim.Bytes) *iteration {
	it := &iteration{rig: r, stream: s}
	var stop, words hip.Ptr
	stop, it.stop = r.words(1)
	words, it.words = r.words(groups * size)
	for i := range it.words {
		it.words[i] = fillValue + uint32(i)
	}
	config := hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: size}, Shared: lds, Stream: s}
	r.ok(r.Launch(r.variant("iterate", kernel), config, stop, words, size))
	r.ok(r.Sleep(40 * us))
	return it
}

// finish ends the shader and checks that every work-item has kept its word.
func (it *iteration) finish() {
	it.stop[0] = stopValue
	it.ok(it.StreamSynchronize(it.stream))
	for i, w := range it.words {
		require.Equal(it.t, fillValue+uint32(i), w, "word %d", i)
	}
}
