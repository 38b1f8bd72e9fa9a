// Package vm is the address spaces of a node's processes, and the bytes in them.
//
// A Space maps Regions. Behind a region is a Backing: pages, which other regions may share, each of which
// resides in a frame of some agent's memory. A page can move to another frame, and each agent has an
// entry for it or not. An access without one is a PageFault that can be retried.
//
// Nothing here takes simulated time: package hierarchy times the accesses.
package vm
