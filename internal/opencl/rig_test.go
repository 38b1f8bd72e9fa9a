package opencl_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

//go:embed testdata/kernels.hsaco
var kernels []byte

// rig is a context with a queue on each device.
type rig struct {
	*opencl.Call
	t       testing.TB
	rt      *hip.Runtime
	devices []*opencl.Device
	context *opencl.Context
	queues  []*opencl.Queue
}

// withRig runs body in one call, on a machine that is followed by its settings.
func withRig(t testing.TB, machine string, body func(*rig)) {
	words := strings.Fields(machine)
	rt, err := hip.Open(words[0], words[1:]...)
	require.NoError(t, err)
	defer rt.Close()
	platform, err := opencl.New(rt)
	require.NoError(t, err)
	require.NoError(t, platform.Do(rt, "test", func(c *opencl.Call) error {
		r := &rig{Call: c, t: t, rt: rt, devices: must(c.Devices(opencl.GPU))}
		r.context = must(c.CreateContext(r.devices, nil))
		for _, d := range r.devices {
			r.queues = append(r.queues, must(c.CreateQueue(r.context, d, opencl.Profiling)))
		}
		body(r)
		return nil
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) ok(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

func (r *rig) blocking() opencl.Order { return opencl.Order{Queue: r.queues[0], Blocking: true} }

func (r *rig) program(binary []byte) *opencl.Program {
	p := must(r.CreateProgramWithBinary(r.context, nil, binary))
	r.ok(r.Build(p, nil, ""))
	return p
}

// kernel returns a kernel whose first argument is a new buffer.
func (r *rig) kernel(p *opencl.Program, name string) (*opencl.Kernel, *opencl.Buffer) {
	k, b := must(r.CreateKernel(p, name)), must(r.CreateBuffer(r.context, 0, 4096, nil))
	r.ok(k.SetBuffer(0, b))
	return k, b
}

func (r *rig) launch(k *opencl.Kernel, global, local []uint64) error {
	return r.Launch(r.blocking(), opencl.CommandNDRange, k, opencl.Range{Global: global, Local: local})
}

func (r *rig) first(b *opencl.Buffer) int32 {
	value := make([]int32, 1)
	r.ok(r.Read(r.blocking(), hip.HostOf(value), b, 0))
	return value[0]
}

func number(a opencl.Answer, err error) uint64 {
	value := make([]uint64, 1)
	copy(hip.HostOf(value), must(a, err).Data)
	return value[0]
}

func text(a opencl.Answer, err error) string {
	return strings.TrimSuffix(string(must(a, err).Data), "\x00")
}
