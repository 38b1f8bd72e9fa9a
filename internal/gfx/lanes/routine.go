package lanes

import "unsafe"

//go:generate go run -tags avo ./internal/gen

// Func computes d from up to three sources, in the lanes of exec, and leaves d's other lanes alone.
// A 64-bit operand is two consecutive registers, low half first. d may be any of the sources.
//
// in and out have a bit for each lane: a carry, a condition or a comparison's result. Outside exec,
// out is arbitrary. left are lanes with unusual values, such as NaNs, for which the function wrote
// nothing: the caller owes them the plain definition.
type Func func(d, a, b, c *Reg, exec, in Mask) (out, left Mask)

// Fast returns the AVX2 form of the routine that package shader defines under a name, or nil if
// there is none or this CPU cannot run it. It rounds to nearest and ignores all other modes.
func Fast(name string) Func {
	if !AVX2 {
		return nil
	}
	return generated(name)
}

// Span returns the n consecutive registers that begin with r.
func (r *Reg) Span(n int) []Reg { return unsafe.Slice(r, n) }

// Broadcast sets every lane of d to v.
func Broadcast(d *Reg, v uint32) {
	if AVX2 {
		broadcastAVX2(d, v)
		return
	}
	for i := range d {
		d[i] = v
	}
}

// Fill sets the lanes of a mask to v.
func (r *Reg) Fill(v uint32, mask Mask) {
	if mask == 1<<Max-1 {
		Broadcast(r, v)
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		r[lowest(mask)] = v
	}
}
