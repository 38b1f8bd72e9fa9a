package window

// Share calls do for each job, on all threads, and returns when all are done. Call it between windows.
func (s *Stepper[_]) Share(jobs []int, do func(thread, job int)) {
	p := s.workers
	if len(p.threads) == 1 {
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

// plainWork is private work that needs no pipeline.
type plainWork func(thread, job int)

func (do plainWork) submit(_ *pipeline, job int, step Step) { do(step.Thread, job) }
func (plainWork) flush(*pipeline, Step)                     {}
