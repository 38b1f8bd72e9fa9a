package workloads

import (
	"fmt"
	"math/rand/v2"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// word is an element of an array. All take four bytes.
type word interface{ float32 | int32 | uint32 }

const wordSize = 4

// job is one run of a workload. Its first error sticks, and turns every later step into nothing, so that a
// workload reads as a plain program.
type job struct {
	rt      *hip.Runtime
	target  isa.Target
	module  *hip.Module
	random  *rand.PCG
	buffers []hip.Ptr
	result  Result
	err     error
}

func newJob(rt *hip.Runtime, image []byte, seed int) *job {
	j := &job{rt: rt, target: targetOf(rt), random: rand.NewPCG(uint64(seed), 0)}
	j.module, j.err = rt.LoadModule(image)
	return j
}

func targetOf(rt *hip.Runtime) isa.Target { return rt.Node().Config.GPU.Target }

func (j *job) do(step func() error) {
	if j.err == nil {
		j.err = step()
	}
}

func (j *job) close() {
	for _, p := range j.buffers {
		if err := j.rt.Free(p); j.err == nil {
			j.err = err
		}
	}
	if j.module != nil {
		if err := j.rt.UnloadModule(j.module); j.err == nil {
			j.err = err
		}
	}
}

// alloc returns device memory for n words.
func (j *job) alloc(n int) (p hip.Ptr) {
	j.do(func() (err error) {
		if p, err = j.rt.Malloc(sim.Bytes(n * wordSize)); err == nil {
			j.buffers = append(j.buffers, p)
		}
		return err
	})
	return p
}

func upload[T word](j *job, data []T) hip.Ptr {
	p := j.alloc(len(data))
	j.do(func() error { return j.rt.Memcpy(p, hip.HostOf(data), hip.SizeOf[T](len(data)), hip.MemcpyDefault) })
	return p
}

func download[T word](j *job, p hip.Ptr, n int) []T {
	data := make([]T, n)
	j.do(func() error { return j.rt.Memcpy(hip.HostOf(data), p, hip.SizeOf[T](len(data)), hip.MemcpyDefault) })
	return data
}

// output downloads an array that is a part of the result.
func output[T word](j *job, p hip.Ptr, n int) []T {
	data := download[T](j, p, n)
	keep(j, data)
	return data
}

// keep adds data to the result. The first array is not copied.
func keep[T word](j *job, data []T) {
	raw := []byte(hip.HostOf(data))
	if j.result.Output != nil {
		raw = append(j.result.Output, raw...)
	}
	j.result.Output = raw
}

// line covers n work-items with workgroups of block.
func line(n, block int) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: hip.Dim3{X: groups(n, block)}, Block: hip.Dim3{X: block}}
}

// square covers n x n work-items with workgroups of width x height.
func square(n, width, height int) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: hip.Dim3{X: groups(n, width), Y: groups(n, height)}, Block: hip.Dim3{X: width, Y: height}}
}

func groups(n, block int) int { return (n + block - 1) / block }

func (j *job) launch(name string, config hip.LaunchConfig, args ...any) {
	j.do(func() error {
		kernel, err := j.module.Kernel(name)
		if err != nil {
			return err
		}
		return j.rt.Launch(kernel, config, args...)
	})
}

// MismatchError says that the GPU's result is not the one that the host computed.
type MismatchError struct {
	Array     string
	Index     int
	Got, Want float64
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("wrong result: %s[%d] is %.10g, and should be %.10g", e.Array, e.Index, e.Got, e.Want)
}

func (j *job) mismatch(array string, index int, got, want float64) {
	j.do(func() error { return &MismatchError{array, index, got, want} })
}

// expect checks that each element equals want(index) exactly.
func expect[T word](j *job, array string, got []T, want func(int) T) {
	if j.err != nil {
		return
	}
	for i, value := range got {
		if w := want(i); value != w {
			j.mismatch(array, i, float64(value), float64(w))
			return
		}
	}
}

func expectSlice[T word](j *job, array string, got, want []T) {
	expect(j, array, got, func(i int) T { return want[i] })
}
