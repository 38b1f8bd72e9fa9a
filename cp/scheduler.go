package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// Why a queue was preempted, as sim.Preemption records it.
const (
	ReasonDequeue = "dequeue" // Dequeue was called
	ReasonUpdate  = "update"  // its priority or CU mask changed
	ReasonRunlist = "runlist" // another queue was created, changed or destroyed
	ReasonQuantum = "quantum" // its turn ended
	ReasonPolicy  = "policy"  // the policy preferred another, between quanta
	ReasonDrain   = "drain"   // the policy had its workgroups run to their end
	ReasonKill    = "kill"    // the policy killed its kernel, to run it again

	reasonMigration = "migration" // the driver is moving its process's memory
)

// scheduler asks the policy which queues should be mapped, and brings that about.
type scheduler struct {
	cp        *Processor
	policy    Policy
	extension *extension.Instance // that it is
	round     Round
	lastRound sim.Time

	decide, expire, settle *sim.Event
	// A quantum starts once the queues of its turn are running, or a short one would leave no time for work.
	switching bool
	turnStart sim.Time
	contested bool // a queue is left out, and some queue is ready

	restoring []*queue // those with saved workgroups to place
}

func (s *scheduler) init(p *Processor) {
	s.cp = p
	s.setPolicy(p.config.Policy)
	s.decide = p.NewEvent(func() { s.schedule(false) })
	s.expire = p.NewEvent(func() { s.schedule(true) })
	s.settle = p.NewEvent(s.mapQueues)
}

// SetScheduling changes the policy and its limits, from now on.
func (p *Processor) SetScheduling(c Scheduling) error {
	if err := c.Validate(); err != nil {
		return err
	}
	s := &p.scheduler
	if c.Policy != p.config.Policy {
		s.setPolicy(c.Policy)
	}
	p.config.Scheduling, s.turnStart = c, p.Now()
	s.schedule(false)
	return nil
}

// changed follows a call to the driver that created, changed or destroyed a queue.
func (s *scheduler) changed() {
	if s.cp.config.Runlist {
		for _, q := range s.cp.queues {
			if q.resident > 0 {
				q.preempt(ReasonRunlist)
			}
		}
	}
	s.schedule(false)
}

func (s *scheduler) readinessChanged() { s.decide.By(s.cp.Now()) }

// kernelChanged follows the beginning of a kernel, or the end of its last workgroup.
func (s *scheduler) kernelChanged() {
	if s.round.FollowKernels {
		s.decide.By(s.cp.Now())
	}
}

func (s *scheduler) schedule(expired bool) {
	r := &s.round
	s.decide.Cancel()
	s.beginRound(expired)
	if len(r.Queues) > 0 {
		s.askPolicy()
	}
	anyReady := slices.ContainsFunc(r.Queues, func(q Candidate) bool { return q.Ready })
	s.contested = anyReady && slices.ContainsFunc(r.decisions, func(d decision) bool { return !d.admitted })
	if anyReady && r.wake != sim.Forever {
		s.decide.At(r.wake)
	}
	reason := ReasonPolicy
	if expired {
		reason, s.switching = ReasonQuantum, true
	}
	for _, d := range r.decisions {
		q := d.queue
		q.admitted = d.admitted
		q.serving = q.admitted && q.ready
		if q.admitted {
			q.endDrain()
		} else {
			q.preemptBy(d.mechanism, reason)
		}
		q.moveTo(d.placement)
	}
	s.mapQueues()
}

// beginRound describes the queues to the policy.
func (s *scheduler) beginRound(expired bool) {
	p, r := s.cp, &s.round
	*r = Round{
		Now: p.Now(), Expired: expired, CUs: p.gpu.Layout.XCDs * p.gpu.Layout.CUs, Linger: p.config.Linger,
		Queues: r.Queues[:0], decisions: r.decisions[:0], processes: r.processes[:0],
		slots: len(p.slots), maxProcesses: p.config.Processes, wake: sim.Forever,
	}
	for _, q := range p.queues {
		if q.serving {
			q.served += r.Now - s.lastRound
		}
		if q.dequeued || q.process.halted != nil || q.process.evicted {
			q.admitted, q.serving = false, false
			continue
		}
		r.decisions = append(r.decisions, decision{queue: q, placement: q.own.placement})
		r.Queues = append(r.Queues, Candidate{
			ID: q.id, Process: q.process.id, Priority: q.priority, Ready: q.ready, Admitted: q.admitted,
			Served: q.served, ReadySince: q.readySince, Packets: int(q.write - q.read),
		})
		if q.executing > 0 {
			r.Queues[len(r.Queues)-1].Kernel = q.describeKernel()
		}
	}
	s.lastRound = r.Now
}

func (q *queue) describeKernel() Kernel {
	for _, j := range q.jobs {
		if j.stage == starting || j.stage == running {
			var first context
			return Kernel{
				Name: j.record.Kernel, Start: j.record.Start, Waited: j.waited(), Restarts: j.record.Restarts,
				Workgroups: j.total, Ended: j.ended, Running: j.active, State: first.recordAt(&j.launch, len(j.shapes[0].waves)),
			}
		}
	}
	return Kernel{}
}

// mapQueues maps the admitted queues that it can, and times the quantum.
func (s *scheduler) mapQueues() {
	p := s.cp
	s.settle.Cancel()
	p.reportEvictions()
	if p.resetting {
		s.expire.Cancel()
		return
	}
	unmapping := slices.ContainsFunc(p.slots, func(q *queue) bool { return q != nil && q.state == leaving && !q.draining() })
	busy := unmapping
	for _, q := range p.queues {
		if q.admitted && q.state == unmapped && (!unmapping || !p.config.Runlist) && s.hasRoomFor(q) {
			s.switching = s.switching || q.cold
			q.enter(slices.Index(p.slots, nil))
		}
		busy = busy || q.draining() || q.state == entering && !q.Resumed()
	}
	if s.switching && !busy {
		s.switching, s.turnStart = false, p.Now()
	}
	if !s.contested || s.switching {
		s.expire.Cancel()
		return
	}
	// While no queue has work the turns pass unseen, so keep to their rhythm.
	quantum := p.config.Quantum
	s.expire.At(s.turnStart + max(1, (p.Now()-s.turnStart+quantum-1)/quantum)*quantum)
}

// hasRoomFor reports whether a slot and an address space are free; queues on their way out still hold theirs.
func (s *scheduler) hasRoomFor(q *queue) bool {
	p := s.cp
	if !slices.Contains(p.slots, nil) {
		return false
	}
	others := 0
	for _, pr := range p.processes {
		if pr != q.process && slices.ContainsFunc(pr.queues, func(q *queue) bool { return q.state != unmapped }) {
			others++
		}
	}
	return others < p.config.Processes
}
