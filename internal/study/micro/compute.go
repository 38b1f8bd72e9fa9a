package micro

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// period returns the time from one launch's end to the next one's, over n launches that follow a few more.
func (r *rig) period(graph bool, n int, launch func(*hip.Stream)) sim.Time {
	s := r.stream(hip.StreamOptions{})
	if graph {
		r.do(func() error { return r.rt.BeginCapture(s) })
	}
	for range 1 + n/2 + n {
		launch(s)
	}
	if graph {
		g := get(r, func() (*hip.Graph, error) { return r.rt.EndCapture(s) })
		x := get(r, func() (*hip.GraphExec, error) { return g.Instantiate() })
		r.do(func() error { return r.rt.GraphLaunch(x, s) })
	}
	return (r.last(0).End - r.last(n).End) / sim.Time(n)
}

var launch = &Benchmark{
	Name: "launch", Description: "cost of launching a kernel that does next to nothing",
	Params: []Param{
		choice("method", "back-to-back graph round-trip between-events to-start enqueue events-round-trip",
			"the period in a stream or a graph; launch and wait; between two events; from the call to the kernel's start; the call alone; "+
				"launch between two events and wait"),
		choice("kernel", "empty count", "count makes one atomic addition"),
		number("groups", 1, 1, 1<<24, "workgroups; above 16,384, the time of the further ones is scaled up"),
		number("block", 1, 1, 1024, "work-items in each"),
	},
	Units: times, module: "compute",
	run: func(r *rig) Result {
		const mostSimulated = 16384
		groups := r.int("groups")
		if groups <= mostSimulated {
			return Result{Time: timeLaunch(r, groups)}
		}
		timeLaunch(r, mostSimulated/2)
		half := r.last(0).Duration()
		total := timeLaunch(r, mostSimulated)
		secondHalf := r.last(0).Duration() - half
		return Result{Time: total + scaled(secondHalf, groups-mostSimulated, mostSimulated/2)}
	},
}

func timeLaunch(r *rig, groups int) sim.Time {
	var args []any
	if r.values["kernel"] == "count" {
		args = append(args, r.alloc(4))
	}
	on := func(s *hip.Stream) {
		c := grid(groups, r.int("block"))
		c.Stream = s
		r.launch(r.values["kernel"], c, args...)
	}
	once := func() { on(nil) }
	r.onHost(once)
	start := r.rt.Now()
	switch method := r.values["method"]; method {
	case "round-trip":
		return r.onHost(once)
	case "between-events":
		return r.betweenEvents(once)
	case "events-round-trip":
		return r.onHost(func() { r.recordAround(once) })
	case "to-start":
		once()
		return r.last(0).Start - start
	case "enqueue":
		once()
		return r.rt.Now() - start
	default:
		return r.period(method == "graph", 32, on)
	}
}

const (
	matrixWidth = 1024
	// mostRivals bounds a run in which narrow workgroups starve wide ones.
	mostRivals = 32
)

var maskedProduct = &Benchmark{
	Name: "masked-product", Description: "host time of a plain 1024 x 1024 matrix product under a CU mask, alone or beside another process",
	Params: []Param{
		number("cus", 0, 0, 4096, "bits set in the mask; 0 sets all"),
		number("stripe", 1, 1, 4096, "every so many bits are set first, then those after them, and so on"),
		choice("tile", "32 16", "side of a workgroup"),
		choice("rival_tile", "0 32 16", "side of the workgroups of a second process that repeats the same, up to 32 times; 0 for none"),
		number("rival_cus", 0, 0, 4096, "bits set in its mask, from the other end of the same order; 0 sets all"),
		number("terms", 32, 1, matrixWidth, "of each sum's 1024 that are simulated, a power of two; the kernel's time is scaled up"),
	},
	Units: times, module: "compute", run: multiply,
}

// multiplier returns a stream with a mask, and a function that launches a product on it.
func (r *rig) multiplier(tile, terms int, bits []int) (*hip.Stream, func()) {
	var o hip.StreamOptions
	if len(bits) > 0 {
		o.CUMask = cp.MaskOf(bits...)
	}
	const size = 4 * matrixWidth * matrixWidth
	a := r.alloc(size)
	b := r.alloc(size)
	c := r.alloc(size)
	config := hip.LaunchConfig{Grid: hip.Dim3{X: matrixWidth / tile, Y: matrixWidth / tile}, Block: hip.Dim3{X: tile, Y: tile}, Stream: r.stream(o)}
	return config.Stream, func() { r.launch("product", config, a, b, c, matrixWidth, terms) }
}

func multiply(r *rig) Result {
	total := r.gpu.TotalCUs()
	stripe := r.int("stripe")
	terms := r.int("terms")
	if max(r.int("cus"), r.int("rival_cus")) > total {
		r.err = fmt.Errorf("the machine has only %d CUs", total)
	} else if matrixWidth%terms != 0 {
		r.err = errors.New("terms must be a power of two")
	}
	if r.err != nil {
		return Result{}
	}
	var order []int
	for first := range stripe {
		for bit := first; bit < total; bit += stripe {
			order = append(order, bit)
		}
	}
	s, product := r.multiplier(r.int("tile"), terms, order[:r.int("cus")])
	if r.int("rival_tile") == 0 {
		host := r.onHost(product)
		kernel := r.last(0).End - r.last(0).Start
		return Result{Time: host - kernel + scaled(kernel, matrixWidth, terms)}
	}

	process := get(r, r.rt.NewProcess)
	if r.err != nil {
		return Result{}
	}
	rival := newRig(process, "compute", r.values)
	rivalStream, rivalProduct := rival.multiplier(r.int("rival_tile"), terms, order[total-r.int("rival_cus"):])
	idle := func(r *rig, s *hip.Stream) bool {
		return get(r, func() (bool, error) { return r.rt.StreamQuery(s) }) || r.err != nil
	}
	rivalProduct()
	start := r.rt.Now()
	for product(); !idle(r, s); r.do(func() error { return r.rt.Sleep(sim.Microsecond) }) {
		if rival.launches < mostRivals && idle(rival, rivalStream) {
			rivalProduct()
		}
	}
	elapsed := r.rt.Now() - start
	rival.close()
	process.Close()
	r.do(func() error { return rival.err })
	return Result{Time: scaled(elapsed, matrixWidth, terms)}
}
