package sdmapkt

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Commands is a list of packets on its way to a ring.
type Commands struct {
	format Format
	dws    []uint32
	sent   int
}

// NewCommands returns an empty list. Submitting empties it again, for reuse.
func NewCommands(f Format) *Commands { return &Commands{format: f} }

// Empty reports whether everything has been submitted.
func (c *Commands) Empty() bool { return len(c.dws) == 0 }

// Raw appends DWs as they are.
func (c *Commands) Raw(dws ...uint32) { c.dws = append(c.dws, dws...) }

func lo[T ~uint64](v T) uint32 { return uint32(v) }
func hi[T ~uint64](v T) uint32 { return uint32(v >> 32) }

// NOP appends a packet that skips n further DWs.
func (c *Commands) NOP(n int) {
	c.Raw(uint32(OpNOP) | uint32(n)<<16)
	c.Raw(make([]uint32, n)...)
}

// Copy appends linear copies, as many as the generation's size limit needs.
func (c *Commands) Copy(dst, src memory.VAddr, n sim.Bytes) {
	for n > 0 {
		piece := min(n, c.format.MaxCopy)
		c.Raw(uint32(OpCopy), uint32(piece)-c.format.Bias(), 0, lo(src), hi(src), lo(dst), hi(dst))
		dst = dst.Add(piece)
		src = src.Add(piece)
		n = n - piece
	}
}

// CopyBox appends sub-window copies that tile a box, or a linear copy for each
// row if the pitches are not what that packet can hold.
func (c *Commands) CopyBox(dst, src pitched.Surface, box pitched.Box) {
	if box.Linear() {
		c.Copy(dst.Addr, src.Addr, box.Width)
		return
	}
	if box.Depth == 1 {
		dst.Slice, src.Slice = dst.Pitch, src.Pitch // never stepped over
	}
	field := c.format.Window
	maxSide, maxDepth := 1<<field.Side, 1<<field.Depth
	strides := dst.Pitch | dst.Slice | src.Pitch | src.Slice
	shift := bits.TrailingZeros64(uint64(strides|box.Width) | uint64(dst.Addr|src.Addr) | 16)
	if strides%4 != 0 || max(dst.Pitch, src.Pitch)>>shift > 1<<field.Pitch || max(dst.Slice, src.Slice)>>shift > 1<<field.Slice {
		for y, z := range box.Rows {
			c.Copy(dst.Row(y, z), src.Row(y, z), box.Width)
		}
		return
	}
	for z := 0; z < box.Depth; z += maxDepth {
		for y := 0; y < box.Height; y += maxSide {
			for x := sim.Bytes(0); x < box.Width; x += sim.Bytes(maxSide) << shift {
				c.Raw(uint32(OpSubWindow) | uint32(shift)<<29)
				for _, s := range []pitched.Surface{src, dst} {
					a := s.Row(y, z).Add(x)
					c.Raw(lo(a&^3), hi(a), lo(a&3)>>shift, uint32(s.Pitch>>shift-1)<<(32-field.Pitch), uint32(s.Slice>>shift-1))
				}
				c.Raw(uint32(min((box.Width-x)>>shift, sim.Bytes(maxSide))-1)|uint32(min(box.Height-y, maxSide)-1)<<16,
					uint32(min(box.Depth-z, maxDepth)-1))
			}
		}
	}
}

// Fill appends constant fills of n bytes with a pattern that repeats every four bytes of the address.
func (c *Commands) Fill(dst memory.VAddr, pattern uint32, n sim.Bytes) {
	if pattern == bits.RotateLeft32(pattern, 8) && (sim.Bytes(dst)|n)%4 != 0 {
		c.fill(FillBytes, dst, pattern&0xff, n)
		return
	}
	for end := dst.Add(n); dst < end; {
		size := uint32(FillDWs)
		value := pattern
		piece := sim.Bytes(end-dst) &^ 3
		if dst%4 != 0 || piece == 0 {
			size = FillBytes
			value = pattern >> (dst % 4 * 8) & 0xff
			piece = 1
		}
		c.fill(size, dst, value, piece)
		dst = dst.Add(piece)
	}
}

func (c *Commands) fill(size uint32, dst memory.VAddr, value uint32, n sim.Bytes) {
	for n > 0 {
		piece := min(n, MaxFill)
		c.Raw(uint32(OpFill)|size<<30, lo(dst), hi(dst), value, uint32(piece)-c.format.Bias()<<size)
		dst, n = dst.Add(piece), n-piece
	}
}

// Write appends a write of data that the packet carries. It may overlap an earlier copy.
func (c *Commands) Write(dst memory.VAddr, data ...uint32) {
	c.Raw(uint32(OpWrite), lo(dst), hi(dst), uint32(len(data))-c.format.Bias())
	c.Raw(data...)
}

// Fence appends a write of one DW that follows everything before it.
func (c *Commands) Fence(dst memory.VAddr, value uint32) {
	header := uint32(OpFence)
	if c.format.HasGCR() {
		header |= 3 << 16 // uncached
	}
	c.Raw(header, lo(dst), hi(dst), value)
}

// Trap appends an interrupt, which carries the low 28 bits of context.
func (c *Commands) Trap(context uint32) { c.Raw(uint32(OpTrap), context) }

// Comparison is how a poll compares memory with its reference.
type Comparison uint32

// The comparisons, with the packet's values.
const (
	Always Comparison = iota
	Less
	LessOrEqual
	Equal
	NotEqual
	GreaterOrEqual
	Greater
)

// Poll appends a wait, with no limit, until the masked DW at a compares true.
func (c *Commands) Poll(a memory.VAddr, mask uint32, how Comparison, reference uint32) {
	const interval = 4
	c.Raw(uint32(OpPoll)|uint32(how)<<28|PollMemory, lo(a), hi(a), reference, mask, interval|PollForever<<16)
}

// AwaitZero appends the wait for a signal's 64-bit value: its high DW, then its low.
func (c *Commands) AwaitZero(value memory.VAddr) {
	c.Poll(value+4, ^uint32(0), Equal, 0)
	c.Poll(value, ^uint32(0), Equal, 0)
}

// AtomicAdd appends a 64-bit atomic add.
func (c *Commands) AtomicAdd(a memory.VAddr, delta int64) {
	c.Raw(uint32(OpAtomic)|AtomicAdd64<<25, lo(a), hi(a), lo(uint64(delta)), hi(uint64(delta)), 0, 0, 0)
}

// Complete appends what takes a signal's value from 1 to 0.
func (c *Commands) Complete(value memory.VAddr) {
	if c.format.Atomics {
		c.AtomicAdd(value, -1)
	} else {
		c.Fence(value, 0)
	}
}

// Timestamp appends a write of the 64-bit time, in picoseconds, to a 32-aligned address.
func (c *Commands) Timestamp(dst memory.VAddr) { c.Raw(uint32(OpTimestamp), lo(dst), hi(dst)) }

// FlushHDP appends a flush of the CPU's writes through the BAR.
func (c *Commands) FlushHDP() { c.Raw(uint32(OpPoll), 0, HDPRegister, 0, 0, 0) }

// GCR appends a write-back of all caches, and optionally their invalidation.
func (c *Commands) GCR(invalidate bool) {
	control := uint32(GCRWriteBack)
	if invalidate {
		control |= GCRInvalid
	}
	c.Raw(uint32(OpGCR), 0, control, 0, 0)
}

// Holds reports whether a poll succeeds.
func (c Comparison) Holds(value, reference uint32) bool {
	return [...]bool{
		Always: true, Less: value < reference, LessOrEqual: value <= reference, Equal: value == reference,
		NotEqual: value != reference, GreaterOrEqual: value >= reference, Greater: value > reference,
	}[c]
}
