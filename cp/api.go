package cp

import (
	"errors"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

func newPolicy(string) (int, error) { return 0, nil }

// Processor is the command processor of one GPU.
type Processor struct{ *sim.Component }

// New returns the command processor of a GPU. c must be valid.
// New(e *sim.Engine, c Config, gpu *cu.GPU) *Processor

// Diagnose says what each busy queue and its waves wait on, a line each. It is empty if all are idle.
func (p *Processor) Diagnose() string { return "" }

// Flush emits the records of preemptions that have not ended. Call it once, when a run ends.
func (p *Processor) Flush() {}

// Process is one process's presence on one GPU.
type Process struct {
	// OnFault, if set, is called from an event when Err becomes non-nil.
	OnFault func(error)
	// Symbol, if set, names a code address for diagnoses, as in "scale+0x1c"; "" if it cannot.
	Symbol func(memory.VAddr) string
}

// NewProcess registers a process, whose id is the one in sim.Origin.
func (p *Processor) NewProcess(id int, space *memory.Space) *Process { return &Process{} }

// Err returns why the process's queues have stopped: a *Fault or a *Reset. Their signals never complete.
func (pr *Process) Err() error { return nil }

// Recover drops every unfinished packet, completing its signal, and clears Err. The queues stay usable.
func (pr *Process) Recover() {}

// ForgetCode drops decoded instructions. Call it after unloading or overwriting code.
func (pr *Process) ForgetCode() {}

// Close destroys the process's queues at once, ending their waves.
func (pr *Process) Close() {}

// Priority is a queue's priority, from 0 to 15.
type Priority uint8

// The priorities that the runtime uses.
const (
	PriorityLow    Priority = 3
	PriorityNormal Priority = 7
	PriorityHigh   Priority = 11
)

// CUMask has a bit for each CU, as hipExtStreamCreateWithCUMask takes it. Nil enables all.
type CUMask []uint32

// QueueOptions describes a new queue.
type QueueOptions struct {
	ID       int // as records report it; unique in the node
	Packets  int // the ring's size: a power of two from 64 to 131072
	Priority Priority
	Mask     CUMask
}

// Queue is an AQL queue.
type Queue struct{}

// NewQueue allocates a ring and its amd_queue_t in host memory, and schedules the queue.
func (pr *Process) NewQueue(o QueueOptions) (*Queue, error) { return nil, errors.ErrUnsupported }

// Note is what a runtime and its profiler know of a packet beyond its 64 bytes.
type Note struct {
	Origin     sim.Origin
	DispatchID uint64
	KernelID   int
	Kernel     string // demangled
	// Functional runs the kernel with no timing model.
	Functional bool
	// Quiet keeps the sim.Dispatch record from the hooks.
	Quiet bool
	// Done, if set, is called from the event that completes the packet, before its signal
	// changes. It must copy what it keeps. A barrier packet's record has only Span and Origin.
	Done func(*sim.Dispatch)
}

// Full reports whether Submit must wait for the processor to free a slot.
func (q *Queue) Full() bool { return false }

// Submit writes a packet to the ring, which must not be full, and rings the doorbell. It returns the packet's index.
func (q *Queue) Submit(p *Packet, n *Note) uint64 { return 0 }

// Submitted returns the write index: how many packets there have been.
func (q *Queue) Submitted() uint64 { return 0 }

// Completed returns the read index: every packet below it has completed, and its kernarg is free.
func (q *Queue) Completed() uint64 { return 0 }

// Addr returns the address of the queue's amd_queue_t.
func (q *Queue) Addr() memory.VAddr { return 0 }

// SetPriority changes the priority, which preempts the queue.
func (q *Queue) SetPriority(p Priority) error { return nil }

// SetMask changes the CU mask, which preempts the queue. It refuses a mask that enables no CU.
func (q *Queue) SetMask(m CUMask) error { return nil }

// Destroy ends the queue's waves at once, and frees its memory.
func (q *Queue) Destroy() {}
