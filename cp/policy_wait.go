package cp

func init() {
	policies.Add("wait", "a higher priority waits for the running workgroups of lower ones", func() Policy { return &wait{} })
}

// wait gives the GPU to the highest priority, which waits for the workgroups that run to end.
// It is the draining of Tanasic et al. (ISCA 2014). No work is lost, but a long workgroup is a long delay.
type wait struct{ lingering }

func (p *wait) Schedule(r *Round) {
	p.schedule(r, Drain)
}
