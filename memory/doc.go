// Package memory describes a node's memory: its addresses, the settings of its caches, TLBs, DRAM and
// links, and the replacement policies that a user can add.
//
// The model has two halves, in internal/memory. Package vm holds the data, once, in each process's
// address space. Package hierarchy holds the time, and no data.
package memory
