// Package memory models a node's memory in two halves.
//
// Data lives once, in the regions of a process's Space, backed by sparse host
// mappings. Time lives in a System of caches, TLBs, DRAM channels and links,
// which hold only tags and calendars: a request passes through them in one call
// and learns when it completes.
package memory
