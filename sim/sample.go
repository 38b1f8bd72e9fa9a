package sim

// Sample is a Record of one interval, in a run that has machine.Options.Interval. An interval in which nothing happened has none.
type Sample struct {
	Span
	Readings []Reading
}

// Reading is the value of one series in a Sample. docs/timeseries.md lists the names.
type Reading struct {
	Agent Agent
	Name  string
	Value float64
}

func (*Sample) record() {}
