package micro

import (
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
		choice("clock", "events host engine", "between two events; on the host, with the wait; from the engine's own stamps"),
	},
	Units: byteRates, run: timeCopy,
}

func timeCopy(r *rig) Result {
	size, from, to, ways := r.int("size"), r.int("from"), r.int("to"), r.int("ways")
	original := r.rt.Device()
	use := func(gpu int) { r.do(func() error { return r.rt.SetDevice(gpu) }) }
	defer use(original)
	buffer := func(owner int) hip.Memory {
		switch {
		case owner != host:
			use(owner)
			return r.alloc(size)
		case r.values["memory"] == "pageable":
			return make(hip.Host, size)
		}
		return own(r, func() (hip.Ptr, error) { return r.rt.HostMalloc(sim.Bytes(size), 0) }, r.rt.Free)
	}

	// A copy is made by its source, if that is a GPU.
	var copies []func() error
	var streams []*hip.Stream
	for range ways {
		src, dst, maker := buffer(from), buffer(to), from
		if maker == host {
			maker = max(to, original)
		}
		use(maker)
		if ways == 1 {
			copies = append(copies, func() error { return r.rt.Memcpy(dst, src, sim.Bytes(size), hip.MemcpyDefault) })
			continue
		}
		s := r.stream(hip.StreamOptions{})
		streams = append(streams, s)
		copies = append(copies, func() error { return r.rt.MemcpyAsync(dst, src, sim.Bytes(size), hip.MemcpyDefault, s) })
		from, to = to, from
	}
	work := func() {
		for _, c := range copies {
			r.do(c)
		}
		for _, s := range streams {
			r.do(func() error { return r.rt.StreamSynchronize(s) })
		}
	}
	// A first copy sets the queues up and warms the caches, which cannot matter to one that is long and crosses a link.
	if size <= 16<<20 || from == to {
		r.onHost(work)
	}

	result := Result{Work: float64(ways * size)}
	switch r.transfers = nil; r.values["clock"] {
	case "events":
		result.Time = r.betweenEvents(work)
	case "host":
		result.Time = r.onHost(work)
	default:
		if r.onHost(work); r.err == nil {
			span := r.transfers[0]
			for _, t := range r.transfers {
				span = sim.Span{Start: min(span.Start, t.Start), End: max(span.End, t.End)}
			}
			result.Time = span.End - span.Start
		}
	}
	return result
}
