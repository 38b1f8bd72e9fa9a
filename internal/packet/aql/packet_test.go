package aql_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
)

// The offsets are those of hsa_kernel_dispatch_packet_t and hsa_barrier_and_packet_t.
func TestPacketsHaveTheHSALayout(t *testing.T) {
	le := binary.LittleEndian
	dispatch := aql.Packet{Type: aql.KernelDispatch, Barrier: true, Acquire: memory.ScopeAgent, Release: memory.ScopeSystem,
		Dimensions: 3, Workgroup: [3]uint16{4, 6, 8}, Grid: [3]uint32{12, 16, 20}, Scratch: 24, LDS: 28,
		Descriptor: 32, Kernarg: 40, Completion: 56}
	barrier := aql.Packet{Type: aql.BarrierOr, Depends: [5]memory.VAddr{8, 16, 24, 32, 40}, Completion: 56}
	var b [aql.PacketSize]byte
	var back aql.Packet

	dispatch.Encode(&b)
	assert.Equal(t, uint32(3<<16|2<<11|1<<9|1<<8|2), le.Uint32(b[:]))
	for _, at := range []int{4, 6, 8, 12, 16, 20, 24, 28, 32, 40, 56} {
		assert.EqualValues(t, at, le.Uint16(b[at:]))
	}
	back.Decode(&b)
	assert.Equal(t, dispatch, back)

	barrier.Encode(&b)
	assert.Equal(t, uint64(5), le.Uint64(b[:]))
	for _, at := range []int{8, 16, 24, 32, 40, 56} {
		assert.EqualValues(t, at, le.Uint64(b[at:]))
	}
	back.Decode(&b)
	assert.Equal(t, barrier, back)
}
