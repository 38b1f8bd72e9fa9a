package hip

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// pagedRun is a kernel that uses LDS, barriers and scratch, on host memory for which the GPU has no entries.
type pagedRun struct {
	*Runtime
	t        *testing.T
	dst, src Ptr
	stream   *Stream
	faults   int
	last     sim.Dispatch
}

const pagedItems, pagedFactor = 8192, 3

func startPaged(t *testing.T, o machine.Options) *pagedRun {
	config, err := machine.Load("mi210", "gpu.shader_engines=2", "gpu.cus=4")
	require.NoError(t, err)
	node, err := machine.New(config, o)
	require.NoError(t, err)
	t.Cleanup(node.Close)
	p := &pagedRun{t: t}
	p.Runtime, err = New(node, Options{})
	require.NoError(t, err)
	t.Cleanup(p.Close)
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		if d, ok := record.(*sim.Dispatch); ok {
			p.last = *d
		}
	}))
	p.stream, err = p.StreamCreate(StreamOptions{})
	require.NoError(t, err)
	for _, buffer := range []*Ptr{&p.dst, &p.src} {
		*buffer, err = p.MallocManaged(4 * pagedItems)
		require.NoError(t, err)
		for i := range p.words(*buffer) {
			p.words(*buffer)[i] = uint32(i)
		}
	}
	return p
}

func (p *pagedRun) words(at Ptr) []uint32 {
	words, err := Slice[uint32](p.Runtime, at, pagedItems)
	require.NoError(p.t, err)
	return words
}

// pageOut takes the GPU's entries away.
func (p *pagedRun) pageOut() *pagedRun {
	for _, buffer := range []Ptr{p.dst, p.src} {
		require.NoError(p.t, p.space.SetPresent(memory.VAddr(buffer), 4*pagedItems, vm.Only(sim.GPUAgent(0)), false))
	}
	return p
}

// serveAfter migrates each page that faults, some time later or, with 0, at once.
func (p *pagedRun) serveAfter(delay sim.Time) *pagedRun {
	p.space.OnRetry = func(by sim.Agent, fault *vm.PageFault, replay func()) {
		p.faults++
		serve := func() {
			assert.NoError(p.t, p.space.Migrate(fault.Addr, 1, by))
			assert.NoError(p.t, p.space.SetPresent(fault.Addr, 1, vm.Only(by), true))
			replay()
		}
		if delay == 0 {
			serve()
		} else {
			p.component.NewEvent(serve).After(delay)
		}
	}
	return p
}

func (p *pagedRun) launch() *pagedRun {
	code, err := os.ReadFile("../internal/tests/robustness/testdata/soak.hsaco")
	require.NoError(p.t, err)
	module, err := p.LoadModule(code)
	require.NoError(p.t, err)
	mix, err := module.Kernel("mix")
	require.NoError(p.t, err)
	c := LaunchConfig{Grid: Dim3{X: pagedItems / 256}, Block: Dim3{X: 256}, Stream: p.stream}
	require.NoError(p.t, p.Launch(mix, c, p.dst, p.src, pagedFactor, 0))
	return p
}

// finish checks that each element was updated exactly once.
func (p *pagedRun) finish() sim.Dispatch {
	require.NoError(p.t, p.DeviceSynchronize())
	for i, got := range p.words(p.dst) {
		next := i/256*256 + (i+1)%256
		require.EqualValues(p.t, i*pagedFactor+next+pagedFactor%8, got, "element %d", i)
	}
	return p.last
}

func TestAWaveReplaysAnAccessOnceItsPageIsMapped(t *testing.T) {
	const delay = 100 * sim.Microsecond
	for _, functional := range []bool{false, true} {
		o := machine.Options{Functional: functional}
		want := startPaged(t, o).launch().finish()
		for _, delay := range []sim.Time{0, delay} {
			p := startPaged(t, o).pageOut().serveAfter(delay).launch()
			got := p.finish()
			assert.GreaterOrEqual(t, p.faults, int(2*4*pagedItems/memory.PageSize))
			assert.Equal(t, want.Counters[sim.Insts], got.Counters[sim.Insts], "an instruction counts once")
			assert.Equal(t, sim.GPUAgent(0), p.space.Find(memory.VAddr(p.src)).Home())
			assert.Greater(t, got.Duration(), 2*delay, "a wave faults on one buffer and then on the other")
		}
	}
}

// A change of the page table races with the waves, so like any race it may depend on the window.
func TestReplayIsTheSameForAnyNumberOfThreads(t *testing.T) {
	for _, delay := range []sim.Time{0, 3 * sim.Microsecond} {
		run := func(o machine.Options) sim.Dispatch {
			return startPaged(t, o).pageOut().serveAfter(delay).launch().finish()
		}
		assert.Equal(t, run(machine.Options{Plain: true}), run(machine.Options{Window: 1}))
		assert.Equal(t, run(machine.Options{}), run(machine.Options{Threads: 2, Eager: true}))
	}
}

func TestAParkedWaveCanBePreempted(t *testing.T) {
	for _, functional := range []bool{false, true} {
		p := startPaged(t, machine.Options{Functional: functional}).pageOut().serveAfter(5 * sim.Millisecond).launch()
		require.NoError(t, p.Sleep(100*sim.Microsecond))
		require.NoError(t, p.QueueDequeue(p.stream))
		assert.Less(t, p.Now(), 5*sim.Millisecond, "it does not wait for the page")
		require.NoError(t, p.QueueRequeue(p.stream))
		assert.NotZero(t, p.finish().Counters[sim.WavesSaved])
	}
}

func TestAnAbsentPageIsFatalWithNoHandlerAndAHangIsNamed(t *testing.T) {
	for _, functional := range []bool{false, true} {
		o := machine.Options{Functional: functional}
		assert.ErrorContains(t, startPaged(t, o).pageOut().launch().DeviceSynchronize(), "not present on this device")

		p := startPaged(t, o).pageOut()
		p.space.OnRetry = func(sim.Agent, *vm.PageFault, func()) {}
		assert.ErrorContains(t, p.launch().DeviceSynchronize(), "waiting for the page at")
	}
}
