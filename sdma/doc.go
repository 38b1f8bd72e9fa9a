// Package sdma models a GPU's system DMA engines, which fetch packets from rings
// in simulated memory and execute them.
//
// A producer writes packets to the ring of a [Queue] and rings its doorbell.
// An [Engine] takes
// its queues in turn. It moves data in bursts, a few in flight at a time, booked
// on the memory channels and links that kernels use. A poll that fails sleeps on
// a memory watch, so a blocked queue costs no events.
package sdma
