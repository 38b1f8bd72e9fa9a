// Package driver does the job of amdkfd, AMD's kernel driver, for a simulated node.
//
// A runtime opens a [Process], allocates memory, and creates queues on rings of its own.
// It then submits work by writing packets and ringing doorbells. What the hardware has to
// say comes back as [Event] values. Simulated time passes only in [Process.Wait].
//
// Arguments and results are plain data: numbers, addresses and strings. The exception
// is [Process.Memory], which stands for the process's own mappings.
//
// One host thread at a time may make calls. A [Host] lets others run while it waits.
package driver
