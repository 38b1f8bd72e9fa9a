package sdma

import "github.com/gfxsim/gfxsim/sim"

// Format is what differs between generations in packets and rings.
type Format struct {
	// MaxCopy is the most bytes that one linear copy packet moves.
	MaxCopy sim.Bytes
	// Atomics is whether an engine can update host memory atomically. If not, a fence writes the signal.
	Atomics bool

	major     int
	countBits int       // of a linear copy
	align     sim.Bytes // of a submission
}

// MaxFill is the most bytes that one constant fill packet writes.
const MaxFill sim.Bytes = 0x3fffe0

// FormatOf returns the format of an instruction set version, such as 9, 0, 10 for gfx90a.
func FormatOf(major, minor, stepping int) Format {
	f := Format{MaxCopy: 1<<22 - 1, Atomics: true, major: major, countBits: 22, align: 4}
	switch version := [3]int{major, minor, stepping}; {
	case major < 9:
		f.MaxCopy, f.Atomics = 0x3fffe0, version != [3]int{7, 0, 1}
	case major > 9 || version == [3]int{9, 0, 10}:
		f.MaxCopy, f.countBits = 1<<30-1, 30
	case minor == 0 && stepping <= 4:
		f.align = 256
	}
	return f
}

// bias is what a count field holds less than its count: n before gfx9, n-1 since.
func (f Format) bias() uint32 {
	if f.major >= 9 {
		return 1
	}
	return 0
}

// HasGCR reports whether the engine has the cache control packet.
func (f Format) HasGCR() bool { return f.major >= 10 }

// wrapsPointers reports whether ring pointers are offsets that wrap, instead of ever-growing byte counts.
func (f Format) wrapsPointers() bool { return f.major < 9 }
