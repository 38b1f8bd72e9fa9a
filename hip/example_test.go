package hip_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Scale a vector on an MI300X.
func Example() {
	rt := must(hip.Open("mi300x"))
	defer rt.Close()
	scale := must(must(rt.LoadModuleFile("testdata/runtime/basic.hsaco")).Kernel("scale"))

	x := must(hip.ToDevice(rt, []float32{1, 2, 3, 4}))
	check(rt.Launch(scale, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 64}}, x, float32(2.5), 4))
	fmt.Println(must(hip.FromDevice[float32](rt, x, 4)))
	// Output: [2.5 5 7.5 10]
}

// Time a kernel on device memory, and on pinned memory that it reaches over the host link.
func ExampleRuntime_EventElapsed() {
	rt := must(hip.Open("mi210"))
	defer rt.Close()
	scale := must(must(rt.LoadModuleFile("testdata/runtime/basic.hsaco")).Kernel("scale"))
	start, stop := must(rt.EventCreate(0)), must(rt.EventCreate(0))

	const n = 1 << 18
	timeOn := func(x hip.Ptr) sim.Time {
		check(rt.EventRecord(start, nil))
		check(rt.Launch(scale, hip.LaunchConfig{Grid: hip.Dim3{X: n / 256}, Block: hip.Dim3{X: 256}}, x, float32(2), n))
		check(rt.EventRecord(stop, nil))
		check(rt.EventSynchronize(stop))
		return must(rt.EventElapsed(start, stop))
	}
	fmt.Println("device memory is faster:", timeOn(must(rt.Malloc(4*n))) < timeOn(must(rt.HostMalloc(4*n, 0))))
	// Output: device memory is faster: true
}

// Watch the records that a run directory is written from.
func ExampleRuntime_Node() {
	rt := must(hip.Open("mi210"))
	defer rt.Close()
	rt.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
		if d, ok := record.(*sim.Dispatch); ok {
			fmt.Println(d.Kernel, "ran", d.Counters[sim.Waves], "waves")
		}
	}))
	empty := must(must(rt.LoadModuleFile("testdata/runtime/basic.hsaco")).Kernel("empty"))
	check(rt.Launch(empty, hip.LaunchConfig{Grid: hip.Dim3{X: 10}, Block: hip.Dim3{X: 256}}))
	check(rt.DeviceSynchronize())
	// Output: empty ran 40 waves
}

// Tell errors apart by HIP's codes.
func ExampleError() {
	rt := must(hip.Open("mi210", "gpus=2"))
	defer rt.Close()
	err := rt.SetDevice(2)
	fmt.Println(errors.Is(err, hip.ErrInvalidDevice), int(hip.CodeOf(err)))
	// Output: true 101
}
