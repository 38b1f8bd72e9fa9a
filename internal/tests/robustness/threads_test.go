package robustness

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
)

func TestThreadsThatCopyLaunchPreemptAndFreeGetTheirOwnResults(t *testing.T) {
	const threads, rounds, block = 4, 15, 64
	for _, profile := range []string{"rocm-6", "hcc-2016"} {
		inBothModes(t, hip.Options{}, func(root *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
			var all sync.WaitGroup
			for i := range threads {
				r, d := root.NewThread(), newDice(uint64(i))
				all.Go(func() {
					defer r.Close()
					assert.NoError(t, attempt(func() {
						do(r.SetDevice(i % 2))
						for range rounds {
							s := get(r.StreamCreate(hip.StreamOptions{OwnQueue: true, NonBlocking: d.oneIn(2)}))
							want, k := slices.Repeat([]uint32{d.Uint32()}, block*(1+d.IntN(20))), d.Uint32()
							x := get(hip.ToDevice(r, want))
							do(r.StreamSynchronize(nil))
							do(r.Launch(mix, hip.LaunchConfig{Grid: hip.Dim3{X: len(want) / block}, Block: hip.Dim3{X: block}, Stream: s}, x, x, k, 10))
							do(r.QueueSetPriority(s, 9))
							do(r.StreamDestroy(s))
							mixed(want, want, block, k)
							assert.Equal(t, want, get(hip.FromDevice[uint32](r, x, len(want))))
							do(r.Free(x))
						}
					}))
				})
			}
			all.Wait()
		}, "gpus=2", "runtime.profile="+profile, "runtime.staging.size=1KiB")
	}
}

func TestAWaitFailsThoughAnotherThreadResetsTheDeviceFirst(t *testing.T) {
	for range 3 {
		inBothModes(t, hip.Options{}, func(r *hip.Runtime, _ *hip.Module, mix *hip.Kernel) {
			_, endless, err := loadShader(r, "infinite_loop")
			do(err)
			s := get(r.StreamCreate(hip.StreamOptions{NonBlocking: true}))
			do(r.Launch(endless, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Stream: s}))
			other, waited := r.NewThread(), make(chan error)
			go func() {
				err := other.StreamSynchronize(s)
				other.Close()
				waited <- err
			}()
			for get(r.QueueStatus(s)).Unfinished < 2 { // until the wait's marker is queued
				do(r.Sleep(1))
			}
			do(r.Launch(mix, oneGroup(nil), nil, nil, 1, 0))
			assert.ErrorIs(t, r.StreamSynchronize(nil), hip.ErrIllegalAddress)
			do(r.DeviceReset())
			assert.ErrorIs(t, <-waited, hip.ErrIllegalAddress)
		})
	}
}
