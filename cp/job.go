package cp

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// stage is how far a job has come. The stages that end with its event are marked.
type stage uint8

const (
	waiting    stage = iota // a barrier packet, for its signals
	starting                // (event) a kernel, for its acquire fence and set-up
	running                 // a kernel, for its workgroups
	releasing               // (event) for its release fence
	signalling              // (event) for its completion to reach memory
	commanding              // (event) a PM4 buffer, for one of its packets
	abandoned               // its process halted or its queue was destroyed
)

// job is a packet from its decoding to its completion. Jobs are reused.
type job struct {
	queue  *queue
	index  uint64
	packet aql.Packet
	stage  stage
	event  *sim.Event
	record sim.Dispatch
	emits  bool // its record, which it has yet to

	vendor *aql.Vendor // or nil

	seen uint8 // of a barrier: a bit for each signal that was seen at 0
	launch

	activity

	sampled *sampling.Launch // or nil
	checked *check.Work      // or nil
	journal *journal         // or nil, if no policy can kill it
}

func (q *queue) newJob(packet *aql.Packet) *job {
	j, ok := pool.Pop(&q.spareJobs)
	if !ok {
		j = &job{queue: q}
		j.event = q.cp.NewEvent(j.fire)
	}
	j.index = q.next
	j.packet = *packet
	j.stage = starting
	j.seen, j.vendor = 0, nil
	j.record = sim.Dispatch{Agent: q.cp.agent, Queue: q.id, Priority: int(q.priority), Queued: q.entry(j.index).rung}
	j.activity, j.journal = activity{}, nil
	j.emits, j.sampled, j.log = false, nil, nil
	j.record.Start = q.cp.Now() + q.cp.config.PacketLatency
	q.jobs, q.front = append(q.jobs, j), j
	q.executing++
	return j
}

// decode starts the packet.
func (j *job) decode() error {
	q, packet := j.queue, &j.packet
	if packet.Acquire > memory.ScopeSystem || packet.Release > memory.ScopeSystem {
		return fmt.Errorf("%w: a fence scope is 3, which is reserved", ErrBadPacket)
	}
	if packet.Completion != 0 {
		if _, _, err := q.process.signal(packet.Completion); err != nil {
			return err
		}
	}
	switch packet.Type {
	case aql.KernelDispatch:
		ready, err := j.prepare()
		if err != nil {
			j.emits = false // it never began
			return err
		}
		j.record.Waited, q.held = q.held, 0
		q.cp.scheduler.kernelChanged()
		if packet.Cooperative {
			j.takeGWS()
		}
		j.event.At(max(ready, j.acquire(j.record.Start)) + q.cp.config.DispatchLatency)
	case aql.BarrierAnd, aql.BarrierOr:
		j.stage = waiting
		j.checkSignals()
	case aql.VendorSpecific:
		return j.decodeVendor()
	default:
		return fmt.Errorf("%w: its type is %d, but a GPU takes only kernel dispatch, barrier and vendor packets", ErrBadPacket, packet.Type)
	}
	return nil
}

func (j *job) acquire(at sim.Time) sim.Time {
	if j.packet.Acquire == memory.ScopeNone {
		return at
	}
	gpu := j.queue.cp.gpu
	gpu.Invalidate()
	return gpu.Memory.Acquire(at, j.packet.Acquire, &j.record.Counters)
}

// latch notes which of a barrier's signals are 0 now; one may be set again before the queue looks.
func (j *job) latch() {
	for i, a := range j.packet.Depends {
		if a == 0 {
			continue
		}
		if s, _, err := j.queue.process.signal(a); err == nil && s.Load() == 0 {
			j.seen |= 1 << i
		}
	}
}

// checkSignals passes a barrier packet, or watches the signals that hold it.
func (j *job) checkSignals() {
	if j.vendor != nil {
		j.checkVendor()
		return
	}
	q, p := j.queue, j.queue.cp
	j.latch()
	q.stopWatching()
	missing := false
	for i, a := range j.packet.Depends {
		if a == 0 || j.seen>>i&1 != 0 {
			continue
		}
		if _, _, err := q.process.signal(a); err != nil && (j.packet.Type == aql.BarrierAnd || j.seen == 0) {
			q.process.halt(j.fault(err))
			return
		}
		missing = true
		q.watches[i].Start(q.process.space, a+aql.SignalValue)
	}
	q.blocked = missing && j.packet.Type == aql.BarrierAnd || j.seen == 0 && j.packet.Type == aql.BarrierOr
	if q.blocked {
		return
	}
	q.stopWatching()
	if q.state != mapped {
		return
	}
	at := max(p.Now(), j.record.Start)
	done := at
	for i, a := range j.packet.Depends { // the poll that succeeds
		if j.seen>>i&1 == 0 {
			continue
		}
		q.checked.Waited()
		if _, pa, err := q.process.signal(a); err == nil {
			done = max(done, p.system.Read(at, p.agent, pa+aql.SignalValue, 8))
		}
	}
	j.release(j.acquire(done))
}

// release runs the packet's release fence, which ends it.
func (j *job) release(at sim.Time) {
	if j.packet.Release != memory.ScopeNone {
		at = j.queue.cp.gpu.Memory.Release(at, j.packet.Release, &j.record.Counters)
	}
	if j.sampled != nil {
		at = j.sampled.End(at)
	}
	if j.packet.Completion != 0 {
		at += j.queue.cp.config.SignalLatency
	}
	j.stage, j.record.End = releasing, at
	j.event.At(at)
}

func (j *job) fire() {
	q, p := j.queue, j.queue.cp
	switch j.stage {
	case starting:
		j.stage = running
		switch {
		case p.scheduler.round.MayKill:
			j.beginJournal()
			q.begin(j)
		case p.Sampler != nil && j.total > 0:
			j.beginSampled()
		default:
			q.begin(j)
		}
	case commanding:
		j.stage = waiting
		q.advance()
	case releasing:
		if q.commands != nil && q.commands.job == j {
			q.commands.afterDispatch()
			return
		}
		// The writes of the signal and the read index are posted: the queue goes on without them.
		written := q.controlRegion.Physical(q.control + aql.QueueReadIndex)
		if j.packet.Completion != 0 {
			if _, pa, err := q.process.signal(j.packet.Completion); err == nil {
				written = pa + aql.SignalValue
			}
		}
		j.stage = signalling
		j.event.At(p.system.Write(p.Now(), p.agent, written, 8))
		q.executing--
		q.freeSince = p.Now()
		if q.front == j && j.packet.Type != aql.KernelDispatch {
			q.front = nil
		}
		q.advance()
	default:
		p.warnOfThrottling(&j.record)
		j.emit()
		q.jobs = without(q.jobs, j)
		q.complete(j.index, j.packet.Completion, j.record.Span)
		q.spareJobs = append(q.spareJobs, j)
	}
}

func (j *job) emit() {
	if p := j.queue.cp; j.emits && p.Observed() {
		p.Emit(&j.record)
	}
	j.emits = false
}

// emitPart emits the record of a kernel that will not end, with what it has counted until now.
func (j *job) emitPart() {
	j.checked.End()
	if j.sampled != nil {
		j.sampled.Abandon()
	}
	if !j.emits {
		return
	}
	j.record.Waited = j.waited()
	var resident []*cu.Workgroup
	for _, g := range j.groups {
		if g.placed != nil {
			resident = append(resident, g.placed)
		}
	}
	j.dispatch.CountSoFar(resident)
	j.takeCounters()
	j.record.End = max(j.record.Start, j.queue.cp.Now())
	j.emit()
}

// takeCounters moves what the compute units have counted into the record.
func (j *job) takeCounters() {
	j.record.Counters.Add(&j.dispatch.Counters)
	j.dispatch.Counters = sim.Counters{}
}

// complete tells the host that a packet is over.
func (q *queue) complete(index uint64, signal memory.VAddr, span sim.Span) {
	q.entry(index).done = true
	q.retire()
	q.profiler.End(index, span)
	if signal != 0 {
		q.checked.Signal()
		q.completeSignal(signal, span)
	}
}

// completeSignal decrements a signal, and interrupts the host if the signal has a mailbox.
func (q *queue) completeSignal(a memory.VAddr, span sim.Span) {
	s, _, err := q.process.signal(a)
	if err != nil { // the host has freed it, and so no longer cares
		return
	}
	s.Complete(sim.Span{Start: sim.Time(q.client.Ticks(span.Start)), End: sim.Time(q.client.Ticks(span.End))})
	q.interrupt(s)
}

func (q *queue) interrupt(s aql.Signal) {
	mailbox, event := s.Mailbox()
	if mailbox == 0 {
		return
	}
	if word, _, err := q.process.bytes(mailbox, 8, true); err == nil {
		le.PutUint64(word, uint64(event))
	}
	q.onInterrupt(event)
}
