// Package turns runs the threads of a program's processes in simulated time, in the same order on every run.
//
// Each thread has a slot in a [Table] that all processes share. One thread has the turn. Only that one
// may make a GPU call, read a clock or use a mutex. It keeps the turn until it waits, and the
// [Scheduler] then gives it to the thread that has been ready for longest. When none is ready, the
// scheduler runs the node until one is.
//
// The shim's hooks park a thread that sleeps or waits on a mutex, condition, semaphore or futex. Any other
// wait, as on a pipe, a child or an OpenMP barrier, is the kernel's. The scheduler finds such a thread asleep
// through /proc, and takes the turn from it. When it wakes it runs "outside", beside the holder, until its next hook.
// Before time moves, the scheduler waits for all outside threads to sleep or arrive at a hook, and queues the
// arrivals in the order of their creation. So no order depends on how fast the host is.
package turns
