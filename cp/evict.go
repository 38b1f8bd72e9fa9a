package cp

import "slices"

// A GPU that cannot retry a page fault must not run a process while the driver moves its memory.

func (pr *process) Evict(left func()) {
	pr.evicted, pr.onEvicted = true, left
	for _, q := range pr.queues {
		q.preempt(reasonMigration)
	}
	pr.cp.scheduler.changed()
}

func (pr *process) Restore() {
	pr.evicted = false
	pr.cp.scheduler.changed()
}

func (p *Processor) reportEvictions() {
	for _, pr := range p.processes {
		if left := pr.onEvicted; left != nil && !slices.ContainsFunc(pr.queues, func(q *queue) bool { return q.state != unmapped }) {
			pr.onEvicted = nil
			left()
		}
	}
}
