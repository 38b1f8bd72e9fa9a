// Package cp is a GPU's command processor and its scheduler. Package driver is its only client.
//
// A Process owns Queues: AQL rings in its own memory. The Processor maps queues
// to hardware slots as its Policy says, reads their packets, deals workgroups
// to compute units, and signals completion. Unmapping a queue saves its waves
// to memory (CWSR), or lets them drain where it cannot.
package cp
