package window

import "time"

// sharedLoad is the instructions in a set of jobs below which waking other threads costs more than it saves.
const sharedLoad = 4096

// Share calls do for each job, on all threads if that is quicker, and returns when all are done. Call it between windows.
// lastLoad is how many instructions the previous call's jobs ran.
func (s *Stepper[_]) Share(jobs []int, lastLoad uint64, do func(thread, job int)) {
	p := s.workers
	if !p.eager && !p.worthSharingJobs(lastLoad) {
		for _, job := range jobs {
			do(0, job)
		}
		return
	}
	usual := p.private
	p.private = plainWork(do)
	p.share(jobs, Step{})
	p.private = usual
}

func (p *workers) worthSharingJobs(lastLoad uint64) bool {
	if len(p.threads) == 1 || lastLoad < sharedLoad {
		p.jobGovernor.skip()
		return false
	}
	return p.jobGovernor.parallel(time.Now(), lastLoad)
}

// plainWork is private work that needs no pipeline.
type plainWork func(thread, job int)

func (do plainWork) submit(_ *pipeline, job int, step Step) { do(step.Thread, job) }
func (plainWork) flush(*pipeline, Step)                     {}
