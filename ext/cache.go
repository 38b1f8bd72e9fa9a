package ext

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Operation is the kind of an Access or a Request.
type Operation uint8

// The operations.
const (
	Load       Operation = iota // by a vector instruction
	Store                       // by any instruction
	Atomic                      // likewise
	ScalarLoad                  // by a scalar instruction
	Fetch                       // of instructions
	Prefetch                    // by a Prefetcher
	WriteBack                   // of a dirty line, from the cache above
)

// Access is the lookup of one line in a cache. It is valid only during the call.
type Access struct {
	Addr      memory.PAddr // of the line. The frames of an allocation in device memory are contiguous
	Set       int
	Operation Operation
	Time      sim.Time
	// Hit says that the line is there, or on its way.
	Hit bool
	// Prefetched says that it is a hit, and the first since this cache's Prefetcher asked for the line.
	Prefetched bool

	// The instruction that caused it. These are zero for a WriteBack, and for the save and restore of a wave.
	PC      memory.VAddr
	Offset  int64 // of PC from the kernel's entry, as in instruction_profile.csv
	Kernel  string
	Process int
}

// Inserter decides whether and where a cache keeps lines. If it is a memory.Policy too, it also chooses
// the victims, and Insert comes before that access's Victim and Touch.
//
// It is not asked about an access that must pass the cache to be coherent. L1 asks only about plain vector loads, and GL1 about reads.
type Inserter interface {
	Insert(a *Access) Insertion
}

// Insertion is what a cache does with a line.
type Insertion uint8

// The insertions.
const (
	// AsUsual obeys the instruction's own hint, which for most is MostRecent.
	AsUsual Insertion = iota
	// MostRecent makes it the last of its set that LRU would replace.
	MostRecent
	// LeastRecent has a new line replaced before any that was made MostRecent. A hit leaves its age.
	LeastRecent
	// Bypass keeps no new line. A hit leaves its age. L2 works on an atomic's line, so there it is LeastRecent.
	Bypass
)

// Prefetcher brings lines into a cache before they are asked for. They take bandwidth and room as a load's do.
// gfxsim counts NAME.prefetches and NAME.useful for it.
type Prefetcher interface {
	// Prefetch sees each access but for write-backs and its own prefetches, and appends at most 64 addresses to lines.
	// One that the cache has already, or that lies outside the GPU's memory, is dropped.
	Prefetch(a *Access, lines []memory.PAddr) []memory.PAddr
}
