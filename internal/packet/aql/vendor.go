package aql

import (
	"github.com/gfxsim/gfxsim/internal/packet/pm4"
	"github.com/gfxsim/gfxsim/memory"
)

// VendorFormat says what a VendorSpecific packet of AMD's does.
type VendorFormat uint8

// The formats.
const (
	// FormatPM4 runs a buffer of PM4 packets.
	FormatPM4 VendorFormat = 1
	// FormatBarrierValue waits until a signal's value compares true.
	FormatBarrierValue VendorFormat = 2
)

// Vendor is the body of a VendorSpecific packet.
type Vendor struct {
	Format VendorFormat
	Jump   pm4.Packet // of FormatPM4: an INDIRECT_BUFFER

	// Of FormatBarrierValue:
	Signal      memory.VAddr
	Value, Mask int64
	Condition   Condition
}

const (
	vendorFormat = 2
	vendorJump   = 4
	jumpDWs      = 4
)

// DecodeVendor reads the body.
func DecodeVendor(b *[PacketSize]byte) Vendor {
	v := Vendor{
		Format: VendorFormat(b[vendorFormat]), Signal: memory.VAddr(le.Uint64(b[8:])),
		Value: int64(le.Uint64(b[16:])), Mask: int64(le.Uint64(b[24:])), Condition: Condition(le.Uint32(b[32:])),
	}
	for i := 0; v.Format == FormatPM4 && i < jumpDWs; i++ {
		v.Jump = append(v.Jump, le.Uint32(b[vendorJump+4*i:]))
	}
	return v
}

// WriteJump is Write for a packet of FormatPM4.
func (r *Ring) WriteJump(jump pm4.Packet) uint64 {
	index := r.Write(&Packet{Type: VendorSpecific, Barrier: true})
	b := r.slot(index)
	b[vendorFormat] = byte(FormatPM4)
	for i, dw := range jump {
		le.PutUint32(b[vendorJump+4*i:], dw)
	}
	return index
}

// Condition is hsa_signal_condition_t.
type Condition uint32

// The conditions.
const (
	Equal Condition = iota
	NotEqual
	Less
	GreaterOrEqual
)

// Holds compares a signal's value with another. A condition that HSA lacks never holds.
func (c Condition) Holds(value, other int64) bool {
	return c == Equal && value == other || c == NotEqual && value != other || c == Less && value < other || c == GreaterOrEqual && value >= other
}
