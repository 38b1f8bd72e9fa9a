package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

type waveState uint8

const (
	running waveState = iota
	atBarrier
	parked // until its access is replayed
	stopped
	ended
)

const (
	// noLine is the code line of a wave that has fetched none.
	noLine = ^uint64(0)
	// notWaiting is the waitsOn of a wave that nothing but its previous instruction delays.
	notWaiting sim.Counter = 0
)

// wave is a wavefront on a SIMD.
type wave struct {
	timing
	dispatch  *Dispatch
	tallies   []tally // the dispatch's
	workgroup *Workgroup
	loading   loading
	// completions back the wait counters. They start as firstCompletions, which is all that most waves need.
	completions []completion
	profiled    *waveProfile // or nil
	shader.Wave
	firstCompletions [6]completion
	rank             rank
	retry            *vm.PageFault // that last parked it
	retriedAt        retriedAt
}

// timing is the part of a wave that the timing model resets at launch.
type timing struct {
	// op issues next. Wave.PC executes next, and may lag behind it over ALU instructions.
	op         *shader.Op
	simd       *simd
	aluTimings *aluTimings
	earliest   sim.Cycles // that the previous instruction lets op issue
	fetched    sim.Cycles // when op's line is in the instruction cache
	codeLine   uint64     // of the last fetch

	index    uint8 // in its workgroup
	position uint8 // in its SIMD
	state    waveState
	stopping bool   // its workgroup is
	issued   uint32 // instructions since it came to its SIMD

	waitsOn  sim.Counter // is charged with the time from earliest to issue
	inLDS    bool        // the last operation that lgkmcnt counted was
	counters [shader.NumCounters]counter
	deferred uint8 // results yet to be written to registers

	wgpMode   bool                       // the dispatch's
	ldsShare  uint16                     // for prefetchLDS
	passShift uint8                      // as parameters.passShift gives it
	vectors   uint8                      // VALU instructions issued, modulo 256
	results   [trackedResults]sim.Cycles // when the results of the last of those can be used

	born sim.Cycles // when it came to its SIMD
	prefetched
}
