package ext

import "github.com/gfxsim/gfxsim/sim"

// Mapping says where in a DRAM an address lies.
type Mapping interface {
	// Map is given a byte's offset in the memory. It is asked once for each part of a request that
	// lies within dram.interleave bytes. A copy engine's long bursts are dealt evenly without asking.
	Map(offset uint64) Location
}

// Location is a row of a DRAM. Channel and Bank count from 0, and must be below dram.channels and dram.banks.
type Location struct {
	Channel, Bank int
	Row           uint64
}

// Memory takes the place of the DRAM behind the last cache.
//
// It answers each request as it is made, so a later request cannot change the answer to an earlier one.
type Memory interface {
	// Serve returns when a read's data is back, or when a write is accepted. That cannot be before r.At.
	Serve(r Request) sim.Time
}

// Request is a read or a write of a Memory.
type Request struct {
	Offset uint64    // of the first byte, in the memory
	Bytes  sim.Bytes // part of a line, or a copy engine's burst
	Write  bool
	// At is when it arrives. That may be before an earlier request's At, but never before Now, which never goes back.
	Now, At sim.Time
}

// Calendar is a resource that serves one request at a time, such as a bus. Unlike a next-free time
// it fills gaps, so a booking far ahead delays nothing that comes earlier.
type Calendar interface {
	// Reserve books d of service, none of it before at, and returns when the last of it ends. now is Request.Now.
	Reserve(now, at, d sim.Time) sim.Time
}
