package cu

// The oldest wave issues first. This is the default, and the order with which the machines were fitted.
func init() {
	registerFixedScheduler("oldest", func(a, b uint64) bool { return a < b })
}
