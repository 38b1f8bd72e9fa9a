// Package lanes holds the routines that work on all lanes of a vector register.
// Each has one plain Go definition; the hot ones also have generated AVX2, and AVX-512 steps (step.go).
// The definitions of those that are instructions are in package shader.
package lanes

// Max is the number of lanes in the widest wave.
const Max = 64

// Reg is a vector register. A wave of 32 uses the lower half.
type Reg [Max]uint32

// Mask has a bit for each lane.
type Mask uint64
