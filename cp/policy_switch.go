package cp

func init() {
	policies.Add("context-switch", "a higher priority saves the waves of lower ones", func() Policy { return &contextSwitch{} })
}

// contextSwitch gives the GPU to the highest priority, by saving the other waves and restoring them later.
// It is the context switch of Tanasic et al. (ISCA 2014). No work is lost, but all their state crosses the host link twice.
type contextSwitch struct{ lingering }

func (p *contextSwitch) Schedule(r *Round) {
	p.schedule(r, Save)
}
