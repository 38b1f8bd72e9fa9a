package cu

// Greedy, then oldest: a wave keeps issuing until it stalls, even if an older one has become ready.
func init() {
	RegisterScheduler("greedy", func(a, b Candidate) bool { return a.HoldsPort && !b.HoldsPort })
}
