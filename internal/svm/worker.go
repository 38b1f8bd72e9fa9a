package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The causes, as migrations.csv spells them.
const (
	causeGPUFault  = "gpu-fault"
	causeHostFault = "host-fault"
	causePrefetch  = "prefetch"
	causeEviction  = "eviction"
)

// job brings some pages to an agent. One of eviction has no area: its pages have gone, and only its steps are left.
type job struct {
	cause       string
	area        *area
	pages       vm.PageRange
	by, to      sim.Agent
	mapFor      vm.Agents
	request     sim.Time
	correlation uint64

	// Of a GPU's fault:
	key            faultKey
	page           int
	write, starved bool
	oneHolder      bool // as in amdkfd, a block's pages all leave one GPU before any goes to another
	replays        []func()
	fault          ext.PageFault

	steps   []step
	own     uint64     // blocks that arrived after this are the job's own, which it does not evict
	lost    []*block   // of a prefetch's own area, which it has evicted
	evicted []*Process // whose queues it keeps off the GPUs
}

// step is a run of pages that has changed frames, and has yet to take the time for that.
type step struct {
	record sim.Migration
	copies []frameCopy
}

type frameCopy struct {
	dst, src memory.PAddr
	n        sim.Bytes
}

// worker runs a process's jobs. Each function below does what is due, and names the next.
type worker struct {
	jobs  []*job // the first has begun
	ended uint64
	event *sim.Event
	next  func(*Process)
	began sim.Time // what the next record covers
}

// Ended counts the jobs that have left the queue.
func (p *Process) Ended() uint64 { return p.ended }

func (p *Process) then(at sim.Time, next func(*Process)) {
	if !p.closed {
		p.next = next
		p.event.At(at)
	}
}

func (p *Process) add(j *job) {
	j.request = p.Now()
	p.enqueue(j)
}

func (p *Process) enqueue(j *job) {
	p.jobs = append(p.jobs, j)
	if len(p.jobs) == 1 {
		p.schedule()
	}
}

func (p *Process) schedule() {
	j := p.jobs[0]
	at := j.request
	if j.cause == causeGPUFault {
		at += p.config.Interrupt
	}
	p.then(at, (*Process).start)
}

func (p *Process) start() {
	j := p.jobs[0]
	p.began = p.Now()
	switch {
	case j.isStale():
		p.end()
	case j.cause == causeGPUFault && p.postpone(j):
		p.dequeue()
	default:
		p.then(p.Now()+p.config.Service, (*Process).quiesce)
	}
}

// isStale reports whether an earlier job has done this one's work, or its memory is gone.
func (j *job) isStale() bool {
	switch {
	case j.area == nil:
		return false
	case j.area.freed:
		return true
	case j.cause == causeGPUFault:
		return j.area.region.Present(j.page, j.by)
	case j.cause == causeHostFault:
		return !j.area.mustMove(j.pages, sim.Host)
	}
	return false
}

func (p *Process) quiesce() {
	j := p.jobs[0]
	if p.xnack || j.area != nil && !j.area.mustMove(j.pages, j.to) {
		p.plan()
		return
	}
	p.holdQueues(j, func() { p.then(p.Now(), (*Process).plan) })
}

func (p *Process) plan() {
	j := p.jobs[0]
	if j.area != nil && !j.area.freed {
		if j.cause == causeGPUFault {
			p.decide(j)
		}
		p.move(j)
	}
	p.beginStep()
}

func (p *Process) beginStep() {
	j := p.jobs[0]
	if len(j.steps) == 0 {
		p.then(p.Now()+p.config.Map, (*Process).finish)
		return
	}
	s := &j.steps[0]
	p.then(p.Now()+p.config.Page*sim.Time(s.record.Size/memory.PageSize), (*Process).copyStep)
}

func (p *Process) copyStep() {
	s := &p.jobs[0].steps[0]
	engine := p.gpu(max(s.record.From, s.record.To)).engine // the other end is the host
	for _, c := range s.copies[:len(s.copies)-1] {
		engine.CopyPages(c.dst, c.src, c.n, func(sim.Time) {})
	}
	last := s.copies[len(s.copies)-1]
	engine.CopyPages(last.dst, last.src, last.n, func(at sim.Time) { p.then(at, (*Process).endStep) })
}

// endStep leaves the last step's record to finish, so that the records cover all of the job's time.
func (p *Process) endStep() {
	j := p.jobs[0]
	if len(j.steps) == 1 {
		p.then(p.Now()+p.config.Map, (*Process).finish)
		return
	}
	p.emit(&j.steps[0].record)
	j.steps = j.steps[1:]
	p.beginStep()
}

func (p *Process) finish() {
	j := p.jobs[0]
	a := j.area
	if a != nil && !a.freed {
		p.mapPages(j)
	}
	switch {
	case len(j.steps) > 0:
		j.steps[0].record.Faults = len(j.replays)
		p.emit(&j.steps[0].record)
	case a != nil && !a.freed && j.cause == causeGPUFault:
		record := j.record(a, j.pages, j.fault.Home, j.fault.Home)
		record.Faults = len(j.replays)
		p.emit(&record)
	}
	p.end()
}

// mapPages gives entries to the GPUs that the job is for. Pages that found no room stay where they are, and are mapped there.
func (p *Process) mapPages(j *job) {
	a := j.area
	staysOnHost := j.cause == causePrefetch && len(j.steps) == 0 && (j.to == sim.Host || p.apu) // amdkfd then does nothing
	if !p.xnack || staysOnHost || j.mapFor&^vm.Only(sim.Host) == 0 {
		return
	}
	a.region.SetPresent(j.pages, j.mapFor, true)
	for _, b := range j.lost {
		for run, home := range a.runsIn(b.pages.Within(j.pages)) {
			if home == sim.Host {
				a.unmap(run)
			}
		}
	}
	p.beginPauses(j)
}

func (p *Process) emit(record *sim.Migration) {
	record.Span = sim.Span{Start: p.began, End: p.Now()}
	p.began = p.Now()
	if p.Observed() {
		p.Emit(record)
	}
}

func (j *job) record(a *area, pages vm.PageRange, from, to sim.Agent) sim.Migration {
	return sim.Migration{
		Process: a.process.id, Correlation: j.correlation, Cause: j.cause, By: j.by, Request: j.request,
		Address: uint64(a.region.AddressOf(pages.First)), Size: pages.Size(), From: from, To: to,
	}
}

func (p *Process) end() {
	j := p.jobs[0]
	if j.cause == causeGPUFault {
		delete(j.area.faults, j.key)
	}
	p.releaseQueues(j)
	p.dequeue()
	for _, replay := range j.replays {
		replay()
	}
}

func (p *Process) dequeue() {
	p.jobs[0] = nil
	p.ended++
	if len(p.jobs) == 1 {
		p.jobs = p.jobs[:0]
		return
	}
	p.jobs = p.jobs[1:]
	p.schedule()
}
