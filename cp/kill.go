package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// A kernel may be killed and run again only if it is idempotent so far, as in Chimera (Park et al., ASPLOS 2015):
// it has overwritten nothing that it read. A real system asks a compiler. We record the bytes, in no simulated time.

// journal is what a kernel has done to memory.
type journal struct {
	log shader.AccessLog
	// current is the run that is under way, and killed those before it.
	current, killed shader.Usage
}

func (j *job) beginJournal() {
	if p := j.queue.cp; p.Sampler != nil {
		p.Warn(sim.WarnNotModelled, "sampled mode times every kernel in full under a policy that may kill it")
	}
	j.journal = &journal{log: shader.AccessLog{Exact: true, ExactReads: true, Private: j.privateRanges()}}
	j.log = &j.journal.log
}

// update takes in what the waves have logged. None of them may be running.
func (n *journal) update() {
	logged := n.log.Take()
	n.current.Add(&logged)
	for _, use := range logged.Regions {
		if use.Written.Size() > 0 {
			use.Region.Stamp() // for sampled mode, which does not see this kernel
		}
	}
}

// readsFrom reports whether the current run has read a byte that some run wrote.
func (n *journal) readsFrom(run *shader.Usage) bool {
	for i := range run.Regions {
		written := &run.Regions[i]
		for k := range n.current.Regions {
			read := &n.current.Regions[k]
			if read.Region == written.Region && read.Inputs.Meets(&written.Bytes) {
				return true
			}
			if read.Region.Aliases(written.Region) && read.Read.Size() > 0 && written.Written.Size() > 0 {
				return true
			}
		}
	}
	return false
}

// mayBeWatched reports whether a write could be seen, and acted on, before its kernel ends.
func mayBeWatched(use shader.RegionUse) bool {
	return use.Written.Size() > 0 && (use.Region.FineGrained || use.Region.Home() == sim.Host)
}

// whyNotRepeatable returns what keeps a kernel whose waves have stopped from being run again, or "".
func (j *job) whyNotRepeatable() string {
	q, n := j.queue, j.journal
	if n == nil {
		return "began while the policy had not set MayKill"
	}
	n.update()
	switch {
	case j.packet.Cooperative:
		return "is cooperative"
	case q.executing > 1 || j.index != q.next-1:
		return "overlaps another packet of its queue"
	case n.readsFrom(&n.current):
		return "has written memory that it also read"
	case n.current.Traits&(shader.Communicates|shader.Polls) != 0 || slices.ContainsFunc(n.current.Regions, mayBeWatched):
		return "polls, or uses memory that others can watch while it runs"
	}
	return ""
}

// dropKernel unmaps a queue whose waves have all stopped, and sets its kernel back to its first workgroup.
// It reports false, and changes nothing, if that could change the kernel's result.
func (q *queue) dropKernel() bool {
	p := q.cp
	j := q.jobs[slices.IndexFunc(q.jobs, func(j *job) bool { return j.stage == running })]
	if why := j.whyNotRepeatable(); why != "" {
		p.Warn(sim.WarnNotModelled, "kernel %s was not killed, since it %s; its waves were saved instead, or drained if there is no CWSR", j.record.Kernel, why)
		return false
	}
	p.Warn(sim.WarnNotModelled, "kernels were killed and run again; a kill takes gpu.cp.unmap_latency, which is an estimate, and finding that it is safe takes no time")
	q.preemption.Reason = ReasonKill
	q.preemption.Waves, _ = q.waves()
	for a := range q.groups(stopped) {
		q.evict(a, vacant)
	}
	q.savedCount = 0
	for e := range q.backlogs {
		q.backlogs[e] = q.backlogs[e][:0]
	}
	j.groups = j.groups[:0]
	j.freeTags = j.freeTags[:0]
	j.ended = 0
	j.record.Restarts++
	j.journal.killed.Add(&j.journal.current)
	j.journal.current = shader.Usage{}
	q.front = j
	q.begin(j)
	q.unmap()
	return true
}

// endJournal follows a kernel's last wave. Only now is it known whether a workgroup that
// a killed run did not reach has read what that run left, such as a flag that was set too early.
func (j *job) endJournal() {
	n := j.journal
	if n == nil {
		return
	}
	n.update()
	if n.readsFrom(&n.killed) {
		j.queue.cp.Warn(sim.WarnProgram, "kernel %s was run again, and read memory that its killed run had written; its result may be wrong", j.record.Kernel)
	}
	j.journal = nil
}
