package sdmapkt

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/sim"
)

// Format is what differs between generations in packets and rings.
type Format struct {
	// MaxCopy is the most bytes that one linear copy packet moves.
	MaxCopy sim.Bytes
	// Atomics is whether an engine can update host memory atomically. If not, a fence writes the signal.
	Atomics bool
	// CountBits is the width of a linear copy's count.
	CountBits int
	// Window is the layout of a sub-window copy.
	Window Window

	align sim.Bytes // of a submission

	countsLessOne, gcr, wrappingPointers bool
}

// Window is the width in bits of each field of a sub-window copy. The pitch is at the top of its DW.
type Window struct{ Side, Depth, Pitch, Slice int }

// MaxFill is the most bytes that one constant fill packet writes.
const MaxFill sim.Bytes = 0x3fffe0

// FormatOf returns the format of a target's engines.
func FormatOf(t isa.Target) Format {
	f := t.Features().SDMA
	window := Window{Side: 14, Depth: 11, Pitch: 19, Slice: 28}
	if f.WideWindows {
		window = Window{Side: 16, Depth: 14, Pitch: 16, Slice: 32}
	}
	return Format{
		Window:  window,
		MaxCopy: sim.Bytes(f.MaxCopy), Atomics: f.Atomics, CountBits: f.CountBits, align: sim.Bytes(f.Align),
		countsLessOne: f.CountsLessOne, gcr: f.GCR, wrappingPointers: f.WrappingPointers,
	}
}

// Bias is what a count field holds less than its count: n before gfx9, n-1 since.
func (f Format) Bias() uint32 {
	if f.countsLessOne {
		return 1
	}
	return 0
}

// HasGCR reports whether the engine has the cache control packet.
func (f Format) HasGCR() bool { return f.gcr }

// WrapsPointers reports whether ring pointers are offsets that wrap, instead of ever-growing byte counts.
func (f Format) WrapsPointers() bool { return f.wrappingPointers }
