// Package check finds the bugs in a kernel that the simulator would otherwise hide. docs/checking.md
// says what each kind means. A false alarm costs more than a miss, so every doubt goes to the kernel.
//
// It hears of waves through package probe, and of queues from the command processor and the copy engines.
// Each kind of check has a file:
//
//	waits.go       registers used while their loads are outstanding; waitalu.go, while RDNA 4's ALUs are
//	waitstates.go  missing wait states; waitstates_matrix.go, those of matrix instructions
//	bounds.go      accesses out of bounds
//	uninit.go      uninitialised values in registers; uninit_memory.go, in memory
//	races.go       races; races_host.go and races_touch.go, those with the host;
//	               races_same.go, stores that are none;
//	               sync.go orders waves, and queue.go kernels and copies
//	barriers.go    divergent barriers
//	atomics.go     lost atomics
//
// hooks.go calls them. path.go, touch.go and races_lds.go only make them quick.
package check
