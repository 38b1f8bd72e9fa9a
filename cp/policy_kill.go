package cp

func init() {
	policies.Add("kill", "a higher priority kills the kernels of lower ones", func() Policy { return &kill{} })
}

// kill gives the GPU to the highest priority, by killing the other kernels and running them again later.
// It is the reset of REEF (Han et al., OSDI 2022). The delay is short, but a kernel ends only in a gap that is as long as itself.
type kill struct{ lingering }

func (p *kill) Schedule(r *Round) {
	r.MayKill = true
	p.schedule(r, Kill)
}
