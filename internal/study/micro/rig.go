package micro

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// rig is one run of a benchmark. Its first error sticks and turns every later step into nothing.
type rig struct {
	rt     *hip.Runtime
	gpu    *machine.GPUConfig
	values map[string]string
	module *hip.Module
	undo   []func() error
	err    error

	launches int
	// What has ended so far.
	dispatches, transfers []sim.Span
	counters              sim.Counters // of the last dispatch
}

func newRig(rt *hip.Runtime, module string, values map[string]string) *rig {
	r := &rig{rt: rt, gpu: &rt.Node().Config.GPU, values: values}
	if module != "" {
		image := get(r, func() ([]byte, error) { return kernels.ReadFile("kernels/" + module + ".hsaco") })
		r.module = own(r, func() (*hip.Module, error) { return rt.LoadModule(image) }, rt.UnloadModule)
	}
	rt.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
		if r.values == nil {
			return
		}
		switch record := record.(type) {
		case *sim.Dispatch:
			r.dispatches = append(r.dispatches, record.Span)
			r.counters = record.Counters
		case *sim.Transfer:
			r.transfers = append(r.transfers, record.Span)
		}
	}))
	return r
}

func (r *rig) close() {
	for _, undo := range slices.Backward(r.undo) {
		r.err = cmp.Or(r.err, undo())
	}
	r.values = nil // which silences the observer
}

func (r *rig) do(step func() error) {
	if r.err == nil {
		r.err = step()
	}
}

func get[T any](r *rig, step func() (T, error)) (value T) {
	if r.err == nil {
		value, r.err = step()
	}
	return value
}

// own makes something that close releases.
func own[T any](r *rig, create func() (T, error), release func(T) error) T {
	value := get(r, create)
	if r.err == nil {
		r.undo = append(r.undo, func() error { return release(value) })
	}
	return value
}

func (r *rig) int(name string) int {
	n, _ := strconv.Atoi(r.values[name]) // Resolve wrote it
	return n
}

func (r *rig) alloc(bytes int) hip.Ptr {
	return own(r, func() (hip.Ptr, error) { return r.rt.Malloc(sim.Bytes(bytes)) }, r.rt.Free)
}

func (r *rig) stream(o hip.StreamOptions) *hip.Stream {
	return own(r, func() (*hip.Stream, error) { return r.rt.StreamCreate(o) }, r.rt.StreamDestroy)
}

func (r *rig) kernel(name string) *hip.Kernel {
	return get(r, func() (*hip.Kernel, error) { return r.module.Kernel(name) })
}

func grid(groups, block int) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: block}}
}

func (r *rig) launch(name string, c hip.LaunchConfig, args ...any) {
	k := r.kernel(name)
	r.do(func() error { return r.rt.Launch(k, c, args...) })
	r.launches++
}

// await polls until every launch has ended. Unlike a synchronization, it leaves L2 as it is.
func (r *rig) await(poll func()) {
	const pollsPerDoubling = 200
	for start := r.rt.Now(); len(r.dispatches) < r.launches && r.err == nil; {
		poll()
		r.do(func() error {
			return cmp.Or(r.rt.Sleep(max((r.rt.Now()-start)/pollsPerDoubling, 50*sim.Nanosecond)), r.rt.Err())
		})
	}
}

func (r *rig) synchronize() { r.do(r.rt.DeviceSynchronize) }

// last waits for all launches, and returns the span of the one that so many followed.
func (r *rig) last(followers int) sim.Span {
	r.synchronize()
	if r.err != nil {
		return sim.Span{}
	}
	return r.dispatches[len(r.dispatches)-1-followers]
}

// recordAround records an event on the null stream before work, and another after it.
func (r *rig) recordAround(work func()) (start, stop *hip.Event) {
	event := func() (*hip.Event, error) { return r.rt.EventCreate(0) }
	start, stop = own(r, event, r.rt.EventDestroy), own(r, event, r.rt.EventDestroy)
	r.do(func() error { return r.rt.EventRecord(start, nil) })
	work()
	r.do(func() error { return r.rt.EventRecord(stop, nil) })
	return start, stop
}

// betweenEvents times work on the null stream with two events.
func (r *rig) betweenEvents(work func()) sim.Time {
	start, stop := r.recordAround(work)
	r.do(func() error { return r.rt.EventSynchronize(stop) })
	return get(r, func() (sim.Time, error) { return r.rt.EventElapsed(start, stop) })
}

// onHost times work, and the wait for it, on the host's clock.
func (r *rig) onHost(work func()) sim.Time {
	start := r.rt.Now()
	work()
	r.synchronize()
	return r.rt.Now() - start
}

// sustained launches a kernel whose work is uniform, and returns how long it would take at the rate at which it goes from
// half to nine tenths of its instructions. That leaves out the ramp and the tail, so a short launch stands for a long one.
func (r *rig) sustained(name string, c hip.LaunchConfig, args ...any) sim.Time {
	const from, to = 0.5, 0.9
	r.await(func() {})
	array := r.rt.Node().Array
	before := array.Instructions()
	times, issued := []sim.Time{r.rt.Now()}, []float64{0}
	r.launch(name, c, args...)
	r.await(func() {
		times, issued = append(times, r.rt.Now()), append(issued, float64(array.Instructions()-before))
	})
	if r.err != nil {
		return 0
	}
	total := float64(array.Instructions() - before)
	times, issued = append(times, r.rt.Now()), append(issued, total)
	when := func(share float64) float64 {
		i, _ := slices.BinarySearch(issued, share*total) // issued starts at 0
		return float64(times[i-1]) + float64(times[i]-times[i-1])*(share*total-issued[i-1])/(issued[i]-issued[i-1])
	}
	return sim.Time((when(to) - when(from)) / (to - from))
}

// extraPasses returns how much longer a kernel takes for so many more passes of its loop. That leaves out its start and end.
func (r *rig) extraPasses(passes int, launch func(passes int)) sim.Time {
	launch(passes) // which warms the caches
	launch(passes)
	launch(2 * passes)
	return r.last(0).Duration() - r.last(1).Duration()
}

// loopBetweenEvents times a kernel's loop with two events. Passes beyond the most that are simulated go at the rate of those.
func (r *rig) loopBetweenEvents(passes, mostSimulated int, launch func(passes int)) sim.Time {
	simulated := min(passes, mostSimulated)
	rest := scaled(r.extraPasses(simulated, launch), passes-simulated, simulated)
	return r.betweenEvents(func() { launch(simulated) }) + rest
}

// multiprocessors is what HIP reports: CUs, or pairs of them on RDNA.
func (r *rig) multiprocessors() int { return hip.Describe(&r.rt.Node().Config, 0).Multiprocessors }

// resident returns how many workgroups of a launch the GPU holds at once.
func (r *rig) resident(name string, c hip.LaunchConfig) int {
	k := r.kernel(name)
	o := get(r, func() (hip.Occupancy, error) { return r.rt.Occupancy(k, c.Block.X, c.Shared) })
	return max(o.Workgroups, 1) * r.multiprocessors()
}

// l2Bytes is the capacity of all the GPU's L2 caches.
func (r *rig) l2Bytes() int { return r.gpu.XCDs * int(r.gpu.Memory.L2.Size) }

// flushing returns how many bytes are sure to replace all that the caches hold, however they are hashed.
func (r *rig) flushing() int {
	l3 := r.gpu.Memory.L3
	eighths := 9
	if l3.Placement == "scattered" { // a set that is not yet full would take writes without evicting any
		eighths = 14
	}
	return max(4*int(r.gpu.Memory.L2.Size), int(l3.Size)*eighths/8)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

// scaled returns t x n / d without overflow.
func scaled(t sim.Time, n, d int) sim.Time { return sim.Time(float64(t) * float64(n) / float64(d)) }
