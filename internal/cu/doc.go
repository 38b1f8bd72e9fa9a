// Package cu models compute units.
//
// A SIMD holds waves, and in each of its turns issues instructions from some of them. A compute unit
// has several SIMDs, which share its LDS and its vector memory pipeline. A cluster is the few compute
// units that share a scalar and an instruction cache.
//
// To read it, start at plain.go, which is the whole loop, and go on to issue.go. Each part of the
// hardware then has a file:
//
//	scheduler*.go  the order in which a SIMD's waves get to issue
//	alu.go         the vector ALU; matrix.go, the matrix unit
//	waitcnt.go     the counters of operations in flight
//	barrier.go     s_barrier
//	lds*.go        the local data share and its banks
//	vector.go      the vector memory pipeline and L1; missqueue.go, its lines in flight
//	scalar.go      the scalar and instruction caches
//	request.go     what leaves a cluster, and its answer
//	occupancy.go   slots, registers and LDS for a workgroup
//
// Nothing counts down cycle by cycle. Each unit notes the cycle at which it is next free, and each wave
// that at which it is next ready. That is unknown while it depends on an answer from beyond the cluster.
//
// How the host runs the model quickly is apart from it, in internal/window and internal/runahead.
// The files named host*.go join the two, and change no result.
package cu
