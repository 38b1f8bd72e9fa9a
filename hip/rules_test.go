package hip_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// The codes in this file are those of clr's source for HIP 6.3 and 7, and of AMD's list of changes in HIP 7.0.

const rocm6, rocm7 = "runtime.profile=rocm-6", "runtime.profile=rocm-7"

func errorOf[T any](_ T, err error) error { return err }

func TestWhatACaptureForbids(t *testing.T) {
	malloc := func(r *hip.Runtime) error { return errorOf(r.Malloc(64)) }
	managed := func(r *hip.Runtime) error { return errorOf(r.MallocManaged(64)) }
	for _, c := range []struct {
		name            string
		profile         string
		capture, caller hip.CaptureMode
		otherThread     bool
		call            func(*hip.Runtime) error
		want            hip.Code
	}{
		{name: "an allocation", call: malloc, want: hip.ErrCaptureUnsupported},
		{name: "on another thread", otherThread: true, call: malloc, want: hip.ErrCaptureUnsupported},
		{name: "thread-local, own thread", capture: hip.CaptureThreadLocal, call: malloc, want: hip.ErrCaptureUnsupported},
		{name: "thread-local, another thread", capture: hip.CaptureThreadLocal, otherThread: true, call: malloc},
		{name: "a relaxed capture", capture: hip.CaptureRelaxed, call: malloc},
		{name: "a relaxed caller", caller: hip.CaptureRelaxed, call: malloc},
		{name: "managed memory", call: managed},
		{name: "managed memory in HIP 7", profile: rocm7, call: managed, want: hip.ErrCaptureUnsupported},
		{name: "a wait for the device", capture: hip.CaptureRelaxed, call: (*hip.Runtime).DeviceSynchronize, want: hip.ErrCaptureUnsupported},
		{name: "a blocking copy", capture: hip.CaptureRelaxed, want: hip.ErrCaptureImplicit,
			call: func(r *hip.Runtime) error { return r.Memcpy(hip.Host{0}, hip.Host{1}, 1, hip.MemcpyDefault) }},
	} {
		settings := []string{"gpus=1"}
		if c.profile != "" {
			settings = []string{c.profile}
		}
		r := newRig(t, "mi210", settings...)
		s, caller := r.stream(hip.StreamOptions{NonBlocking: true}), r.Runtime
		if c.otherThread {
			caller = r.NewThread()
		}
		r.ok(r.BeginCaptureToGraph(s, c.capture, &hip.Graph{}))
		caller.CaptureMode = c.caller
		assert.Equal(t, c.want, hip.CodeOf(c.call(caller)), c.name)
		if c.otherThread {
			assert.Equal(t, hip.ErrCaptureWrongThread, hip.CodeOf(errorOf(caller.EndCapture(s))), c.name)
			caller.Close()
		}
		assert.Equal(t, c.want != hip.Success, hip.CodeOf(errorOf(r.EndCapture(s))) == hip.ErrCaptureInvalidated, c.name)
	}
}

func TestRulesThatHIP7Changed(t *testing.T) {
	for _, c := range []struct {
		name       string
		six, seven hip.Code
		call       func(*rig) error
	}{
		{"freeing null in a stream", hip.ErrInvalidValue, hip.Success, func(r *rig) error { return r.FreeAsync(0, nil) }},
		{"too large a block", hip.ErrInvalidValue, hip.ErrInvalidConfiguration, func(r *rig) error {
			return r.Launch(r.kernel("basic", "empty"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 2048}})
		}},
		{"the null stream waits for a captured event", hip.ErrInvalidHandle, hip.ErrCaptureImplicit, func(r *rig) error {
			s, e := r.stream(hip.StreamOptions{}), r.event()
			r.ok(r.BeginCapture(s))
			r.ok(r.EventRecord(e, s))
			return r.StreamWaitEvent(nil, e)
		}},
		{"an empty module file", hip.ErrInvalidValue, hip.ErrInvalidImage, func(r *rig) error {
			path := filepath.Join(t.TempDir(), "empty.hsaco")
			r.ok(os.WriteFile(path, nil, 0o600))
			return errorOf(r.LoadModuleFile(path))
		}},
		{"registering as uncached", hip.ErrInvalidValue, hip.Success, func(r *rig) error {
			return errorOf(r.HostRegister(make(hip.Host, 64), hip.HostRegisterUncached))
		}},
		{"uncached and coherent", hip.Success, hip.ErrInvalidValue, func(r *rig) error {
			return errorOf(r.HostMalloc(64, hip.HostUncached|hip.HostCoherent))
		}},
		{"registering twice", hip.Success, hip.ErrHostMemoryRegistered, func(r *rig) error {
			own := make(hip.Host, 64)
			r.ok(errorOf(r.HostRegister(own, 0)))
			return errorOf(r.HostRegister(own, 0))
		}},
	} {
		assert.Equal(t, c.six, hip.CodeOf(c.call(newRig(t, "mi210"))), c.name)
		assert.Equal(t, c.seven, hip.CodeOf(c.call(newRig(t, "mi210", rocm7))), c.name)
	}
}

// See clr's ihipHostMalloc.
func TestUncachedHostMemoryIsFineGrained(t *testing.T) {
	r := newRig(t, "mi210", rocm7)
	ptr, err := r.HostMalloc(64, hip.HostUncached)
	r.ok(err)
	a, err := r.MemRangeAttributes(ptr, 64)
	r.ok(err)
	assert.False(t, a.CoarseGrained)
}

func TestPeerCopyFollowsItsSourceInHIP7(t *testing.T) {
	for profile, want := range map[string]uint64{rocm6: 0, rocm7: 9} {
		r := newRig(t, "mi210", "gpus=2", profile)
		src, dst := r.mallocOn(0, 8), r.mallocOn(1, 8)
		r.ok(r.Launch(r.kernel("basic", "append"), single(nil), src, 9, longNaps))
		r.ok(r.SetDevice(1))
		r.ok(r.MemcpyPeer(dst, 1, src, 0, 8))
		got, err := hip.FromDevice[uint64](r.Runtime, dst, 1)
		r.ok(err)
		assert.Equal(t, []uint64{want}, got, profile)
	}
}

func TestOccupancyIsROCmsEstimate(t *testing.T) {
	r := newRig(t, "mi210", "gpu.slots=10")
	for shared, want := range map[sim.Bytes]int{0: 4 * 8 / 4, 13000: 65536 / 13000, 65537: 0} {
		o, err := r.Occupancy(r.kernel("basic", "empty"), 256, shared)
		r.ok(err)
		assert.Equal(t, want, o.Workgroups, shared)
	}
}

// See clr's ihipOccupancyMaxActiveBlocksPerMultiprocessor.
func TestOccupancyInCUModeIsThatOfOneCU(t *testing.T) {
	const wavesOfASIMD, wavesOfAGroup, cus = 16, 256 / 32, 96
	r := newRig(t, "rx7900xtx")
	k := r.kernel("basic", "empty")
	for wgpMode, simds := range map[bool]int{true: 4, false: 2} {
		k.Code().Descriptor.WGPMode = wgpMode
		o, err := r.Occupancy(k, 256, 0)
		r.ok(err)
		assert.Equal(t, simds*wavesOfASIMD/wavesOfAGroup, o.Workgroups)
		grid, _, err := r.BestBlock(k, 0, 256)
		r.ok(err)
		assert.Equal(t, cus*2*wavesOfASIMD/wavesOfAGroup, grid)
	}
}

func TestAdviceHoldsForThePagesThatItNames(t *testing.T) {
	const page = 4 * sim.KiB
	r := newRig(t, "mi210", "gpus=2")
	warnings := r.warnings()
	x, err := r.MallocManaged(2 * page)
	r.ok(err)
	r.ok(r.MemAdvise(x, page, hip.SetPreferredLocation, 1))
	r.ok(r.MemAdvise(x, 2*page, hip.SetAccessedBy, hip.HostDevice))
	r.ok(r.MemPrefetchAsync(x, page, 0, nil))
	first, err := r.MemRangeAttributes(x, page)
	r.ok(err)
	both, err := r.MemRangeAttributes(x, 2*page)
	r.ok(err)
	assert.Equal(t, hip.RangeAttributes{Preferred: 1, LastPrefetch: 0, AccessedBy: []int{hip.HostDevice}}, first)
	assert.Equal(t, hip.RangeAttributes{Preferred: hip.NoDevice, LastPrefetch: hip.NoDevice, AccessedBy: []int{hip.HostDevice}}, both)
	assert.Empty(t, *warnings)
}

func TestAPrefetchWithNoStreamFollowsTheDeviceThatGetsThePages(t *testing.T) {
	for to, waits := range []bool{true, false} {
		r := newRig(t, "mi210", "gpus=2", "runtime.xnack=true")
		x, err := r.MallocManaged(4 * sim.KiB)
		r.ok(err)
		r.ok(r.Launch(r.kernel("basic", "append"), single(nil), r.mallocOn(0, 8), 9, 10*longNaps))
		r.ok(r.MemPrefetchAsync(x, 4*sim.KiB, to, nil))
		returned := r.Now()
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, waits, r.Now()-returned < returned/10, "to device %d", to)
	}
}

func TestOnlyDisablingTheSystemFenceMakesAnEventCheaper(t *testing.T) {
	reached := func(flags hip.EventFlags) sim.Time {
		r := newRig(t, "mi210")
		const words = 1 << 16
		r.ok(r.Launch(r.kernel("basic", "scale"), hip.LaunchConfig{Items: hip.Dim3{X: words}, Block: hip.Dim3{X: 256}}, r.mallocOn(0, 4*words), float32(2), words))
		e, err := r.EventCreate(flags)
		r.ok(err)
		r.ok(r.EventRecord(e, nil))
		r.ok(r.EventSynchronize(e))
		return r.Now()
	}
	assert.Equal(t, reached(0), reached(hip.EventReleaseToDevice))
	assert.Less(t, reached(hip.EventDisableSystemFence), reached(0))
}
