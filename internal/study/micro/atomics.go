package micro

var updateRates = append([]Unit{Updates}, times...)

var randomAtomics = &Benchmark{
	Name: "random-atomics", Description: "rate at which work-items add 1 to random elements of a table of 64-bit integers, and wait for each",
	Params: []Param{
		number("elements", 1024, 1, 1<<32, "of the table"),
		number("groups", 1, 1, 1<<16, "workgroups"),
		number("block", 64, 1, 256, "work-items in each"),
	},
	Units: updateRates, module: "atomics",
	run: func(r *rig) Result {
		const elementBytes, warmedLine, warmers, fewPasses = 8, 64, 64, 12
		elements, c := r.int("elements"), grid(r.int("groups"), r.int("block"))
		size := roundUp(elements*elementBytes, warmedLine*warmers)
		table := r.alloc(size)
		if size <= r.flushing() { // a long run would have it in the caches
			r.launch("warm", grid(size/warmedLine/warmers, warmers), table)
		}
		// Few waves need more passes, for their random numbers to average out.
		passes := fewPasses + 256/c.Grid.X
		return Result{
			Time: r.extraPasses(passes, func(n int) { r.launch("scatter", c, table, uint64(elements), n, uint32(r.launches<<24)) }),
			Work: float64(passes * c.Grid.X * c.Block.X),
		}
	},
}

var oneCounter = &Benchmark{
	Name: "one-counter", Description: "time between two events of a kernel whose work-items all add 1 to one counter, in a loop",
	Params: []Param{
		number("passes", 4, 1, 1<<24, "of the loop"),
		number("groups", 2048, 1, 1<<16, "workgroups"),
		number("block", 256, 1, 256, "work-items in each"),
	},
	Units: times, module: "atomics",
	run: func(r *rig) Result {
		const mostSimulated = 8
		counter, c := r.alloc(4), grid(r.int("groups"), r.int("block"))
		return Result{Time: r.loopBetweenEvents(r.int("passes"), mostSimulated, func(passes int) { r.launch("tally", c, counter, passes) })}
	},
}
