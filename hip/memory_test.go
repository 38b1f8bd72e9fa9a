package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func TestKernelsReachEveryKindOfHostMemory(t *testing.T) {
	r := newRig(t, "mi210")
	for kind, allocate := range map[hip.MemoryKind]func() (hip.Ptr, error){
		hip.Pinned:     func() (hip.Ptr, error) { return r.HostMalloc(12, hip.HostMapped) },
		hip.Managed:    func() (hip.Ptr, error) { return r.MallocManaged(12) },
		hip.Device:     func() (hip.Ptr, error) { return r.MallocFineGrained(12) },
		hip.Registered: func() (hip.Ptr, error) { return r.HostRegister(make([]byte, 12), 0) },
	} {
		ptr, err := allocate()
		r.ok(err)
		x, err := hip.Slice[float32](r.Runtime, ptr, 3)
		r.ok(err)
		copy(x, []float32{1, 2, 3})
		r.ok(r.Launch(r.kernel("basic", "scale"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 64}}, ptr, float32(2), 3))
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, []float32{2, 4, 6}, x, kind)
		at, err := r.PointerAttributes(hip.HostOf(x[1:]))
		r.ok(err)
		assert.Equal(t, []any{kind, ptr, ptr + 4}, []any{at.Kind, at.Base, at.Ptr})
	}
}

func TestMisuseOfMemoryIsRefused(t *testing.T) {
	r := newRig(t, "mi210")
	_, err := r.Malloc(65 * sim.GiB)
	require.ErrorIs(t, err, hip.ErrOutOfMemory)
	ptr, err := r.Malloc(100)
	r.ok(err)
	_, err = hip.Slice[byte](r.Runtime, ptr, 100)
	require.ErrorContains(t, err, "device memory")
	_, err = hip.FromDevice[byte](r.Runtime, ptr, 1<<50)
	require.ErrorContains(t, err, "overrun the 100-byte device allocation")
	require.ErrorContains(t, r.Free(ptr+1), "not its start")
	r.ok(r.Free(ptr))
	require.ErrorIs(t, r.Free(ptr), hip.ErrInvalidValue)

	own := make(hip.Host, 100)
	_, err = r.HostRegister(own[50:], 0)
	r.ok(err)
	_, err = r.HostRegister(own[:51], 0)
	require.ErrorIs(t, err, hip.ErrHostMemoryRegistered)
	require.ErrorIs(t, r.HostUnregister(own), hip.ErrHostMemoryNotRegistered)
	r.ok(r.HostUnregister(own[50:]))
}

func TestFreeingWaitsForTheKernel(t *testing.T) {
	r := newRig(t, "mi210")
	appendDigit := r.kernel("basic", "append")
	live := r.Usage().Live
	for _, free := range []func(hip.Ptr) error{r.Free, func(p hip.Ptr) error { return r.FreeAsync(p, nil) }} {
		ptr, err := r.Malloc(8)
		r.ok(err)
		r.ok(r.Launch(appendDigit, single(nil), ptr, 1, slow))
		r.ok(free(ptr))
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, live, r.Usage().Live)
	}
}

func TestEachDeviceHasItsOwnGlobals(t *testing.T) {
	r := newRig(t, "mi210", "gpus=2")
	counter := func(launches int) int32 {
		for range launches {
			r.ok(r.Launch(r.kernel("basic", "count"), single(nil)))
		}
		ptr, size, err := r.Global(r.module("basic"), "counter")
		r.ok(err)
		require.EqualValues(t, 4, size)
		value, err := hip.FromDevice[int32](r.Runtime, ptr, 1)
		r.ok(err)
		return value[0]
	}
	assert.EqualValues(t, 42, counter(2))
	r.ok(r.SetDevice(1))
	assert.EqualValues(t, 41, counter(1))
	r.ok(r.DeviceReset())
	assert.EqualValues(t, 40, counter(0))
	r.ok(r.SetDevice(0))
	assert.EqualValues(t, 42, counter(0))
	require.ErrorIs(t, r.SetDevice(2), hip.ErrInvalidDevice)
	_, _, err := r.Global(r.module("basic"), "countre")
	require.ErrorIs(t, err, hip.ErrNotFound)
}

func TestCodeForAnotherTargetNamesMachinesThatFit(t *testing.T) {
	_, err := newRig(t, "mi100").LoadModuleFile("testdata/runtime/buffered.hsaco")
	require.ErrorIs(t, err, hip.ErrNoBinaryForGPU)
	assert.Regexp(t, "buffered.hsaco.*gfx942.*mi300a, mi300x", err.Error())
}

func TestViewsAndLaunchesKeepMemoryFlat(t *testing.T) {
	r := newRig(t, "mi210")
	buffer, err := r.CreateResource(sim.MiB, hip.Device)
	r.ok(err)
	var early hip.Usage
	for i := range 10_000 {
		view, err := r.CreateView(buffer, sim.Bytes(i)*8, 8)
		r.ok(err)
		r.ok(r.Launch(r.kernel("basic", "append"), single(nil), view.Ptr(), 1, quick))
		r.ok(r.ReleaseResource(view))
		if i == 10 {
			early = r.Usage()
		}
	}
	assert.Equal(t, early, r.Usage())
}

func TestResourceCacheEvictsTheOldest(t *testing.T) {
	r := newRig(t, "mi210", "runtime.resource_cache=2MiB")
	create := func() *hip.Resource {
		res, err := r.CreateResource(sim.MiB, hip.Device)
		r.ok(err)
		return res
	}
	first, second, third := create(), create(), create()
	view, err := r.CreateView(third, 0, 1)
	r.ok(err)
	for _, res := range []*hip.Resource{first, second, third} {
		r.ok(r.ReleaseResource(res))
	}
	assert.Equal(t, sim.MiB, r.Usage().Live, "the view keeps its buffer's memory")
	r.ok(r.ReleaseResource(view))
	assert.Equal(t, hip.Usage{Cached: 2 * sim.MiB}, r.Usage())
	assert.Equal(t, second.Ptr(), create().Ptr())
	require.ErrorIs(t, r.ReleaseResource(view), hip.ErrInvalidHandle)
}

// The expected values are what real devices report.
func TestProperties(t *testing.T) {
	describe := func(name string, settings ...string) hip.Properties {
		config, err := machine.Load(name, settings...)
		require.NoError(t, err)
		return hip.Describe(&config, 0)
	}
	for name, want := range map[string][]int{
		"mi100":  {120, 1502000, 1200000, 4096, 128, 8 << 20, 2560, 65536},
		"mi210":  {104, 1700000, 1600000, 4096, 128, 8 << 20, 2048, 65536},
		"mi300x": {304, 2100000, 1300000, 8192, 256, 4 << 20, 2048, 65536},
	} {
		p := describe(name)
		assert.Equal(t, want, []int{p.Multiprocessors, p.ClockKHz, p.MemoryClockKHz, p.MemoryBusWidth, p.MemoryChannels,
			int(p.L2Size), p.MaxThreadsPerMultiprocessor, p.RegsPerBlock}, name)
	}
	assert.Equal(t, "AMD Instinct MI210", describe("mi210").Name)
	assert.Equal(t, []hip.SVM{0x3, 0xB, 0xF, 0}, []hip.SVM{describe("r9-290x").SVM, describe("r9-nano").SVM, describe("kaveri").SVM,
		describe("r9-nano", "runtime.non_coherent_memory=true").SVM})
	legacy := describe("r9-nano", "runtime.profile=hcc-2016")
	assert.Equal(t, []any{2, 0, 0, 100_000, "2222.0", 256}, []any{legacy.Major, legacy.Minor, legacy.RegsPerBlock, legacy.TimestampFrequency, legacy.Build, legacy.MaxWorkgroup})
	assert.Equal(t, uint32(1<<4|1<<12), legacy.Features^describe("r9-nano").Features)
}

func TestPrefetchMovesManagedMemory(t *testing.T) {
	r := newRig(t, "mi210")
	const n = 1 << 18
	ptr, err := r.MallocManaged(4 * n)
	r.ok(err)
	x, err := hip.Slice[float32](r.Runtime, ptr, n)
	r.ok(err)
	x[n-1] = 1
	timeOn := func(device int) sim.Time {
		r.ok(r.MemPrefetchAsync(ptr, 4*n, device, nil))
		r.ok(r.DeviceSynchronize())
		start := r.Now()
		r.ok(r.Launch(r.kernel("basic", "scale"), hip.LaunchConfig{Grid: hip.Dim3{X: n / 256}, Block: hip.Dim3{X: 256}}, ptr, float32(2), n))
		r.ok(r.DeviceSynchronize())
		return r.Now() - start
	}
	overTheLink := (32 * sim.GBps).Time(4 * n)
	assert.Less(t, timeOn(0), overTheLink)
	assert.Greater(t, timeOn(hip.HostDevice), overTheLink)
	assert.EqualValues(t, 4, x[n-1])
}

func TestOnlyEarlierWorkOfAnotherDeviceMayUseFreedMemory(t *testing.T) {
	for _, laterOn := range []int{0, 1} {
		r := newRig(t, "mi210", "gpus=2")
		appendDigit := r.kernel("basic", "append")
		ptr, err := r.HostMalloc(8, 0)
		r.ok(err)
		r.ok(r.SetDevice(1))
		r.ok(r.Launch(appendDigit, single(nil), ptr, 1, slow))
		r.ok(r.Free(ptr))
		r.ok(r.SetDevice(laterOn))
		r.ok(r.Launch(appendDigit, single(nil), ptr, 1, 0))
		assert.ErrorContains(t, r.DeviceSynchronize(), "page fault")
	}
}
