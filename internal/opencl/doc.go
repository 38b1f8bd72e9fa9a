// Package opencl is OpenCL 1.2's objects and queries, over package hip. The
// installable client driver in shim only translates the C ABI onto it.
//
// [New] makes the platform of a process, and [Platform.Do] gives one host thread a
// [Call], through which it creates objects and enqueues commands. Flags, query
// names and error codes have the numbers of the specification. A failure matches
// its [Code] under errors.Is; [CodeOf] also gives one to errors of the runtime below.
package opencl
