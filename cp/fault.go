package cp

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Causes of a Fault that lie in the packet.
var (
	ErrBadPacket = errors.New("malformed packet")
	ErrNoRoom    = errors.New("out of resources")
)

// ErrReset is wrapped by every Reset.
var ErrReset = errors.New("the GPU was reset")

// Fault is what stopped a process's queues.
type Fault struct {
	// Err is the cause: a *vm.PageFault, a trap or illegal instruction, ErrBadPacket or ErrNoRoom.
	Err    error
	At     sim.Time
	Agent  sim.Agent
	Queue  int
	Packet uint64 // its index
	Kernel string // empty for a barrier packet

	// InWave says that a wave faulted, and that the rest is set.
	InWave    bool
	Workgroup [3]uint32
	Wave      int
	Unit      string
	PC        memory.VAddr
	Where     string // the PC with its symbol and instruction
}

func (f *Fault) Error() string {
	what := fmt.Sprintf("packet %d", f.Packet)
	if f.Kernel != "" {
		what = "kernel " + f.Kernel
	}
	if f.InWave {
		id := f.Workgroup
		what += fmt.Sprintf(", workgroup (%d, %d, %d), wave %d, %s, on %s", id[0], id[1], id[2], f.Wave, f.Where, f.Unit)
	}
	return fmt.Sprintf("%v; in %s (GPU %d, queue %d, at %s)", f.Err, what, f.Agent.GPU(), f.Queue, f.At.Rounded())
}

func (f *Fault) Unwrap() error { return f.Err }

func (j *job) fault(err error) *Fault { return j.queue.fault(j.index, err) }

func (q *queue) fault(packet uint64, err error) *Fault {
	return &Fault{Err: err, At: q.cp.Now(), Agent: q.cp.agent, Queue: q.id, Packet: packet, Kernel: q.profiler.Name(packet)}
}

// Reset is a GPU reset, which ends the unfinished work of every process.
type Reset struct {
	At      sim.Time // when it began
	Agent   sim.Agent
	Queue   int // that would not preempt
	Timeout sim.Time
	// Diagnosis is what that queue's waves were doing.
	Diagnosis string
}

func (r *Reset) Error() string {
	return fmt.Sprintf("GPU %d was reset at %s, because queue %d did not preempt within %v:\n%s",
		r.Agent.GPU(), r.At.Rounded(), r.Queue, r.Timeout, r.Diagnosis)
}

func (r *Reset) Unwrap() error { return ErrReset }

func (pr *process) Stopped() bool { return pr.err != nil }

func (pr *process) Halt(cause error) {
	pr.halt(cause)
	pr.report.After(0)
}

// halt ends all of the process's work. The first cause is the one reported.
func (pr *process) halt(cause error) {
	if pr.halted != nil {
		return
	}
	pr.halted = cause
	cut := sim.CutKilled
	if errors.Is(cause, ErrReset) {
		cut = sim.CutReset
	}
	for _, q := range pr.queues {
		q.kill(cut, 0)
	}
	pr.cp.scheduler.readinessChanged()
}

// kill abandons the queue's jobs, and tells their waves to stop after a delay.
func (q *queue) kill(cut sim.Cut, delay sim.Time) {
	p := q.cp
	if !q.killing {
		q.killing = true
		p.killing = append(p.killing, q)
	}
	q.stopWatching()
	q.watchdog.Cancel()
	q.closePreemption()
	q.eachSampled((*sampling.Launch).Killed)
	for _, j := range q.jobs {
		if j.stage != signalling {
			j.record.Cut = cmp.Or(j.record.Cut, cut)
		} else if q.destroyed {
			j.emit() // it had ended in time
		}
		if j.stage != signalling || q.destroyed {
			j.stage = abandoned
			j.event.Cancel()
		}
	}
	if q.state != unmapped {
		q.leave()
	}
	q.front = nil
	q.job = nil
	q.commands = nil
	q.executing = 0
	q.savedCount = 0
	q.ready = false
	for e := range q.backlogs {
		q.backlogs[e] = q.backlogs[e][:0]
	}
	q.stop.At(max(p.Now()+delay, q.lastStart+p.waveTime))
}

// discard frees what a killed queue holds, once its waves have stopped.
func (q *queue) discard() {
	for a := range q.groups(stopped) {
		q.evict(a, vacant)
	}
	for _, j := range q.jobs {
		if j.stage == abandoned {
			j.emitPart()
		}
		j.groups = j.groups[:0]
		j.endJournal()
		j.returnScratch()
		j.returnGWS()
	}
	q.checked.Signal()
	q.killing = false
	q.cp.killing = without(q.cp.killing, q)
	if q.state != unmapped {
		q.unmap()
	}
	if q.destroyed {
		q.checked.Close()
		q.freeScratch()
		if q.area != nil {
			q.process.space.Free(q.area)
		}
	}
	if q.process.halted != nil {
		q.process.report.After(0)
	}
}

func (pr *process) reportHalt() {
	if pr.halted == nil || pr.err != nil || pr.cp.resetting || pr.resident > 0 {
		return
	}
	for _, q := range pr.queues {
		if q.killing {
			return
		}
	}
	pr.err = pr.halted
	pr.onFault(pr.err)
}

func (pr *process) Recover() {
	if pr.err == nil {
		return
	}
	now := pr.cp.Now()
	for _, q := range pr.queues {
		for len(q.jobs) > 0 {
			if j := q.jobs[0]; j.stage == signalling { // it had ended in time
				j.event.Cancel()
				j.fire()
			} else {
				q.jobs = without(q.jobs, j)
			}
		}
		q.next, q.fetched = q.write, q.write
		for q.read < q.next {
			var packet aql.Packet
			packet.Decode(q.slotBytes(q.read))
			q.complete(q.read, packet.Completion, sim.Span{Start: now, End: now})
		}
	}
	pr.halted, pr.err = nil, nil
	pr.cp.scheduler.schedule(false)
}

func (q *queue) Destroy() {
	if q.destroyed {
		return
	}
	p := q.cp
	if q.resident > 0 && len(p.processes) > 1 {
		p.Warn(sim.WarnNotModelled, "running waves were killed beside another process; a kill takes gpu.cp.unmap_latency, which is an estimate")
	}
	q.destroyed = true
	q.step.Cancel()
	q.kill(sim.CutKilled, p.config.UnmapLatency)
	p.queues, q.process.queues = without(p.queues, q), without(q.process.queues, q)
	if q.resident == 0 {
		q.stop.Cancel()
		q.discard()
	}
	p.scheduler.changed()
}

// reset is the driver's answer to a queue that will not preempt.
func (p *Processor) reset(guilty *queue) {
	r := &Reset{At: p.Now(), Agent: p.agent, Queue: guilty.id, Timeout: p.config.PreemptTimeout, Diagnosis: guilty.diagnose()}
	p.Warn(sim.WarnNotModelled, "a whole GPU was reset, for the estimated gpu.cp.reset_latency; a newer driver may reset only the queue")
	p.resetting = true
	for _, q := range p.queues {
		if q.executing > 0 || q == guilty {
			q.process.halt(r)
		}
	}
	for _, q := range p.queues {
		q.preempt(ReasonRunlist)
	}
	p.resetDone.After(p.config.ResetLatency)
}

func (p *Processor) finishReset() {
	p.resetting = false
	for _, pr := range p.processes {
		pr.reportHalt()
	}
	p.scheduler.schedule(false)
}
