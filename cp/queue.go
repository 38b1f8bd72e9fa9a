package cp

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Priority is a queue's priority, from 0 to MaxPriority.
type Priority = firmware.Priority

// The priorities that the runtime uses, and the highest.
const (
	PriorityLow    Priority = 3
	PriorityNormal Priority = 7
	PriorityHigh   Priority = 11
	MaxPriority    Priority = 15
)

// levelOf returns the pipe priority, which is all that arbitration outside a pipe sees: 0, 1 or 2.
func levelOf(p Priority) int {
	switch {
	case p >= PriorityHigh:
		return 2
	case p >= PriorityNormal:
		return 1
	}
	return 0
}

func checkPriority(p Priority) error {
	if p > MaxPriority {
		return fmt.Errorf("a queue's priority is from 0 to %d, not %d", MaxPriority, p)
	}
	return nil
}

const maxQueues = 1024 // of a process, as in the driver

// entry shadows a slot of the ring.
type entry struct {
	rung    sim.Time // when the host rang the doorbell for it
	fetched sim.Time // when the packet reaches the processor
	done    bool
}

// queue is an AQL queue. Package firmware describes its exported methods.
type queue struct {
	cp        *Processor
	process   *process
	id        int
	priority  Priority
	placement *placement // that is in force
	// own is the queue's mask, and narrowed the last that a policy put on top of it.
	own, narrowed masked
	profiler      firmware.Profiler
	checked       *check.Queue // or nil

	ring, control             memory.VAddr
	ringRegion, controlRegion *vm.Region
	packets                   uint64
	entries                   []entry // a ring that grows to the most packets that were ever in flight
	// Indices: read <= next <= fetched <= write. next is the first packet that is not decoded.
	read, next, fetched, write uint64

	step      *sim.Event
	jobs      []*job // decoded and not yet complete
	spareJobs []*job
	executing int  // jobs that a packet with the barrier bit must wait for
	front     *job // holds up the next packet: a barrier, or a kernel with workgroups to launch
	// watches are for a barrier's signals, or for a header that is still Invalid.
	watches [len(aql.Packet{}.Depends)]vm.Watch
	blocked bool // on one of them, or on another cooperative kernel
	scratch *vm.Region

	freeSince sim.Time // when its last packet ended
	held      sim.Time // how long its next kernel has waited for it to be mapped

	client      *firmware.Client // or nil
	onInterrupt func(uint32)
	handshake

	commands  *commands // that are running, or nil
	registers registers
	direct    [codeobject.DescriptorSize]byte // of the kernel that they have dispatched

	dealer
	residency
}

func (pr *process) NewQueue(o firmware.QueueOptions) (firmware.Queue, error) {
	p := pr.cp
	packets := uint64(o.RingSize / aql.PacketSize)
	if packets < aql.MinPackets || packets > aql.MaxPackets && o.Client == nil || bits.OnesCount64(uint64(o.RingSize)) != 1 {
		return nil, fmt.Errorf("a queue holds a power of two of packets from %d to %d, not %d", aql.MinPackets, aql.MaxPackets, packets)
	}
	if len(pr.queues) == maxQueues {
		return nil, fmt.Errorf("%w: a process may have %d queues on a GPU", memory.ErrOutOfMemory, maxQueues)
	}
	if err := checkPriority(o.Priority); err != nil {
		return nil, err
	}
	placement, err := p.placementOf(o.Mask)
	if err != nil {
		return nil, err
	}
	q := &queue{
		cp: p, process: pr, id: o.ID, priority: o.Priority, placement: placement, profiler: o.Profiler,
		ring: o.Ring, ringRegion: o.RingRegion, control: o.Control, controlRegion: o.ControlRegion,
		own:     masked{slices.Clone(o.Mask), placement},
		packets: packets, entries: make([]entry, 4),
	}
	q.checked = p.Checker.NewQueue(p.agent)
	q.client, q.onInterrupt = o.Client, pr.onInterrupt
	if o.Client != nil {
		q.onInterrupt, o.Client.Saved = o.Client.OnInterrupt, q.savedOn
	}
	for i := range q.watches {
		q.watches[i].Wake = q.wake
	}
	q.step = p.NewEvent(q.advance)
	q.stop = p.NewEvent(q.stopWaves)
	q.load = p.NewEvent(q.restore)
	q.watchdog = p.NewEvent(func() { p.reset(q) })
	p.queues = append(p.queues, q)
	pr.queues = append(pr.queues, q)
	p.scheduler.changed()
	return q, nil
}

func (q *queue) Read() uint64 { return q.read }

func (q *queue) slotAddr(i uint64) memory.VAddr {
	return q.ring.Add(sim.Bytes(i&(q.packets-1)) * aql.PacketSize)
}

func (q *queue) slotBytes(i uint64) *[aql.PacketSize]byte {
	return (*[aql.PacketSize]byte)(q.ringRegion.Bytes(q.slotAddr(i), aql.PacketSize))
}

// field returns the queue's amd_queue_t, from an offset on.
func (q *queue) field(offset sim.Bytes) []byte {
	return q.controlRegion.Bytes(q.control.Add(offset), aql.QueueSize-offset)
}

func (q *queue) entry(i uint64) *entry { return &q.entries[i&uint64(len(q.entries)-1)] }

func (q *queue) Doorbell(last uint64) {
	first, end := q.write, last+1
	if end <= first {
		return
	}
	if end-q.read > q.packets {
		q.process.halt(q.fault(last, fmt.Errorf("%w: the doorbell is more than the ring's %d packets past the read index, %d", ErrBadPacket, q.packets, q.read)))
		return
	}
	for end-q.read > uint64(len(q.entries)) {
		q.entries = slices.Concat(q.entries, q.entries) // each entry is then at its new place
	}
	for ; q.write < end; q.write++ {
		*q.entry(q.write) = entry{rung: q.cp.Now()}
	}

	q.checked.Doorbell(end)
	q.prefetch(q.cp.Now() + q.cp.config.DoorbellLatency)
	if _, barrier := aql.Header(q.slotBytes(first)); first == q.next && q.front == nil && q.mayDecode(barrier) {
		q.step.By(q.entry(first).fetched)
	}
	q.noteReadiness()
}

// prefetch reads ahead from the ring.
func (q *queue) prefetch(at sim.Time) {
	for p := q.cp; q.fetched < min(q.write, q.next+uint64(p.config.Prefetch)); q.fetched++ {
		q.entry(q.fetched).fetched = p.system.Read(at, p.agent, q.ringRegion.Physical(q.slotAddr(q.fetched)), aql.PacketSize)
	}
}

func (q *queue) mayDecode(barrier bool) bool {
	return !barrier && q.commands == nil || q.executing == 0
}

// advance takes packets from the ring until one must wait.
func (q *queue) advance() {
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
		var packet aql.Packet
		packet.Decode(q.slotBytes(q.next))
		if packet.Type == aql.Invalid { // its producer has yet to write the header
			q.blocked = q.executing == 0
			q.watches[0].Start(q.process.space, q.slotAddr(q.next))
			break
		}
		if !q.mayDecode(packet.Barrier) || q.client != nil && !q.mayStart(&packet) {
			break
		}
		if packet.Cooperative {
			q.blocked = q.executing == 0 && q.process.cooperating != nil
			if q.blocked || q.executing > 0 {
				break
			}
		}
		if at := max(q.entry(q.next).fetched, q.lastStart); at > q.cp.Now() {
			q.step.By(at)
			break
		}
		j := q.newJob(&packet)
		q.checked.Reached(q.next, q.next+1)
		q.next++
		q.prefetch(q.cp.Now())
		if err := j.decode(); err != nil {
			q.process.halt(j.fault(err))
		}
	}
	q.noteReadiness()
}

// wake is called when a signal or a header that the queue waits on is written.
func (q *queue) wake() {
	if q.front != nil {
		q.front.latch()
	} else {
		q.blocked = false
	}
	q.step.By(q.cp.Now())
}

func (q *queue) stopWatching() {
	q.blocked = false
	for i := range q.watches {
		q.watches[i].Stop()
	}
}

// retire frees the slots of completed packets, in order.
func (q *queue) retire() {
	for ; q.read < q.next && q.entry(q.read).done; q.read++ {
		aql.Invalidate(q.slotBytes(q.read))
	}
	le.PutUint64(q.field(aql.QueueReadIndex), q.read)
	if q.client != nil {
		copy(q.client.ReadIndex, q.field(aql.QueueReadIndex))
	}
	if q.client != nil && q.read == q.next && q.next < q.write { // it may be waiting to ask for scratch
		q.step.By(q.cp.Now())
	}
}

// noteReadiness tells the scheduler when the queue gains or runs out of work that could proceed.
func (q *queue) noteReadiness() {
	ready := q.executing > 1 || !q.blocked && (q.executing > 0 || q.next < q.write)
	ready = ready && q.process.halted == nil
	if ready != q.ready {
		q.ready = ready
		if ready {
			q.readySince = q.cp.Now()
		}
		q.cp.scheduler.readinessChanged()
	}
}
