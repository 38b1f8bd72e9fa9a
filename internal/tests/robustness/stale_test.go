package robustness

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// inBothModes runs a test, whose calls go through do and get, on a process that has loaded the kernel mix.
func inBothModes(t *testing.T, o hip.Options, test func(r *hip.Runtime, module *hip.Module, mix *hip.Kernel), settings ...string) {
	for _, functional := range []bool{false, true} {
		node := simtest.Node(t, machine.Options{Functional: functional}, "mi210", settings...)
		node.Engine.SetTimeLimit(10 * sim.Second)
		r, err := hip.New(node, o)
		require.NoError(t, err)
		module, mix, err := load(r, soakCode, "mix")
		require.NoError(t, err)
		require.NoError(t, attempt(func() { test(r, module, mix) }))
		r.Close()
		require.NoError(t, node.Engine.Run())
		checkNothingIsHeld(t, node)
	}
}

func oneGroup(s *hip.Stream) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 256}, Stream: s}
}

func TestUseAfterFreeIsReportedThoughMoreIsAllocated(t *testing.T) {
	inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
		get(r.Malloc(100))
		stale := get(r.Malloc(1024))
		do(r.Free(stale))
		get(r.Malloc(1024))
		assert.ErrorContains(t, r.Memset(stale, 0, 4), "may have been freed")
		do(r.Launch(mix, oneGroup(nil), stale, stale, 1, 0))
		assert.ErrorContains(t, r.DeviceSynchronize(), "which is not mapped (freed")
	})
}

func TestAnOverrunThatHardwareWouldNotLetPassNamesItsAllocation(t *testing.T) {
	const slack = 64 * sim.KiB
	for size, start := range map[sim.Bytes]sim.Bytes{4000: slack + 3500, 2*sim.MiB + 4000: 2*sim.MiB + 3500} {
		inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
			x := get(r.Malloc(size))
			get(r.Malloc(4000))
			do(r.Launch(mix, oneGroup(nil), x.Add(start), x, 1, 0))
			want := fmt.Sprintf("%d bytes past the end of the %d-byte allocation at %v", start-3500+4096-size, size, x)
			assert.ErrorContains(t, r.DeviceSynchronize(), want)
		})
	}
}

func TestASmallOverrunOfASmallAllocationRunsWithAWarning(t *testing.T) {
	for start, verbs := range map[sim.Bytes][]string{176: nil, 180: {"wrote"}, 3500: {"read", "wrote"}, 60000: {"read", "wrote"}} {
		inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
			var warnings []string
			r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
				if w, ok := record.(*sim.Warning); ok && w.Kind == sim.WarnProgram {
					warnings = append(warnings, w.Text)
				}
			}))
			x, neighbour := get(r.Malloc(1200)), get(r.Malloc(64*sim.KiB))
			for range 2 {
				do(r.Launch(mix, oneGroup(nil), x.Add(start), neighbour, 1, 0)) // it reads and writes 1024 bytes
			}
			after := make(hip.Host, 64*sim.KiB)
			do(r.Memcpy(after, neighbour, 64*sim.KiB, hip.MemcpyDefault))
			assert.Equal(t, make(hip.Host, 64*sim.KiB), after)
			require.Len(t, warnings, len(verbs), start)
			for i, verb := range verbs {
				assert.Contains(t, warnings[i], "kernel mix "+verb+" past the end of the 1200-byte allocation at "+x.String())
			}
		})
	}
}

func TestKernelsCannotReachTheProgramsOwnMemory(t *testing.T) {
	inBothModes(t, hip.Options{Native: true}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
		own := make([]uint32, 256)
		registered := get(r.HostRegister(hip.HostOf(own[:255]), 0))
		do(r.Launch(mix, oneGroup(nil), registered, get(r.Malloc(1024)), 1, 0))
		assert.ErrorContains(t, r.DeviceSynchronize(), "0 bytes past the end of the 1020-byte allocation")
		assert.Zero(t, own[255])
	})
}

func TestACopyOfFreedHostMemoryIsRefusedInACProgram(t *testing.T) {
	inBothModes(t, hip.Options{Native: true}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
		stale, x := get(r.HostMalloc(sim.MiB, 0)), get(r.Malloc(sim.MiB))
		do(r.Free(stale))
		get(r.HostMalloc(sim.MiB, 0))
		assert.ErrorContains(t, r.Memcpy(x, stale, sim.MiB, hip.MemcpyDefault), "freed")
		assert.ErrorContains(t, r.Memcpy(x, hip.Ptr(0x10000), 4, hip.MemcpyDefault), "not mapped")
		do(r.Launch(mix, oneGroup(nil), stale, x, 1, 0))
		assert.ErrorIs(t, r.DeviceSynchronize(), hip.ErrIllegalAddress)
	})
}

func TestMemoryFreedInAnotherStreamFaultsWhatStillUsesIt(t *testing.T) {
	const size = 8 * sim.MiB
	for name, use := range map[string]func(r *hip.Runtime, mix *hip.Kernel, s *hip.Stream, x hip.Ptr) error{
		"kernel mix": func(r *hip.Runtime, mix *hip.Kernel, s *hip.Stream, x hip.Ptr) error {
			return r.Launch(mix, oneGroup(s), x, x, 1, 200_000)
		},
		"COPY_LINEAR": func(r *hip.Runtime, _ *hip.Kernel, s *hip.Stream, x hip.Ptr) error {
			return r.MemcpyAsync(get(r.Malloc(size)), x, size, hip.MemcpyDeviceToDeviceNoCU, s)
		},
	} {
		inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
			user, other := get(r.StreamCreate(hip.StreamOptions{})), get(r.StreamCreate(hip.StreamOptions{}))
			x := get(r.MallocAsync(size, nil, user))
			do(use(r, mix, user, x))
			do(r.FreeAsync(x, other))
			do(r.StreamSynchronize(other)) // which makes the pool give it back
			err := r.DeviceSynchronize()
			assert.ErrorIs(t, err, hip.ErrIllegalAddress)
			assert.ErrorContains(t, err, name)
			do(r.DeviceReset())
			assert.Equal(t, []byte{1, 2}, get(hip.FromDevice[byte](r, get(hip.ToDevice(r, []byte{1, 2})), 2)))
		})
	}
}

func TestTheHostsCopyOfMemoryThatAStreamFreesIsRefused(t *testing.T) {
	inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, _ *hip.Kernel) {
		x := get(r.HostMalloc(4096, 0))
		do(r.FreeAsync(x, nil))
		assert.ErrorContains(t, r.Memcpy(make(hip.Host, 4096), x, 4096, hip.MemcpyDefault), "freed")
	})
}

func TestUnloadingWaitsForTheModulesKernels(t *testing.T) {
	inBothModes(t, hip.Options{}, func(r *hip.Runtime, module *hip.Module, mix *hip.Kernel) {
		x := get(r.HostMalloc(1024, 0))
		do(r.Launch(mix, oneGroup(get(r.StreamCreate(hip.StreamOptions{NonBlocking: true}))), x, x, 5, 50))
		do(r.UnloadModule(module))
		assert.EqualValues(t, 5, get(hip.Slice[uint32](r, x, 256))[255])
		assert.ErrorIs(t, r.Launch(mix, oneGroup(nil), x, x, 1, 0), hip.ErrInvalidDeviceFunction)
	})
}

func TestAFaultStopsTheProcessOnEveryGPU(t *testing.T) {
	inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
		_, endless, err := loadShader(r, "infinite_loop")
		do(err)
		do(r.Launch(endless, oneGroup(nil)))
		do(r.SetDevice(1))
		do(r.Launch(mix, oneGroup(nil), nil, nil, 1, 0))
		assert.ErrorIs(t, r.DeviceSynchronize(), hip.ErrIllegalAddress)
		do(r.SetDevice(0))
		do(r.DeviceReset())
		assert.Empty(t, r.Node().Diagnose())
	}, "gpus=2")
}
