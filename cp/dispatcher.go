package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/sim"
)

// The dispatcher needs no events: it books each launch on the pipe and the shader
// engine that it passes, and acts again when a compute unit reports room.

// engine is a shader engine's workgroup manager.
type engine struct {
	units []*cu.Unit
	next  int      // the unit to try first
	turn  int      // rotates the queues that compete for room
	free  sim.Time // when it can start another wave
}

// ticket is a workgroup that a pipe has sent to an engine.
type ticket struct {
	n  uint64
	at sim.Time
}

// stripe is the share of a grid that goes to one XCD, in order.
type stripe struct {
	redo    []uint64 // workgroups that were left behind when the mask changed, or that an extension sent here
	next    uint64
	turn    int // in its round of engines
	stalled int // the engine whose backlog is over its limit, or -1
}

// dealer is a queue's progress through the grid of the kernel at its front.
type dealer struct {
	job       *job
	dealtBy   *placement // that stripes and backlogs follow
	stripes   []stripe
	backlogs  [][]ticket // by engine
	stripeOf  []int      // by engine
	unplaced  uint64
	lastStart sim.Time
	isDealing bool
}

// begin makes a kernel the one whose workgroups the queue launches.
func (q *queue) begin(j *job) {
	if q.backlogs == nil {
		q.backlogs, q.stripeOf = make([][]ticket, len(q.cp.engines)), make([]int, len(q.cp.engines))
	}
	j.beginChecking()
	q.cp.rewind(q)
	q.job, q.unplaced = j, j.total
	if q.cp.placing != nil {
		q.cp.askPlacement(j)
	}
	q.divide(0, nil)
	j.beginWaiting()
	if j.total == 0 {
		j.finish()
	}
	q.startDealing()
}

// rewind makes an idle GPU start from its first units again, so that a
// small kernel that is launched again finds its code in their caches.
func (p *Processor) rewind(q *queue) {
	if q.executing > 1 || slices.ContainsFunc(p.queues, func(other *queue) bool { return other != q && other.executing > 0 }) {
		return
	}
	for i := range p.engines {
		p.engines[i].next = 0
	}
}

// divide shares the workgroups from next on, and some earlier ones, among the XCDs.
func (q *queue) divide(next uint64, redo []uint64) {
	rounds := q.placement.rounds
	q.stripes = q.stripes[:0]
	for i := range rounds {
		q.stripes = append(q.stripes, stripe{next: next + uint64(i), stalled: -1})
	}
	for i, n := range redo {
		s := &q.stripes[i%len(rounds)]
		s.redo = append(s.redo, n)
	}
	if q.job.destinations != nil {
		q.divideAsPlaced(next, redo)
	}
	if q.dealtBy != q.placement {
		q.dealtBy = q.placement
		for i, round := range rounds {
			for _, e := range round {
				q.stripeOf[e] = i
			}
		}
	}
}

// redivide takes back all that is not placed, after a change of mask.
func (q *queue) redivide() {
	var next uint64
	var redo []uint64
	step := uint64(len(q.stripes))
	for _, s := range q.stripes {
		next = min(max(next, s.next), q.job.total)
	}
	for _, s := range q.stripes {
		redo = append(redo, s.redo...)
		for n := s.next; n < next; n += step {
			redo = append(redo, n)
		}
	}
	for e, backlog := range q.backlogs {
		for _, t := range backlog {
			redo = append(redo, t.n)
		}
		q.backlogs[e] = backlog[:0]
	}
	slices.Sort(redo)
	q.divide(next, redo)
}

// dealt reports whether the kernel at the front has launched its last workgroup.
func (q *queue) dealt() bool { return q.job != nil && q.unplaced == 0 }

// startDealing enters a mapped queue in the contest for its pipe and for room. Saved waves go first.
func (q *queue) startDealing() {
	p := q.cp
	if q.state != mapped || q.job == nil || q.isDealing {
		return
	}
	if q.dealtBy != q.placement {
		q.redivide()
	}
	q.isDealing, p.dealing = true, append(p.dealing, q)
	q.pipe().join(q)
}

func (q *queue) stopDealing() {
	if p := q.cp; q.isDealing {
		q.isDealing, p.dealing = false, without(p.dealing, q)
		q.pipe().leave(q)
		p.dealAll() // it may have outranked them
	}
}

// moveTo changes where the queue's workgroups go from now on.
func (q *queue) moveTo(pl *placement) {
	if pl == q.placement {
		return
	}
	q.stopDealing()
	q.placement = pl
	q.placeSaved()
	q.startDealing()
}

func (p *Processor) dealAll() {
	for _, q := range p.scheduler.restoring {
		q.placeSaved()
	}
	for _, q := range p.dealing {
		q.deal()
	}
}

// deal places all that can be placed, wherever there is room.
func (q *queue) deal() {
	if !q.isDealing {
		return
	}
	for e, backlog := range q.backlogs {
		if len(backlog) > 0 {
			q.drain(e, nil)
		}
	}
	for i := range q.stripes {
		q.send(i)
	}
}

// send deals a stripe's workgroups to its engines in turn, until one is too full to take another.
func (q *queue) send(i int) {
	p := q.cp
	s := &q.stripes[i]
	pipe := q.pipe()
	if pipe.owner != q {
		return
	}
	round := q.dealtBy.rounds[i]
	free := &pipe.free[round[0]/p.gpu.Layout.Engines]
	for s.stalled < 0 || len(q.backlogs[s.stalled]) <= p.config.EngineBacklog {
		var n uint64
		switch {
		case len(s.redo) > 0:
			n, s.redo = s.redo[0], s.redo[1:]
		case s.next < q.job.total:
			n = s.next
			s.next += uint64(len(q.stripes))
		default:
			return
		}
		e := round[s.turn]
		s.turn++
		if s.turn == len(round) {
			s.turn = 0
		}
		if u := q.chosenUnit(n); u != nil {
			e = p.engineOf(u)
		}
		at := max(*free, p.Now())
		if !q.job.dispatch.Functional {
			*free = at + p.workgroupTime
		}
		if len(q.backlogs[e]) > 0 || !q.launch(e, nil, ticket{n, at}) {
			q.backlogs[e], s.stalled = append(q.backlogs[e], ticket{n, at}), e
		}
	}
}

// drain launches the workgroups that wait in an engine, on one unit or on any. It reports whether any went.
func (q *queue) drain(e int, only *cu.Unit) bool {
	backlog, n := q.backlogs[e], 0
	for n < len(backlog) && q.launch(e, only, backlog[n]) {
		n++
	}
	if n > 0 {
		q.backlogs[e] = backlog[:copy(backlog, backlog[n:])]
	}
	return n > 0
}

// launch starts a workgroup in an engine, if there is room.
func (q *queue) launch(e int, only *cu.Unit, t ticket) bool {
	p := q.cp
	j := q.job
	engine := &q.cp.engines[e]
	if !j.hasTag() {
		return false
	}
	id, shape := j.locate(t.n)
	waves := len(shape.waves)
	if u := q.chosenUnit(t.n); u != nil {
		only = u
	}
	var placed *cu.Workgroup
	if only != nil {
		placed = q.reserve(j, e, only, waves)
	} else {
		placed = q.reserveAny(j, e, waves)
	}
	if placed == nil {
		return false
	}
	placed.ID, placed.Tag = id, j.takeTag()
	j.groups[placed.Tag] = workgroup{state: started, placed: placed, shape: shape, id: id}
	j.record.Counters[sim.Waves] += uint64(waves)
	at := p.Now()
	if !j.dispatch.Functional {
		at = max(at, t.at, engine.free)
		engine.free = at + sim.Time(waves)*p.waveTime
		at += p.launchTime
	}
	q.lastStart = max(q.lastStart, at)
	q.arrived()
	j.oneRuns()
	placed.Start(at)
	q.unplaced--
	if q.unplaced == 0 {
		q.step.By(q.lastStart)
	}
	return true
}

// reserveAny tries an engine's units in turn.
func (q *queue) reserveAny(j *job, e, waves int) *cu.Workgroup {
	engine := &q.cp.engines[e]
	for range engine.units {
		u := engine.units[engine.next]
		engine.next++
		if engine.next == len(engine.units) {
			engine.next = 0
		}
		if placed := q.reserve(j, e, u, waves); placed != nil {
			return placed
		}
	}
	return nil
}

// reserve takes room on a unit, unless a queue of a higher level is waiting for it.
func (q *queue) reserve(j *job, e int, u *cu.Unit, waves int) *cu.Workgroup {
	if !q.placement.allowed[e][u.Index] {
		return nil
	}
	for _, rival := range q.cp.dealing {
		if rival != q && levelOf(rival.priority) > levelOf(q.priority) && len(rival.backlogs[e]) > 0 &&
			rival.placement.allowed[e][u.Index] && rival.job.hasTag() {
			return nil
		}
	}
	return u.Reserve(&j.dispatch, waves)
}

// offer lets the queues that wait in a unit's engine take the room that came free on it.
func (p *Processor) offer(u *cu.Unit) {
	e := p.engineOf(u)
	for _, q := range p.scheduler.restoring {
		q.placeSavedOn(u)
	}
	engine, n := &p.engines[e], len(p.dealing)
	for i, first := 0, engine.turn; i < n; i++ {
		at := 0
		if n > 1 {
			at = (first + i) % n
		}
		q := p.dealing[at]
		if len(q.backlogs[e]) == 0 || !q.drain(e, u) {
			continue
		}
		engine.turn = at + 1
		q.send(q.stripeOf[e])
		if n > 1 && len(q.backlogs[e]) == 0 {
			for _, rival := range p.dealing { // those that it outranked may now have any unit
				if levelOf(rival.priority) < levelOf(q.priority) && rival.drain(e, nil) {
					rival.send(rival.stripeOf[e])
				}
			}
		}
	}
}

// pipe launches the workgroups of one queue at a time: the one of the highest priority, and equals in turns.
type pipe struct {
	cp     *Processor
	owner  *queue
	queues []*queue   // that want it, the longest waiting first
	free   []sim.Time // by XCD: when it can send another workgroup
	turn   *sim.Event
}

func (pi *pipe) init(p *Processor) {
	pi.cp, pi.free = p, make([]sim.Time, p.gpu.Layout.XCDs)
	pi.turn = p.NewEvent(func() {
		pi.queues = append(without(pi.queues, pi.owner), pi.owner)
		pi.choose()
	})
}

func (q *queue) pipe() *pipe { return &q.cp.pipes[q.slot%len(q.cp.pipes)] }

func (pi *pipe) join(q *queue) {
	pi.queues = append(pi.queues, q)
	pi.choose()
	if pi.owner != q {
		q.deal() // what it sent to the engines before a preemption
	}
}

func (pi *pipe) leave(q *queue) {
	pi.queues = without(pi.queues, q)
	pi.choose()
}

func (pi *pipe) choose() {
	var best *queue
	contested := false
	for _, q := range pi.queues {
		if best == nil || q.priority > best.priority {
			best, contested = q, false
		} else if q.priority == best.priority {
			contested = true
		}
	}
	changed := best != pi.owner
	pi.owner = best
	if changed || !contested {
		pi.turn.Cancel()
	}
	if contested && !pi.turn.Pending() {
		pi.turn.After(pi.cp.config.PipeQuantum)
	}
	if changed && best != nil {
		best.deal()
	}
}
