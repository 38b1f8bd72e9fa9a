package cu

// Waves take turns: one that has issued goes to the back.
func init() {
	RegisterScheduler("round-robin", func(a, b Candidate) bool { return a.LastIssue < b.LastIssue })
}
