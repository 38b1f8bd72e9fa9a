// Package pitched describes the rows and planes that a copy or a fill covers.
package pitched

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Box is the extent of a copy: Depth planes of Height rows of Width bytes.
type Box struct {
	Width         sim.Bytes
	Height, Depth int
}

// Line returns the box of n contiguous bytes.
func Line(n sim.Bytes) Box { return Box{n, 1, 1} }

// Linear reports whether the box is a single row.
func (b Box) Linear() bool { return b.Height == 1 && b.Depth == 1 }

// Bytes returns how many bytes the rows hold.
func (b Box) Bytes() sim.Bytes { return b.Width * sim.Bytes(b.Height) * sim.Bytes(b.Depth) }

// Rows yields each row's y and z.
func (b Box) Rows(yield func(y, z int) bool) {
	for z := range b.Depth {
		for y := range b.Height {
			if !yield(y, z) {
				return
			}
		}
	}
}

// Surface is where a box begins in pitched memory.
type Surface struct {
	Addr         memory.VAddr
	Pitch, Slice sim.Bytes // from one row, and from one plane, to the next
}

// Offset returns how far a row of a plane is from the first.
func (s Surface) Offset(y, z int) sim.Bytes { return sim.Bytes(y)*s.Pitch + sim.Bytes(z)*s.Slice }

// Row returns the address of a row of a plane.
func (s Surface) Row(y, z int) memory.VAddr { return s.Addr.Add(s.Offset(y, z)) }

// Span returns the distance from a box's first byte to past its last.
func (s Surface) Span(b Box) sim.Bytes { return s.Offset(b.Height-1, b.Depth-1) + b.Width }
