package cp

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Priority is a queue's priority, from 0 to MaxPriority.
type Priority uint8

// The priorities that the runtime uses, and the highest.
const (
	PriorityLow    Priority = 3
	PriorityNormal Priority = 7
	PriorityHigh   Priority = 11
	MaxPriority    Priority = 15
)

// level is the pipe priority, which is all that arbitration outside a pipe sees: 0, 1 or 2.
func (p Priority) level() int {
	switch {
	case p >= PriorityHigh:
		return 2
	case p >= PriorityNormal:
		return 1
	}
	return 0
}

func (p Priority) check() error {
	if p > MaxPriority {
		return fmt.Errorf("a queue's priority is from 0 to %d, not %d", MaxPriority, p)
	}
	return nil
}

// Limits of a ring, in packets.
const (
	MinPackets = 64
	MaxPackets = 131072
)

const maxQueues = 1024 // of a process, as in the driver

// The layout of amd_queue_t.
const (
	queueBase            = 8
	queuePackets         = 24
	queueID              = 32
	queueWriteIndex      = 56
	queueSharedAperture  = 64
	queuePrivateAperture = 68
	queueReadIndex       = 128
	queueScratchResource = 144
	queueScratchBase     = 160
)

// QueueOptions describes a new queue.
type QueueOptions struct {
	ID       int // as records report it; unique in the node
	Packets  int // the ring's size: a power of two from MinPackets to MaxPackets
	Priority Priority
	Mask     CUMask
}

// Note is what a runtime and its profiler know of a packet beyond its 64 bytes.
type Note struct {
	Origin     sim.Origin
	DispatchID uint64
	KernelID   int
	Kernel     string // demangled
	// Functional runs the kernel with no timing model.
	Functional bool
	// Cooperative sets global wave sync up as a barrier for the whole grid. A process's
	// cooperative kernels run one at a time, and after their queues' earlier packets.
	Cooperative bool
	// Quiet keeps the sim.Dispatch record from the hooks.
	Quiet bool
	// Done, if set, is called from the event that completes the packet, before its signal
	// changes. It must copy what it keeps. A barrier packet's record has only Span and Origin.
	Done func(*sim.Dispatch)
}

// entry shadows a slot of the ring.
type entry struct {
	Note
	fetched sim.Time // when the packet reaches the processor
	done    bool
}

// Queue is an AQL queue.
type Queue struct {
	cp        *Processor
	process   *Process
	id        int
	priority  Priority
	placement *placement

	// region holds a page for the amd_queue_t, and then the ring.
	region  *memory.Region
	packets uint64
	entries []entry // a ring that grows to the most packets that were ever in flight
	// Indices: read <= next <= fetched <= write. next is the first packet that is not decoded.
	read, next, fetched, write uint64

	step      *sim.Event
	jobs      []*job // decoded and not yet complete
	spareJobs []*job
	executing int  // jobs that a packet with the barrier bit must wait for
	front     *job // holds up the next packet: a barrier, or a kernel with workgroups to launch
	// watches are for a barrier's signals, or for a header that is still Invalid.
	watches [len(Packet{}.Depends)]memory.Watch
	blocked bool // on one of them, or on another cooperative kernel
	scratch *memory.Region

	dealer
	residency
}

// NewQueue allocates a ring and its amd_queue_t in host memory, and schedules the queue.
func (pr *Process) NewQueue(o QueueOptions) (*Queue, error) {
	p := pr.cp
	if o.Packets < MinPackets || o.Packets > MaxPackets || bits.OnesCount(uint(o.Packets)) != 1 {
		return nil, fmt.Errorf("a queue holds a power of two of packets from %d to %d, not %d", MinPackets, MaxPackets, o.Packets)
	}
	if len(pr.queues) == maxQueues {
		return nil, fmt.Errorf("%w: a process may have %d queues on a GPU", memory.ErrOutOfMemory, maxQueues)
	}
	if err := o.Priority.check(); err != nil {
		return nil, err
	}
	placement, err := p.placementOf(o.Mask)
	if err != nil {
		return nil, err
	}
	r, err := pr.space.Alloc(memory.PageSize+sim.Bytes(o.Packets)*PacketSize, sim.Host, memory.Simulated)
	if err != nil {
		return nil, fmt.Errorf("allocating a queue: %w", err)
	}
	q := &Queue{cp: p, process: pr, id: o.ID, priority: o.Priority, placement: placement,
		region: r, packets: uint64(o.Packets), entries: make([]entry, 4)}
	le.PutUint64(r.Data[queueBase:], uint64(q.slotAddr(0)))
	le.PutUint32(r.Data[queuePackets:], uint32(o.Packets))
	le.PutUint64(r.Data[queueID:], uint64(o.ID))
	le.PutUint32(r.Data[queueSharedAperture:], uint32(memory.SharedAperture>>32))
	le.PutUint32(r.Data[queuePrivateAperture:], uint32(memory.PrivateAperture>>32))
	for i := range q.packets {
		q.slotBytes(i)[0] = byte(Invalid)
	}
	q.step = p.NewEvent(q.advance)
	for i := range q.watches {
		q.watches[i].Wake = q.wake
	}
	q.stop, q.load, q.watchdog = p.NewEvent(q.stopWaves), p.NewEvent(q.restore), p.NewEvent(func() { p.reset(q) })
	p.queues, pr.queues = append(p.queues, q), append(pr.queues, q)
	p.scheduler.changed()
	return q, nil
}

// ID returns the id that the queue was created with.
func (q *Queue) ID() int { return q.id }

// Addr returns the address of the queue's amd_queue_t.
func (q *Queue) Addr() memory.VAddr { return q.region.Base }

// Priority returns the queue's priority.
func (q *Queue) Priority() Priority { return q.priority }

// Full reports whether Submit must wait for the processor to free a slot.
func (q *Queue) Full() bool { return q.write-q.read >= q.packets }

// Submitted returns the write index: how many packets there have been.
func (q *Queue) Submitted() uint64 { return q.write }

// Completed returns the read index: every packet below it has completed, and its kernarg is free.
func (q *Queue) Completed() uint64 { return q.read }

func (q *Queue) slotAddr(i uint64) memory.VAddr {
	return q.region.Base.Add(memory.PageSize + sim.Bytes(i&(q.packets-1))*PacketSize)
}

func (q *Queue) slotBytes(i uint64) *[PacketSize]byte {
	return (*[PacketSize]byte)(q.region.Bytes(q.slotAddr(i), PacketSize))
}

func (q *Queue) entry(i uint64) *entry { return &q.entries[i&uint64(len(q.entries)-1)] }

// Submit writes a packet to the ring, which must not be full, and rings the doorbell. It returns the packet's index.
func (q *Queue) Submit(p *Packet, n *Note) uint64 {
	if q.Full() {
		panic("cp: Submit to a full queue")
	}
	if q.write-q.read == uint64(len(q.entries)) {
		q.entries = slices.Concat(q.entries, q.entries) // each entry is then at its new place
	}
	i := q.write
	p.Encode(q.slotBytes(i))
	*q.entry(i) = entry{Note: *n}
	q.write++
	le.PutUint64(q.region.Data[queueWriteIndex:], q.write)

	q.prefetch(q.cp.Now() + q.cp.config.DoorbellLatency)
	if i == q.next && q.front == nil && q.mayDecode(p) {
		q.step.By(q.entry(i).fetched)
	}
	q.noteReadiness()
	return i
}

// prefetch reads ahead from the ring.
func (q *Queue) prefetch(at sim.Time) {
	for p := q.cp; q.fetched < min(q.write, q.next+uint64(p.config.Prefetch)); q.fetched++ {
		q.entry(q.fetched).fetched = p.system.Read(at, p.agent, q.region.Physical(q.slotAddr(q.fetched)), PacketSize)
	}
}

func (q *Queue) mayDecode(p *Packet) bool { return !p.Barrier || q.executing == 0 }

// advance takes packets from the ring until one must wait.
func (q *Queue) advance() {
	if q.front != nil && q.front.stage == waiting {
		q.front.checkSignals()
	}
	if q.front == nil && q.process.cooperating == nil {
		q.blocked = false
	}
	if q.dealt() {
		q.stopDealing()
		q.front, q.job = nil, nil
	}
	for q.state == mapped && q.front == nil && q.next < q.write && q.process.halted == nil {
		var packet Packet
		if packet.Decode(q.slotBytes(q.next)); packet.Type == Invalid { // its producer has yet to write the header
			q.blocked = q.executing == 0
			q.watches[0].Start(q.process.space, q.slotAddr(q.next))
			break
		}
		if !q.mayDecode(&packet) {
			break
		}
		if q.entry(q.next).Cooperative {
			if q.blocked = q.executing == 0 && q.process.cooperating != nil; q.blocked || q.executing > 0 {
				break
			}
		}
		if at := max(q.entry(q.next).fetched, q.lastStart); at > q.cp.Now() {
			q.step.By(at)
			break
		}
		j := q.newJob(&packet)
		q.next++
		q.prefetch(q.cp.Now())
		if err := j.decode(); err != nil {
			q.process.halt(j.fault(err))
		}
	}
	q.noteReadiness()
}

// wake is called when a signal or a header that the queue waits on is written.
func (q *Queue) wake() {
	if q.front != nil {
		q.front.latch()
	} else {
		q.blocked = false
	}
	q.step.By(q.cp.Now())
}

func (q *Queue) stopWatching() {
	q.blocked = false
	for i := range q.watches {
		q.watches[i].Stop()
	}
}

// retire frees the slots of completed packets, in order.
func (q *Queue) retire() {
	for ; q.read < q.next && q.entry(q.read).done; q.read++ {
		q.slotBytes(q.read)[0] = byte(Invalid)
		q.entry(q.read).Done = nil
	}
	le.PutUint64(q.region.Data[queueReadIndex:], q.read)
}

// noteReadiness tells the scheduler when the queue gains or runs out of work that could proceed.
func (q *Queue) noteReadiness() {
	ready := q.executing > 1 || !q.blocked && (q.executing > 0 || q.next < q.write)
	if ready = ready && q.process.halted == nil; ready != q.ready {
		q.ready = ready
		q.cp.scheduler.readinessChanged()
	}
}
