package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestAPartitionHasItsShareAndReachesItsNeighboursAsItsOwn(t *testing.T) {
	const size = 512 * sim.KiB
	r := newRig(t, "mi300x", "gpus=2", "gpu.xcds=2", "gpu.partition=cpx", "gpu.dram.size=256MiB")
	assert.Equal(t, 4, r.DeviceCount())
	p, err := r.Properties(3)
	r.ok(err)
	assert.Equal(t, []int{2, 1, 38}, []int{p.PCIBus, p.PCIFunction, p.Multiprocessors})
	_, err = r.Malloc(130 * sim.MiB)
	assert.ErrorIs(t, err, hip.ErrOutOfMemory)

	// Device 0 updates a new buffer of another's.
	timeOn := func(owner int) float64 {
		r.ok(r.SetDevice(owner))
		x, err := r.Malloc(size)
		r.ok(err)
		r.ok(r.SetDevice(0))
		if owner != 0 {
			r.ok(r.DeviceEnablePeerAccess(owner, 0))
		}
		return float64(steadyBuffer{r, x, size}.pass())
	}
	timeOn(0) // loads the code
	own := timeOn(0)
	assert.InEpsilon(t, own, timeOn(1), 0.05)
	assert.Greater(t, timeOn(2), 1.2*own, "over xGMI")
}
