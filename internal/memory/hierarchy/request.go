package hierarchy

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Operation is what a request does.
type Operation uint8

// The operations.
const (
	Read Operation = iota
	Write
	Atomic
)

// Retention is how one cache treats a request. Instructions choose it with bits such as nt, slc and dlc.
type Retention uint8

// The retentions. The manuals' names are in brackets.
const (
	Keep       Retention = iota // the line becomes the most recently used (hit LRU)
	Stream                      // a hit leaves the line's age; a new line is replaced before any that is kept (stream)
	NoAllocate                  // a hit leaves the line's age; a miss allocates nothing (hit no allocate)
	Evict                       // a hit makes the line the next to be replaced; a miss allocates nothing (hit evict)
	Bypass                      // the line is dropped, and the request misses (miss evict)
)

// Hints is a request's Retention at each level. The zero value is an ordinary access.
type Hints struct{ L1, GL1, L2, L3 Retention }

// Request is the part of an access that falls in one line of the cache that sends it.
type Request struct {
	Addr    memory.PAddr // of the line
	Page    VirtualPage
	Sectors Sectors // that a write or an atomic touches
	Work            // apart, since Go keeps a struct in registers only if it has at most four fields
}

// Work is how much a write or an atomic does in a line.
type Work struct {
	Bytes  uint16 // that it touches, at most the line's size
	Rounds uint8  // of an atomic: the most lanes on one word, since those take turns
}

// Access is what one instruction, or one miss, sends to a Port.
type Access struct {
	Operation Operation
	Hints     Hints
	Lines     []Request
	LineSize  sim.Bytes // a read takes the whole of each line
	// The first line enters the port at Start, and each of the others Step after the one before it.
	Start, Step sim.Time
	Source      Source
}

const (
	// SectorSize is the unit in which caches track writes, and the least that moves between two levels.
	SectorSize sim.Bytes = 32
	// SectorBlock is the longest line that a cache may have.
	SectorBlock sim.Bytes = 32 * SectorSize
)

// Sectors is a set of the sectors in one aligned KiB, a bit for each. No line crosses such a
// block, so a set means the same at every level, whatever the size of its lines.
type Sectors uint32

// SectorsOf returns the sectors that hold n bytes at a, which must lie in one line.
func SectorsOf(a memory.PAddr, n sim.Bytes) Sectors {
	first := sectorOf(a)
	last := sectorOf(a + memory.PAddr(n) - 1)
	return 2<<(last&31) - 1<<(first&31)
}

func sectorOf(a memory.PAddr) uint { return uint(a) % uint(SectorBlock) / uint(SectorSize) }

func (s Sectors) bytes() sim.Bytes { return sim.Bytes(bits.OnesCount32(uint32(s))) * SectorSize }

// WriteRequests returns how many requests carry a write of these sectors. One carries an aligned 64 bytes at most.
func (s Sectors) WriteRequests() uint64 {
	const evenSectors = 0x55555555
	return uint64(bits.OnesCount32(uint32(s|s>>1) & evenSectors))
}

// span is some sectors, and the address of the line that holds them.
type span struct {
	addr    memory.PAddr
	sectors Sectors
}

func wholeLine(a memory.PAddr, size sim.Bytes) span { return span{a, SectorsOf(a, size)} }

// first returns the address of the first sector.
func (s span) first() memory.PAddr { return s.next(SectorSize).addr }

// next removes and returns the sectors in the first line of a size that has any.
// It is how a request of one level becomes those of the next.
func (s *span) next(size sim.Bytes) span {
	sectors := uint(size / SectorSize)
	first := uint(bits.TrailingZeros32(uint32(s.sectors))) & -sectors
	part := span{s.addr&^memory.PAddr(SectorBlock-1) + memory.PAddr(first)*memory.PAddr(SectorSize), s.sectors & Sectors((uint64(1)<<(sectors&63)-1)<<(first&63))}
	s.sectors &^= part.sectors
	return part
}
