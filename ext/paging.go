package ext

import "github.com/gfxsim/gfxsim/sim"

// PageFault is a GPU's access to a page of unified memory for which it has no entry.
type PageFault struct {
	GPU   sim.Agent
	Write bool
	// Offset is that of the page in its Allocation, which has Size bytes.
	Allocation   uint64
	Offset, Size sim.Bytes

	// Home has the page. Preferred is where advice wants it, if HasPreferred.
	Home, Preferred sim.Agent
	HasPreferred    bool
	// The GPU can map its own memory, the host's, and that of GPUs in its xGMI hive.
	CanMapHome, CanMapPreferred bool
	// InPlace says that the page has the advice "accessed by" for the GPU.
	InPlace bool
}

// Migration decides where pages go when a GPU faults on them.
type Migration interface {
	// Destination returns an agent whose memory the GPU can map. Returning f.Home moves nothing.
	Destination(f *PageFault) sim.Agent
}

// PagePrefetcher widens what a fault brings.
type PagePrefetcher interface {
	// Around returns the bytes to bring before and after the fault's granule. Those beyond its range of equal advice are left out.
	Around(f *PageFault) (before, after sim.Bytes)
}

// Eviction chooses what a full GPU gives back to the host.
type Eviction interface {
	// Victim picks one of n blocks, which are numbered in the order in which pages last came to them. The driver does not see accesses.
	Victim(n int, block func(i int) (address uint64, arrived sim.Time)) int
}
