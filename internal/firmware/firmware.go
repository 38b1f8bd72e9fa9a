// Package firmware is what the driver and a command processor agree on. Package cp implements it.
package firmware

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Process is one process's presence on one GPU.
type Process interface {
	// NewQueue schedules a queue on the caller's ring.
	NewQueue(QueueOptions) (Queue, error)
	// ForgetCode drops decoded instructions. Call it after unloading or overwriting code.
	ForgetCode()

	// Evict preempts all of the process's queues and keeps them off the GPU until Restore. left is called once they are off.
	Evict(left func())
	Restore()

	// Halt ends all of the process's work for a cause outside this GPU. OnFault follows, as after a fault.
	Halt(cause error)
	// Stopped reports whether the process is halted and its last wave at rest. Its signals do not complete until Recover.
	Stopped() bool
	// Recover drops every unfinished packet, completing its signal. The queues stay usable.
	// It does nothing unless the process has Stopped.
	Recover()

	// Close destroys the process's queues. It runs the engine until their waves have stopped,
	// so that the process's memory can be unmapped, and so must not be called from an event.
	Close()
}

// Queue is an AQL queue. Its methods return at once: what they start takes simulated time.
type Queue interface {
	// Doorbell says that the ring holds packets up to and including an index. An index that it has had before does nothing.
	Doorbell(last uint64)
	// Read returns the read index: every packet below it has completed.
	Read() uint64

	// Update starts a change. Leaving and Resumed tell when it is over.
	Update(QueueUpdate) error
	// Leaving reports whether a preemption has yet to take the queue off the GPU, by a save, a drain or a reset.
	Leaving() bool
	// Resumed reports whether the queue is mapped, with its saved waves running again or waiting for room.
	Resumed() bool

	Status() QueueStatus
	// SavedWaves lists the waves that are in the save area.
	SavedWaves() []SavedWave

	// Destroy removes the queue, dropping its packets. It touches its ring no more, though its waves have yet to stop.
	Destroy()
}

// ProcessOptions is what the driver tells the processor of a process.
type ProcessOptions struct {
	ID    int // as in sim.Origin
	Space *vm.Space
	// OnFault receives a *Fault, a *Reset or the cause of a Halt, once the last wave has stopped.
	OnFault func(error)
	// OnInterrupt receives the event id of each completed signal that has a mailbox.
	OnInterrupt func(event uint32)
	// Symbol names a code address for diagnoses, as in "scale+0x1c"; "" if it cannot.
	Symbol func(memory.VAddr) string
	// Source gives the line of a code address, or line 0. The threads that run compute units call it.
	Source func(memory.VAddr) (file, path string, line int)
	// Locate gives the two parts of Symbol apart.
	Locate func(memory.VAddr) (function, source string)
	// Maker says which tools made the code at an address.
	Maker func(memory.VAddr) codeobject.Maker
}

// QueueOptions describes a new queue. Its ring and amd_queue_t are the caller's, and lie in the given regions.
type QueueOptions struct {
	ID                        int // as records report it; unique in the node
	Ring, Control             memory.VAddr
	RingRegion, ControlRegion *vm.Region
	RingSize                  sim.Bytes
	Priority                  Priority
	Mask                      CUMask
	Profiler                  Profiler
	Client                    *Client // or nil
}

// Client stands for /dev/kfd in a queue of AMD's own runtime. It hears of the queue in place of the driver's events.
type Client struct {
	// Clock is the rate at which the queue's timestamps count.
	Clock sim.Freq
	// OnInterrupt receives the event id of each interrupt.
	OnInterrupt func(event uint32)
	// OnFault receives the cause that has halted the process.
	OnFault func(error)
	// OnMark receives the end of what was traced in an SDMA queue.
	OnMark func(position sim.Bytes, span sim.Span)
	// Identify labels a dispatch that has no AQL packet, by the address of its code.
	Identify func(entry memory.VAddr) (origin sim.Origin, kernel string, kernelID int)
	// ReadIndex, unless nil, gets a copy of the read index.
	ReadIndex []byte
	// Saved is set by the processor. It returns what an XCD has saved of the queue's waves.
	Saved func(xcd int) SavedContext
}

// SavedContext is a control stack, from its top, and the state of its waves, both in the hardware's format.
type SavedContext struct {
	Stack []uint32
	Waves []byte
}

// Ticks returns an instant as a timestamp. Without a client that is in picoseconds.
func (c *Client) Ticks(t sim.Time) uint64 {
	if c == nil {
		return uint64(t)
	}
	high, low := bits.Mul64(uint64(t), uint64(c.Clock))
	ticks, _ := bits.Div64(high, low, uint64(sim.Second))
	return ticks
}

// Profiler knows what a queue's packets are for, which the hardware does not. Packets go by their index.
type Profiler interface {
	// Name returns the kernel's name, for a diagnosis, or "".
	Name(packet uint64) string
	// Begin fills in a dispatch's Origin, ID, Kernel, KernelID and Timed. It reports whether to emit the record.
	Begin(packet uint64, entry memory.VAddr, record *sim.Dispatch) (emit bool)
	// End follows each packet's completion, before its signal changes.
	End(packet uint64, span sim.Span)
}

// Change is what a QueueUpdate does.
type Change uint8

// The changes. Each but Requeue preempts the queue.
const (
	Dequeue     Change = iota // takes the queue off the GPU, as a queue percentage of 0 does
	Requeue                   // undoes Dequeue
	SetPriority               // to Priority
	SetMask                   // to Mask, which must enable a CU
)

// QueueUpdate is one change to a queue.
type QueueUpdate struct {
	Change   Change
	Priority Priority
	Mask     CUMask
}

// QueueStatus describes a queue.
type QueueStatus struct {
	ID       int
	Priority Priority
	Dequeued bool
	Pipe     int // or -1 if the queue is not mapped
	// Read is the read index, and Unfinished counts the packets from there on.
	Read       uint64
	Unfinished int
	// Waves counts those of the workgroups on compute units, and SavedWaves those in the save area.
	// One that has ended counts until its whole workgroup ends or is saved.
	Waves, SavedWaves int
	// Preemption is the latest, as far as it has come.
	Preemption sim.Preemption
}

// SavedWave says where in its process's memory a saved wave's state is, as a debugger would find it.
type SavedWave struct {
	Kernel    string
	Workgroup [3]uint32
	Wave      int
	// Lane l of VGPR r is the dword r*Lanes+l at VGPRs, and SGPR r the dword r at SGPRs.
	Lanes        int
	VGPRs, SGPRs memory.VAddr
	// PC is where the 64-bit program counter is, and LDS where the workgroup's LDS is.
	PC, LDS memory.VAddr
}

// Priority is a queue's priority, from 0 to 15.
type Priority uint8

// CUMask has a bit for each CU. An empty one enables all.
type CUMask []uint32
