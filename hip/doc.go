// Package hip is the runtime through which a program uses a simulated node. It
// follows ROCm's HIP: devices, memory, modules, launches, streams and events.
//
// [Open] starts a machine and returns a [Runtime], which is one host thread of
// one process. Each call costs that thread simulated time, and a call that waits
// drives the simulation until it may return. Nothing is global, so a Go program
// may run any number of simulations at once.
//
// A failed call returns an [*Error], which matches its HIP [Code] under errors.Is.
package hip
