package micro

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// host stands where a GPU's number would.
const host = -1

var copying = &Benchmark{
	Name: "copy", Description: "time of a copy between the host and a GPU, within a GPU, or between two",
	Params: []Param{
		number("size", 64<<20, 1, 4<<30, "bytes, each way"),
		number("from", host, host, 62, "the source GPU, or -1 for the host"),
		number("to", 0, host, 62, "the destination, likewise"),
		number("ways", 1, 1, 2, "2 copies back at the same time, and counts both"),
		choice("memory", "pinned pageable", "kind of host memory"),
		choice("clock", "events host engine period call queue",
			"between two events; on the host, with the wait; from the engine's own stamps; from one copy's end to the next one's in a stream; "+
				"the hipMemcpy call alone; on the host, the mean of 50 in a stream and one wait"),
	},
	Units: byteRates, run: timeCopy,
}

func (r *rig) use(gpu int) { r.do(func() error { return r.rt.SetDevice(gpu) }) }

// buffer allocates on a GPU, which it makes the current one, or in pinned host memory.
func (r *rig) buffer(owner, size int) hip.Ptr {
	if owner == host {
		return own(r, func() (hip.Ptr, error) { return r.rt.HostMalloc(sim.Bytes(size), 0) }, r.rt.Free)
	}
	r.use(owner)
	return r.alloc(size)
}

func (r *rig) drain(streams []*hip.Stream) {
	for _, s := range streams {
		r.do(func() error { return r.rt.StreamSynchronize(s) })
	}
}

// needsWarming reports whether a copy should follow one that sets the queues up and warms
// the caches, which cannot matter to one that is long and crosses a link.
func needsWarming(size, from, to int) bool { return size <= 16<<20 || from == to }

func timeCopy(r *rig) Result {
	size := r.int("size")
	from := r.int("from")
	to := r.int("to")
	ways := r.int("ways")
	original, clock := r.rt.Device(), r.values["clock"]
	defer r.use(original)
	buffer := func(owner int) hip.Memory {
		if owner == host && r.values["memory"] == "pageable" {
			return make(hip.Host, size)
		}
		return r.buffer(owner, size)
	}

	// A copy is made by its source, if that is a GPU.
	var copies []func() error
	var streams []*hip.Stream
	for range ways {
		src := buffer(from)
		dst := buffer(to)
		maker := from
		if maker == host {
			maker = max(to, original)
		}
		r.use(maker)
		if ways == 1 && clock != "period" && clock != "queue" {
			copies = append(copies, func() error { return r.rt.Memcpy(dst, src, sim.Bytes(size), hip.MemcpyDefault) })
			continue
		}
		s := r.stream(hip.StreamOptions{})
		streams = append(streams, s)
		copies = append(copies, func() error { return r.rt.MemcpyAsync(dst, src, sim.Bytes(size), hip.MemcpyDefault, s) })
		from, to = to, from
	}
	submit := func() {
		for _, c := range copies {
			r.do(c)
		}
	}
	work := func() {
		submit()
		r.drain(streams)
	}
	if needsWarming(size, from, to) {
		r.onHost(work)
	}

	result := Result{Work: float64(ways * size)}
	r.transfers = nil
	switch clock {
	case "events":
		result.Time = r.betweenEvents(work)
	case "host":
		result.Time = r.onHost(work)
	case "call":
		start := r.rt.Now()
		submit()
		result.Time = r.rt.Now() - start
	case "queue":
		result.Time = r.queueMean(size, submit)
	case "period":
		submit()
		r.onHost(work)
		if r.err == nil { // they are in the order of their ends
			n := len(r.transfers)
			result.Time = r.transfers[n-1].End - r.transfers[n/2-1].End
		}
	default:
		r.onHost(work)
		if r.err == nil {
			result.Time = engineTime(r.transfers, ways)
		}
	}
	return result
}

// queueMean returns the host's time for each of 50 copies that it waits for once.
// Large ones are scaled up from a few, by what the last of those adds.
func (r *rig) queueMean(size int, submit func()) sim.Time {
	const queued, fewest, simulatedBytes = 50, 2, 16 << 20
	timeOf := func(copies int) sim.Time {
		return r.onHost(func() {
			for range copies {
				submit()
			}
		})
	}
	simulated := min(queued, max(fewest, simulatedBytes/size))
	total := timeOf(simulated)
	if simulated < queued {
		total += (total - timeOf(simulated-1)) * sim.Time(queued-simulated)
	}
	return total / queued
}

// engineTime returns the time from the first start to the last end. Direct copies count as starting
// together, since rocm-bandwidth-test submits both before one signal releases them.
func engineTime(transfers []sim.Span, ways int) sim.Time {
	all, longest := transfers[0], sim.Time(0)
	for _, t := range transfers {
		all, longest = sim.Span{Start: min(all.Start, t.Start), End: max(all.End, t.End)}, max(longest, t.Duration())
	}
	if len(transfers) == ways {
		return longest
	}
	return all.Duration()
}

var kernelCopy = &Benchmark{
	Name: "kernel-copy", Description: "time of a kernel of 256-wide workgroups that copies its GPU's memory to the same GPU, another or the host",
	Params: []Param{
		number("size", 64<<20, 16, 4<<30, "bytes, rounded down to a multiple of 16"),
		number("from", 0, 0, 62, "the GPU that holds the source and runs the kernel"),
		number("to", 0, host, 62, "the destination GPU, or -1 for the host"),
		number("groups", 0, 0, 65536, "workgroups; 0 is one for each CU"),
		number("back", 0, 0, 4<<30, "bytes that the destination GPU copies back meanwhile, which are not counted"),
		number("back_groups", 0, 0, 65536, "its workgroups, likewise"),
	},
	Units: byteRates, module: "transfer", run: timeKernelCopy,
}

func timeKernelCopy(r *rig) Result {
	const block, element = 256, 16
	size := r.int("size") / element * element
	from := r.int("from")
	to := r.int("to")
	if to == host && r.int("back") > 0 {
		r.err = errors.New("the host runs no kernel, so back must be 0")
	}
	defer r.use(r.rt.Device())
	var launches []func()
	var streams []*hip.Stream
	prepare := func(from, to, size, groups int) {
		dst, src := r.buffer(to, size), r.buffer(from, size)
		if to != host && to != from {
			own(r, func() (int, error) { return to, r.rt.DeviceEnablePeerAccess(to, 0) }, func(peer int) error {
				defer r.use(r.rt.Device())
				return cmp.Or(r.rt.SetDevice(from), r.rt.DeviceDisablePeerAccess(peer))
			})
		}
		c := grid(cmp.Or(groups, r.gpu.TotalCUs()), block)
		c.Stream = r.stream(hip.StreamOptions{})
		streams, launches = append(streams, c.Stream), append(launches, func() {
			r.use(from)
			r.launch("transfer", c, dst, src, size/element)
		})
	}
	prepare(from, to, size, r.int("groups"))
	if back := r.int("back"); back > 0 {
		prepare(to, from, back, r.int("back_groups"))
	}
	work := func() {
		r.dispatches = nil
		for _, launch := range launches {
			launch()
		}
		r.drain(streams)
	}
	if needsWarming(size, from, to) {
		work()
	}
	work()
	if r.err != nil {
		return Result{}
	}
	first := slices.MinFunc(r.dispatches, func(a, b sim.Span) int { return cmp.Compare(a.Start, b.Start) })
	return Result{Time: first.Duration(), Work: float64(size)}
}
