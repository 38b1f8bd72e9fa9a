package micro

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

const float = 4

// vectorTypes returns the names of some scalar types, each followed by those of its vectors.
func vectorTypes(scalars ...string) string {
	var names []string
	for _, s := range scalars {
		names = append(names, s, s+"2", s+"4", s+"8", s+"16")
	}
	return strings.Join(names, " ")
}

// vector returns how the kernels of rates.cl spell the chosen type, and its elements.
func (r *rig) vector() (suffix string, width int) {
	scalar := strings.TrimRight(r.values["type"], "12468")
	digits := cmp.Or(r.values["type"][len(scalar):], "1")
	width, _ = strconv.Atoi(digits)
	return scalar + digits, width
}

var peak = &Benchmark{
	Name: "peak", Description: "rate of dependent multiply-adds on the whole GPU, each counted as two operations",
	Params: []Param{choice("type", vectorTypes("float", "half", "double", "int", "fastint"), "of the operands; fastint multiplies 24 bits")},
	Units:  []Unit{GFLOPs}, module: "rates",
	run: func(r *rig) Result {
		const block, perRound = 256, 2 * 16
		suffix, width := r.vector()
		groups, rounds := 8*r.gpu.TotalCUs(), max(32/width, 8)
		return Result{
			Time: r.sustained("chain_"+suffix, grid(groups, block), r.alloc(block*float), r.alloc(width*double), rounds),
			Work: float64(groups * block * rounds * perRound * width),
		}
	},
}

var globalRead = &Benchmark{
	Name: "global-read", Description: "read bandwidth when a work-item sums 16 elements, a workgroup or a grid apart, whichever is quicker",
	Params: []Param{
		number("working_set", 2<<30, 1<<20, 4<<30, "bytes"),
		choice("type", vectorTypes("float"), "of an element"),
	},
	Units: byteRates[:2], module: "rates",
	run: func(r *rig) Result {
		const block, each, rounds = 256, 16, 3
		suffix, width := r.vector()
		kernel, perGroup := "gather_"+suffix, block*each*width*float
		all, c := r.int("working_set")/perGroup, grid(1, block)
		c.Grid.X = min(max(rounds*r.resident(kernel, c), 4*r.l2Bytes()/perGroup), all)
		out, in := r.alloc(c.Grid.X*block*float), r.alloc(all*perGroup)
		took := func(span, step int) sim.Time { return r.sustained(kernel, c, out, in, span, step) }
		// In this order, what the second finds in the caches lies at its start, which is not timed.
		return Result{Time: min(took(block, all*block), took(block*each, block)), Work: float64(c.Grid.X * perGroup)}
	},
}

var roofline = &Benchmark{
	Name: "roofline", Description: "read bandwidth of a full GPU that runs a chain of multiply-adds for each pair of floats",
	Params: []Param{number("chain", 0, 0, 4096, "multiply-adds; with 2 more operations, each pair takes 2 x chain + 2")},
	Units:  byteRates[:2], module: "rates",
	run: func(r *rig) Result {
		const block, span = 256, 4000 * 256
		c, rows := grid(1, block), 32
		c.Grid.X = r.resident("roofline", c)
		if r.int("chain") > 200 { // the ALUs set the pace, and settle sooner
			rows = 8
		}
		array := c.Grid.X * span * float
		return Result{
			Time: r.sustained("roofline", c, r.alloc(c.Grid.X*float), r.alloc(array), r.alloc(array), span, rows, r.int("chain")),
			Work: float64(c.Grid.X * block * rows * 2 * float),
		}
	},
}

var loneLaunch = &Benchmark{
	Name: "lone-launch", Description: "a profiler's time for a kernel that moves one array of doubles into another, with a wait after each launch",
	Params: []Param{
		number("elements", 1<<20, 1, 1<<28, "one to a work-item, in workgroups of 256"),
		number("launch", 1, 1, 16, "which one is timed; the first finds the caches cold"),
	},
	Units: times, module: "bandwidth",
	run: (*rig).loneLaunch,
}

func (r *rig) loneLaunch() (result Result) {
	const block = 256
	x := r.arrays(operations["scale"], r.int("elements"))
	for range r.int("launch") {
		r.launch("stream_scale", grid(ceilDiv(x.length, block), block), x.a, x.b, x.c, x.d, x.length, x.length)
		result.Time = r.last(0).Duration()
	}
	return result
}

var counter = &Benchmark{
	Name: "counter", Description: "a counter of lone-launch's kernel; sizes are in bytes",
	Params: append([]Param{choice("name", strings.Join(slices.Sorted(maps.Keys(namedCounters)), " "), "of the counter")}, loneLaunch.Params...),
	Units:  []Unit{Count}, module: "bandwidth",
	run: func(r *rig) Result {
		result := r.loneLaunch()
		result.Work = float64(r.counters[namedCounters[r.values["name"]]])
		return result
	},
}

// namedCounters are those that the model counts itself, by their names in lower case.
var namedCounters = func() map[string]sim.Counter {
	byName := map[string]sim.Counter{}
	for c := range sim.NumCounters {
		if name := c.Info().Name; name != "" {
			byName[strings.ToLower(name)] = c
		}
	}
	return byName
}()
