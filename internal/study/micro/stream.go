package micro

import (
	"fmt"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	double = 8
	// wrappedItems is the grid of a stream that wraps around its working set.
	wrappedItems = 1 << 30
)

var blockParam = number("block", 1024, 1, 1024, "work-items in a workgroup")

// operation says which arrays a stream kernel touches: it writes a, and reads b, c and d in that order.
type operation struct{ reads, writes int }

var operations = map[string]operation{"read": {1, 0}, "write": {0, 1}, "scale": {1, 1}, "add": {2, 1}, "triad": {3, 1}}

// arrays is the four arrays of doubles that stream kernels take. Those that an operation leaves alone are tiny.
type arrays struct {
	*rig
	operation
	a, b, c, d hip.Ptr
	length     int
}

func (r *rig) arrays(op operation, length int) arrays {
	alloc := func(used bool) hip.Ptr {
		if used {
			return r.alloc(length * double)
		}
		return r.alloc(double)
	}
	return arrays{r, op, alloc(op.writes > 0), alloc(op.reads > 0), alloc(op.reads > 1), alloc(op.reads > 2), length}
}

// stride is the bytes that one work-item moves.
func (o operation) stride() int { return double * (o.reads + o.writes) }

// warm leaves the TLBs and caches as laps over the arrays would, ending at their end. Each 1024 elements
// go to so many XCDs in turn: with 1, to the one that a workgroup of that size would run on.
func (x arrays) warm(copies int) {
	const piece = 1024
	page := int(x.gpu.Memory.TLB.Page) / double // first the TLBs, which reach further
	x.launch("touch", grid(ceilDiv(x.length, 64*page)*x.gpu.XCDs, 64), x.a, x.b, x.c, x.d, x.reads, x.writes, 0, page, x.length, x.gpu.XCDs)
	laps := 1
	if x.length*x.stride() <= x.l2Bytes() { // which XCD has which part may take laps to settle
		laps = (x.gpu.XCDs + 1) / 2
	}
	n := roundUp(min(laps*x.length, max(x.flushing(), 2*x.l2Bytes())/x.stride()), piece*x.gpu.XCDs)
	step := int(x.gpu.Memory.L2.Line) / double
	if x.writes > 0 {
		step = int(hierarchy.SectorSize) / double // caches write back only the sectors that were written
	}
	x.launch("touch", grid(n/piece*copies, piece/step), x.a, x.b, x.c, x.d, x.reads, x.writes, roundUp(n, x.length)-n, step, x.length, copies)
}

// perItem returns the sustained time of so many work-items of a stream kernel. It runs enough workgroups to
// fill the GPU many times over and, unless they are narrow, to fill L2 before the timing starts.
func (x arrays) perItem(kernel string, c hip.LaunchConfig, items int) sim.Time {
	const rounds, mostWaves = 10, 100_000
	block, resident := c.Block.X, x.resident(kernel, c)
	filling := min(2*x.l2Bytes()/x.stride()/block, mostWaves/ceilDiv(block, 64))
	c.Grid.X = min(roundUp(max(rounds*resident, filling), rounds/2*resident), ceilDiv(items, block))
	x.warm(1)
	return scaled(x.sustained(kernel, c, x.a, x.b, x.c, x.d, items, x.length), items, c.Grid.X*block)
}

var stream = &Benchmark{
	Name: "stream", Description: "bandwidth of a kernel that handles one double of each array in a work-item",
	Params: []Param{
		number("working_set", 2<<30, 1024, 16<<30, "bytes in all the arrays together"),
		choice("operation", "read write scale add triad", "a = b * k is scale, a = b + c is add, a = b * d + c is triad"),
		blockParam,
		number("groups_per_cu", 0, 0, 64, "most workgroups on a multiprocessor, enforced with dynamic LDS; 0 sets no limit"),
		choice("grid", "once wrapped", "wrapped has 2^30 work-items, which index modulo the length"),
	},
	Units: byteRates, module: "bandwidth",
	run: func(r *rig) Result {
		op := operations[r.values["operation"]]
		x := r.arrays(op, r.int("working_set")/op.stride())
		kernel, items := "stream_"+r.values["operation"], x.length
		if r.values["grid"] == "wrapped" {
			kernel, items = kernel+"_wrapped", wrappedItems
		}
		c := grid(1, r.int("block"))
		if most := r.int("groups_per_cu") * r.multiprocessors(); most > 0 {
			for c.Shared = sim.KiB; r.resident(kernel, c) > most && r.err == nil; c.Shared += 256 {
				if c.Shared >= 64*sim.KiB {
					break // all that a workgroup may have
				}
			}
		}
		return Result{Time: x.perItem(kernel, c, items), Work: float64(items * op.stride())}
	},
}

var dotProduct = &Benchmark{
	Name: "dot-product", Description: "bandwidth of a dot product of doubles, with four workgroups to a CU striding over it",
	Params: []Param{number("working_set", 2<<30, 1024, 16<<30, "bytes in both arrays together"), blockParam},
	Units:  byteRates, module: "bandwidth",
	run: func(r *rig) Result {
		const steps = 80 // enough to dwarf the instructions before the loop
		x := r.arrays(operation{reads: 2}, r.int("working_set")/2/double)
		c := grid(4*r.gpu.TotalCUs(), r.int("block"))
		n := min(x.length, steps*c.Grid.X*c.Block.X)
		x.warm(1)
		return Result{Time: scaled(r.sustained("dot_product", c, x.a, x.b, x.c, n), x.length, n), Work: float64(x.length * x.stride())}
	},
}

var smallKernels = &Benchmark{
	Name: "small-kernels", Description: "time of one of many dependent launches that scale one array of doubles into another",
	Params: []Param{
		number("working_set", 1<<20, 2*double, 16<<30, "bytes in both arrays together"),
		blockParam,
		choice("submit", "stream graph", "launch each kernel, or replay them as a graph"),
	},
	Units: append(times[:4:4], GBps), module: "bandwidth",
	run: func(r *rig) Result {
		const mostWaves = 40_000
		x := r.arrays(operations["scale"], r.int("working_set")/2/double)
		block := r.int("block")
		period := func(n int) sim.Time {
			groups := n/block + 1
			return r.period(r.values["submit"] == "graph", 2*min(max(mostWaves/4/(groups*ceilDiv(block, 64)), 1), 8), func(s *hip.Stream) {
				c := grid(groups, block)
				c.Stream = s
				r.launch("stream_scale", c, x.a, x.b, x.c, x.d, n, n)
				x.a, x.b = x.b, x.a
			})
		}
		result := Result{Work: float64(x.length * x.stride())}
		if x.length/block*ceilDiv(block, 64) <= mostWaves {
			x.warm(1)
			result.Time = period(x.length)
		} else { // the cost of the smallest launch, and the rest at the sustained rate
			result.Time = period(1) + x.perItem("stream_scale", grid(1, block), x.length)
		}
		return result
	},
}

var sharedRead = &Benchmark{
	Name: "shared-read", Description: "cache bandwidth when one workgroup on each multiprocessor reads the same buffer over and over",
	Params: []Param{number("working_set", 16<<10, 32, 1<<30, "bytes")},
	Units:  byteRates[:2], module: "bandwidth",
	run: func(r *rig) Result {
		const float4 = 16
		half, block := r.int("working_set")/2/float4, 512
		for half%block != 0 && (block > 256 || block > half) {
			block /= 2
		}
		x := r.arrays(operation{reads: 2}, half*float4/double)
		// A workgroup reads several times what the caches near it hold. The rest of the buffer is in L2 already.
		near := int(r.gpu.CU.L1.Size + r.gpu.Memory.GL1.Size)
		bytes := max(1<<20, 6*near)
		if r.int("working_set") <= near {
			bytes *= 2 // hits are quick, so it takes more of them to outlast the first misses
		}
		steps, groups := roundUp(ceilDiv(bytes, 2*block*float4), 4), r.multiprocessors()
		x.warm(r.gpu.XCDs)
		return Result{
			Time: r.sustained("shared_read", grid(groups, block), x.a, x.b, x.c, half/block*block, steps),
			Work: float64(groups * steps * 2 * block * float4),
		}
	},
}

var chunkedRead = &Benchmark{
	Name: "chunked-read", Description: "bandwidth when workgroups of 1024 take turns over the chunks of a buffer, so that L1 rarely hits",
	Params: []Param{
		number("working_set", 4<<20, 384<<10, 16<<30, "bytes, rounded down to whole chunks"),
		choice("element", "double float4", "double has chunks of 512 KiB, and float4 of 384 KiB"),
	},
	Units: byteRates[:2], module: "bandwidth",
	run: func(r *rig) Result {
		const rounds = 3
		element := r.values["element"]
		chunk := map[string]int{"double": 512 << 10, "float4": 384 << 10}[element]
		chunks := r.int("working_set") / chunk
		if chunks == 0 {
			r.err = fmt.Errorf("working_set must hold a chunk of %v", sim.Bytes(chunk))
			return Result{}
		}
		x := r.arrays(operation{reads: 1}, chunks*chunk/double)
		c := grid(1, 1024)
		c.Grid.X = rounds * r.resident("chunked_"+element, c)
		x.warm(1)
		return Result{Time: r.sustained("chunked_"+element, c, x.a, x.b, chunks), Work: float64(c.Grid.X * chunk)}
	},
}

var strides = &Benchmark{
	Name: "strides", Description: "bandwidth of one CU's L1, under a workgroup of 1024 whose lanes load a stride apart",
	Params: []Param{number("stride", 1, 0, 4096, "elements from one lane to the next"), choice("element", "float double", "type")},
	Units:  []Unit{BytesPerCycle, GBps}, module: "bandwidth",
	run: func(r *rig) Result {
		const block, passes, loads = 1024, 64, 8
		size := map[string]int{"float": 4, "double": double}[r.values["element"]]
		x := r.alloc((64*r.int("stride") + 32) * size)
		return Result{
			Time: r.sustained("strided_"+r.values["element"], grid(1, block), x, r.int("stride"), passes),
			Work: float64(block*passes*loads*size) * float64(r.multiprocessors()) / float64(r.gpu.TotalCUs()),
		}
	},
}
