package driver

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// Priority is a compute queue's priority, from 0 to 15.
type Priority = cp.Priority

// The priorities that ROCm uses.
const (
	PriorityLow    = cp.PriorityLow
	PriorityNormal = cp.PriorityNormal
	PriorityHigh   = cp.PriorityHigh
)

// CUMask has a bit for each CU that a compute queue may use. An empty one enables all.
type CUMask = cp.CUMask

// QueueUpdate is one change to a compute queue.
type QueueUpdate = firmware.QueueUpdate

// The changes that a QueueUpdate can make.
const (
	Dequeue     = firmware.Dequeue
	Requeue     = firmware.Requeue
	SetPriority = firmware.SetPriority
	SetMask     = firmware.SetMask
)

// QueueStatus describes a queue. That of an SDMA queue has only ID and Read.
type QueueStatus = firmware.QueueStatus

// SavedWave says where a preempted wave's state is.
type SavedWave = cp.SavedWave

// Scheduling is how a GPU shares its time among the queues of all processes.
type Scheduling = cp.Scheduling

// QueueArgs describes a new queue. Its memory is the caller's, and must outlive it.
type QueueArgs struct {
	GPU int
	// SDMA makes a queue of one of the GPU's copy engines, in place of an AQL compute queue.
	SDMA   bool
	Engine int

	Ring     memory.VAddr
	RingSize sim.Bytes // a power of two
	// Control is a compute queue's amd_queue_t. For an SDMA queue it is the word that gets its read pointer, or 0.
	Control memory.VAddr

	// Of a compute queue:
	Priority Priority
	Mask     CUMask

	// Client is set only by /dev/kfd, under `gfxsim exec`.
	Client *firmware.Client
}

// firstSDMAQueue keeps the ids of SDMA queues apart from those of compute queues, which records show.
const firstSDMAQueue = 1 << 30

// queue is a compute queue or an SDMA queue.
type queue struct {
	id        int
	compute   firmware.Queue
	profiler  *profiler // of a compute queue
	sdma      *sdma.Queue
	client    *firmware.Client
	regions   []*vm.Region // that hold its ring and control words
	destroyed bool
}

func (q *queue) read() uint64 {
	if q.sdma != nil {
		return uint64(q.sdma.Read())
	}
	return q.compute.Read()
}

// CreateQueue makes a queue on the caller's ring, and returns its id.
func (p *Process) CreateQueue(args QueueArgs) (id int, err error) {
	if err := p.checkGPU(args.GPU); err != nil {
		return 0, err
	}
	q := &queue{client: args.Client}
	if args.SDMA {
		err = p.createSDMAQueue(q, args)
	} else {
		err = p.createComputeQueue(q, args)
	}
	if err != nil {
		return 0, err
	}
	for _, r := range q.regions {
		p.held[r]++
	}
	p.queues[q.id] = q
	return q.id, nil
}

// use checks that a queue's GPU can reach n bytes of the caller's, and notes their region.
func (p *Process) use(q *queue, gpu int, what string, a memory.VAddr, n, align sim.Bytes) (*vm.Region, error) {
	if sim.Bytes(a)%align != 0 {
		return nil, fmt.Errorf("%w: the queue's %s at %v is not aligned to %d bytes", ErrInvalid, what, a, uint64(align))
	}
	r, err := p.Memory.Resolve(sim.GPUAgent(gpu), a, n, true)
	if err != nil {
		return nil, fmt.Errorf("%w: the queue's %s: %w", ErrInvalid, what, err)
	}
	q.regions = append(q.regions, r)
	return r, nil
}

func (p *Process) createComputeQueue(q *queue, args QueueArgs) (err error) {
	d := p.driver
	q.id = d.computeQueueCount + 1
	q.profiler = &profiler{process: p, queue: q.id, packets: uint64(args.RingSize / aql.PacketSize)}
	o := firmware.QueueOptions{
		ID: q.id, Ring: args.Ring, RingSize: args.RingSize, Control: args.Control,
		Priority: args.Priority, Mask: args.Mask, Profiler: q.profiler, Client: args.Client,
	}
	if o.RingRegion, err = p.use(q, args.GPU, "ring", args.Ring, max(args.RingSize, 1), aql.PacketSize); err != nil {
		return err
	}
	if o.ControlRegion, err = p.use(q, args.GPU, "amd_queue_t", args.Control, aql.QueueSize, aql.PacketSize); err != nil {
		return err
	}
	q.compute, err = p.gpus[args.GPU].NewQueue(o)
	if err != nil {
		return invalidUnless(err, memory.ErrOutOfMemory)
	}
	d.computeQueueCount++
	return nil
}

func (p *Process) createSDMAQueue(q *queue, args QueueArgs) (err error) {
	d := p.driver
	engines := d.node.GPUs[args.GPU].SDMA
	if args.Engine < 0 || args.Engine >= len(engines) {
		return fmt.Errorf("%w: there is no SDMA engine %d; the engines are 0 to %d", ErrInvalid, args.Engine, len(engines)-1)
	}
	q.id = firstSDMAQueue + d.sdmaQueueCount
	o := sdma.QueueOptions{
		Space: p.Memory, Ring: args.Ring, RingSize: args.RingSize, ReadPointer: args.Control,
		Checked: d.node.GPUs[args.GPU].CP.Checker.NewQueue(sim.GPUAgent(args.GPU)),
		OnTrap:  p.interrupt, OnFault: p.Halt,
		OnMark: func(position sim.Bytes, span sim.Span) {
			p.raise(Event{Kind: Traced, Queue: q.id, ID: uint64(position), Span: span})
		},
	}
	if c := args.Client; c != nil {
		o.Ticks, o.OnTrap, o.OnMark = c.Ticks, c.OnInterrupt, c.OnMark
	}
	if o.RingRegion, err = p.use(q, args.GPU, "ring", args.Ring, max(args.RingSize, 1), wordSize); err != nil {
		return err
	}
	if args.Control != 0 {
		if o.ReadPointerRegion, err = p.use(q, args.GPU, "read pointer", args.Control, wordSize, wordSize); err != nil {
			return err
		}
	}
	q.sdma, err = engines[args.Engine].NewQueue(o)
	if err != nil {
		return invalidUnless(err, ErrNoQueue)
	}
	d.sdmaQueueCount++
	return nil
}

// invalidUnless blames the caller's arguments for the hardware's refusal, unless that is a shortage.
func invalidUnless(err, shortage error) error {
	if errors.Is(err, shortage) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrInvalid, err)
}

func (p *Process) queue(id int) (*queue, error) {
	if q := p.queues[id]; q != nil {
		return q, nil
	}
	return nil, fmt.Errorf("%w: process %d has no queue %d", ErrInvalid, p.ID, id)
}

func (p *Process) computeQueue(id int) (*queue, error) {
	q, err := p.queue(id)
	if err == nil && q.compute == nil {
		return nil, fmt.Errorf("%w: queue %d is an SDMA queue", ErrInvalid, id)
	}
	return q, err
}

// DestroyQueue removes a queue and drops its unfinished work. Its memory may then be freed.
func (p *Process) DestroyQueue(id int) error {
	q, err := p.queue(id)
	if err == nil {
		p.destroy(q)
	}
	return err
}

func (p *Process) destroy(q *queue) {
	if q.sdma != nil {
		q.sdma.Destroy()
	} else {
		q.compute.Destroy()
	}
	q.destroyed = true
	for _, r := range q.regions {
		p.held[r]--
		if p.held[r] == 0 {
			delete(p.held, r)
		}
	}
	delete(p.queues, q.id)
}

// Doorbell writes a queue's doorbell. A compute queue's takes the index of its last packet,
// and an SDMA queue's its write pointer, in bytes. A value that the ring cannot hold is a Fault.
func (p *Process) Doorbell(id int, value uint64) error {
	p.checked.Look()
	q, err := p.queue(id)
	switch {
	case err != nil:
		return err
	case q.sdma != nil:
		q.sdma.Doorbell(value)
	default:
		q.compute.Doorbell(value)
	}
	return nil
}

// UpdateQueue changes a compute queue, which may preempt it and others. Wait for QueueLeft to see that end.
func (p *Process) UpdateQueue(id int, u QueueUpdate) error {
	q, err := p.computeQueue(id)
	if err != nil {
		return err
	}
	if err := q.compute.Update(u); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// QueueStatus looks at a queue.
func (p *Process) QueueStatus(id int) (QueueStatus, error) {
	q, err := p.queue(id)
	switch {
	case err != nil:
		return QueueStatus{}, err
	case q.sdma != nil:
		return QueueStatus{ID: id, Read: q.read()}, nil
	default:
		return q.compute.Status(), nil
	}
}

// SavedWaves lists the waves that are in a compute queue's save area.
func (p *Process) SavedWaves(id int) ([]SavedWave, error) {
	q, err := p.computeQueue(id)
	if err != nil {
		return nil, err
	}
	return q.compute.SavedWaves(), nil
}

// Scheduling returns a GPU's scheduling parameters.
func (p *Process) Scheduling(gpu int) (Scheduling, error) {
	if err := p.checkGPU(gpu); err != nil {
		return Scheduling{}, err
	}
	return p.driver.node.GPUs[gpu].CP.Scheduling(), nil
}

// SetScheduling changes them, for all processes and from now on.
func (p *Process) SetScheduling(gpu int, s Scheduling) error {
	if err := p.checkGPU(gpu); err != nil {
		return err
	}
	if err := p.driver.node.GPUs[gpu].CP.SetScheduling(s); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}
