package ext

import "github.com/gfxsim/gfxsim/sim"

// WaveScheduler orders the waves of one SIMD.
//
// Where two are ready for one port, the one of higher priority issues: that of its dispatch, then that of s_setprio.
// Among equals, a issues if Before(a, b) is true, and the older if neither is before the other.
//
// Before is called any number of times, so it must neither change nor count anything. To do that, add a method
// Issued(*Wave). It is called after each instruction, and the waves are then put in order again.
type WaveScheduler interface {
	Before(a, b *Wave) bool
}

// Wave is what a WaveScheduler knows of a wave. It must not change it, or keep the pointer.
type Wave struct {
	// Arrival numbers a SIMD's waves as they come to it, so the oldest has the lowest.
	Arrival uint64
	// Workgroup numbers its kernel's workgroups as they are launched, from 1.
	Workgroup uint64
	// Issued is how many instructions it has issued on the SIMD, and Accesses how many of those went to vector memory.
	Issued, Accesses uint64
	// LastIssue is the cycle of the last, or 0.
	LastIssue sim.Cycles
	// HoldsPort says that the last went to a port, and that no other wave has issued to that port since.
	HoldsPort bool
}

// Placement says where and in what order the workgroups of one GPU's kernels are launched.
type Placement interface {
	// Place is called for each workgroup in turn when its kernel begins. It changes the fields that it cares about.
	Place(w *Workgroup)
}

// Workgroup is what a Placement knows of a workgroup, and what it decides.
type Workgroup struct {
	Kernel  string
	Process int
	// ID is its place in a Grid of so many workgroups. Index counts from 0 to Count-1, with x changing fastest.
	ID, Grid     [3]int
	Index, Count int
	// The GPU has XCDs, each of so many Units. A unit is a CU, or on RDNA a pair of them.
	// Neighbours in that numbering share a scalar cache, and then a shader engine.
	XCDs, Units int

	// XCD is where it goes. It starts as the hardware's choice, which is each XCD in turn.
	XCD int
	// Unit is where it goes in that XCD, once there is room. It starts as AnyUnit.
	// A CU mask overrules both, if it leaves the queue no such place.
	Unit int
	// Order sorts the workgroups of an XCD, lowest first. It starts as Index.
	Order int
}

// AnyUnit leaves a workgroup's unit to the hardware, which takes the next that has room.
const AnyUnit = -1
