// Package hierarchy times a node's memory. Its caches hold only tags, and its channels and links only
// calendars, so a request passes through all levels in one call and learns when it completes.
//
// A request goes through these files in turn:
//
//	request.go  what it is: sectors of a line, a virtual page, and hints
//	port.go     where it enters, and RDNA's GL1
//	tlb.go      translation and page walks
//	l2.go       an XCD's L2, and the fabric behind it
//	home.go     L3
//	dram.go     channels, banks, rows and write batches
//	link.go     PCIe and xGMI, if the memory is another agent's
//
// Fences are in gpu.go, and what DMA engines and the host's CPU do is in system.go and cpu.go.
// All caches share cache.go and placement.go. Extensions join in extend_*.go, and meter.go records traffic over time.
//
// cache_set.go, cache_tag.go, cache_private.go, prefetch.go and sparse.go make the host faster, and decide nothing.
package hierarchy
