package hip_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestFillsAndCopiesWorkOnACUThatHoldsFewWaves(t *testing.T) {
	r := newRig(t, "mi210", "gpu.slots=1")
	for _, n := range []int{1, 100_001, 1 << 16} {
		from, err := hip.ToDevice(r.Runtime, make([]byte, n))
		r.ok(err)
		to, err := r.Malloc(sim.Bytes(n))
		r.ok(err)
		r.ok(r.Memset(from, 7, sim.Bytes(n)))
		r.ok(r.Memcpy(to, from, sim.Bytes(n), hip.MemcpyDefault))
		got, err := hip.FromDevice[byte](r.Runtime, to, n)
		r.ok(err)
		assert.True(t, bytes.Equal(bytes.Repeat([]byte{7}, n), got), n)
	}
}
