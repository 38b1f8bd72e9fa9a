package cp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func TestAFaultStopsItsProcessAndNoOther(t *testing.T) {
	for _, functional := range []bool{false, true} {
		r := openWith(t, machine.Options{Functional: functional}, "mi300x")
		other := r.otherProcess()
		theirs, endless, wild := other.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{})
		it := other.iterate(theirs, "iterate", 4, 1, 0)
		r.launch(endless, r.shader("infinite_loop"), 4, 1)
		r.launch(wild, r.shader("copy_dword"), 20, 128, hip.Ptr(0x1230), nil)

		err := r.StreamSynchronize(endless)
		require.ErrorIs(t, err, hip.ErrIllegalAddress)
		var fault *cp.Fault
		var page *vm.PageFault
		require.ErrorAs(t, err, &fault)
		require.ErrorAs(t, err, &page)
		assert.EqualValues(t, 0x1230, page.Addr)
		assert.Regexp(t, `0x1230.*kernel copy_dword, workgroup \(\d+, 0, 0\), wave [01], PC 0x[0-9a-f]+ \(copy_dword\+0x[0-9a-f]+: flat_load_dword v1, v\[2:3\]`, err.Error())
		assert.Zero(t, r.status(endless).Waves)

		assert.Equal(t, 4, other.status(theirs).Waves)
		it.finish()
		r.ok(r.DeviceReset())
		r.stateful(nil, 2, 2)()
	}
}

func TestATrapNamesItsKernel(t *testing.T) {
	forEach(t, generations, func(t *testing.T, r *rig) {
		r.launch(nil, r.kernel("trap"), 3, 256)
		err := r.DeviceSynchronize()
		require.ErrorIs(t, err, hip.ErrLaunchFailure)
		assert.ErrorContains(t, err, "kernel trap, workgroup (")
	})
}

func TestAQueueThatWillNotPreemptResetsTheGPU(t *testing.T) {
	r := open(t, "mi210", "gpu.cp.cwsr=false", "gpu.cp.preempt_timeout=100us", "gpu.cp.reset_latency=5ms")
	busy, idle := r.otherProcess(), r.otherProcess()
	s, theirs, unused := r.stream(hip.StreamOptions{}), busy.stream(hip.StreamOptions{}), idle.stream(hip.StreamOptions{})
	r.launch(s, r.shader("infinite_loop"), 2, 1)
	busy.launch(theirs, busy.shader("infinite_loop"), 1, 1)
	r.ok(r.Sleep(20 * us))

	asked := r.Now()
	err := r.QueueDequeue(s)
	require.ErrorIs(t, err, hip.ErrLaunchTimeOut)
	assert.Regexp(t, `(?s)did not preempt within 100us.*2 waves at PC \S+ \(infinite_loop`, err.Error())
	assert.InDelta(t, 5.1e-3, (r.Now() - asked).Seconds(), 2e-6)
	require.ErrorIs(t, busy.StreamSynchronize(theirs), hip.ErrLaunchTimeOut)

	r.ok(r.QueueRequeue(s))
	r.stateful(s, 2, 2)()
	busy.stateful(theirs, 2, 2)()
	idle.stateful(unused, 2, 2)()
}

func TestTheTimeLimitSaysWhatEachWaveWaitsOn(t *testing.T) {
	r := open(t, "mi210")
	flag, _ := r.words(2)
	r.launch(nil, r.kernel("stuck"), 3, 128, flag)
	r.launch(nil, r.shader("noop"), 1, 1)
	r.Node().Engine.SetTimeLimit(r.Now() + 50*us)
	err := r.DeviceSynchronize()
	require.ErrorIs(t, err, sim.ErrTimeLimit)
	for _, want := range []string{
		`kernel stuck: of 3 workgroups, 0 ended, 3 in progress and 0 not launched`,
		`3 waves at PC \S+ \(stuck\+0x[0-9a-f]+: s_barrier\): at a barrier, which 1 of 2 waves have reached`,
		`waiting on vector memory`,
		`next is kernel noop`,
	} {
		assert.Regexp(t, want, err.Error())
	}
}

func TestWaitingForADequeuedQueueIsADeadlock(t *testing.T) {
	r := open(t, "mi210")
	s := r.stream(hip.StreamOptions{})
	r.iterate(s, "iterate", 1, 1, 0)
	r.ok(r.QueueDequeue(s))
	err := r.StreamSynchronize(s)
	require.ErrorIs(t, err, sim.ErrIdle)
	assert.Regexp(t, `(?s)dequeued.*1 wave at PC \S+ \(iterate\+.*: saved`, err.Error())
	assert.ErrorIs(t, r.QueueAwaitResumed(s), hip.ErrInvalidValue)

	r.Close()
	require.Len(t, r.preemptions, 1)
	assert.Zero(t, r.preemptions[0].Restore)
}

func TestAKernelThatIsCutShortKeepsItsRecordAndCounters(t *testing.T) {
	const waves, running = 3, 30 * us
	for want, end := range map[sim.Cut]func(*rig, *hip.Stream){
		sim.CutKilled: func(r *rig, _ *hip.Stream) { r.Close() },
		sim.CutReset:  func(r *rig, s *hip.Stream) { require.ErrorIs(t, r.QueueDequeue(s), hip.ErrLaunchTimeOut) },
		sim.CutUnfinished: func(r *rig, s *hip.Stream) {
			r.Node().Engine.SetTimeLimit(r.Now() + us)
			require.ErrorIs(t, r.StreamSynchronize(s), sim.ErrTimeLimit)
			r.Close()
			r.Node().Close()
		},
	} {
		r := open(t, "mi210", "gpu.clock=1000MHz", "gpu.cp.cwsr=false", "gpu.cp.preempt_timeout=10us", "gpu.cp.reset_latency=1ms")
		s := r.stream(hip.StreamOptions{})
		r.launch(s, r.shader("infinite_loop"), waves, 1)
		r.launch(s, r.shader("noop"), 1, 1)
		r.ok(r.Sleep(running))
		asked := r.Now()
		end(r, s)

		require.Len(t, r.dispatches, 1, "the kernel behind it never began")
		d := r.dispatches[0]
		assert.Equal(t, []any{want, "infinite_loop", uint64(waves)}, []any{d.Cut, d.Kernel, d.Counters[sim.Waves]})
		assert.True(t, asked < d.End && d.End < asked+11*us, "%s: it ends with its last wave, not after the reset", want)
		assert.InEpsilon(t, waves*d.Duration().Nanoseconds(), d.Counters[sim.WaveCycles], 0.1, want)
		assert.Greater(t, d.Counters[sim.InstsBranch], uint64(100), want)
	}
}

func TestOnlyTheKernelAtFaultIsMarkedFaulted(t *testing.T) {
	for _, functional := range []bool{false, true} {
		r := openWith(t, machine.Options{Functional: functional}, "mi210")
		endless, trapping := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{})
		r.launch(endless, r.shader("infinite_loop"), 1, 1)
		r.launch(trapping, r.kernel("trap"), 3, 256)
		require.ErrorIs(t, r.DeviceSynchronize(), hip.ErrLaunchFailure)
		r.ok(r.DeviceReset())
		cuts := map[string]sim.Cut{}
		for _, d := range r.dispatches {
			cuts[d.Kernel] = d.Cut
		}
		assert.Len(t, r.dispatches, 2)
		assert.Equal(t, map[string]sim.Cut{"infinite_loop": sim.CutKilled, "trap": sim.CutFaulted}, cuts)
	}
}

func TestAKillTakesTheFirmwaresTimeToUnmap(t *testing.T) {
	r := open(t, "mi210", "gpu.cp.unmap_latency=7us")
	victim := r.otherProcess()
	victim.launch(nil, victim.shader("infinite_loop"), 2, 1)
	r.ok(r.Sleep(20 * us))
	asked := r.Now()
	victim.Close()
	assert.InDelta(t, 7.1e-6, (r.Now() - asked).Seconds(), 0.1e-6)
	assert.Equal(t, r.Now(), r.dispatches[0].End)
}
