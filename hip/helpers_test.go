package hip_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata/runtime

// rig is a runtime whose helpers fail the test instead of returning errors.
type rig struct {
	*hip.Runtime
	t              testing.TB
	stdout, stderr strings.Builder
	modules        map[string]*hip.Module
}

func newRig(t testing.TB, name string, settings ...string) *rig {
	t.Helper()
	node := simtest.Node(t, machine.Options{}, name, settings...)
	node.Engine.SetTimeLimit(10 * sim.Second)
	r := &rig{t: t, modules: map[string]*hip.Module{}}
	r.Runtime = simtest.Runtime(t, node, hip.Options{Stdout: &r.stdout, Log: &r.stderr})
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

func (r *rig) module(file string) *hip.Module {
	r.t.Helper()
	if r.modules[file] == nil {
		m, err := r.LoadModuleFile("testdata/runtime/" + file + ".hsaco")
		r.ok(err)
		r.modules[file] = m
	}
	return r.modules[file]
}

func (r *rig) kernel(file, name string) *hip.Kernel {
	r.t.Helper()
	k, err := r.module(file).Kernel(name)
	r.ok(err)
	return k
}

func (r *rig) stream(o hip.StreamOptions) *hip.Stream {
	r.t.Helper()
	s, err := r.StreamCreate(o)
	r.ok(err)
	return s
}

func (r *rig) event() *hip.Event {
	r.t.Helper()
	e, err := r.EventCreate(0)
	r.ok(err)
	return e
}

// pinned allocates n elements that both the test and kernels can touch.
func pinned[T any](r *rig, n int) (hip.Ptr, []T) {
	r.t.Helper()
	ptr, err := r.HostMalloc(hip.SizeOf[T](n), 0)
	r.ok(err)
	view, err := hip.Slice[T](r.Runtime, ptr, n)
	r.ok(err)
	return ptr, view
}

// single is a launch of one work-item.
func single(s *hip.Stream) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Stream: s}
}

// digitLog is a number to which kernels append digits, in the order that they end.
type digitLog struct {
	*rig
	ptr   hip.Ptr
	value []uint64
}

func (r *rig) digitLog() digitLog {
	ptr, value := pinned[uint64](r, 1)
	return digitLog{r, ptr, value}
}

// Delays, in naps of about 4 us.
const quick, slow = 0, 20

func (l digitLog) append(s *hip.Stream, digit, naps int) {
	l.t.Helper()
	l.ok(l.Launch(l.kernel("basic", "append"), single(s), l.ptr, digit, naps))
}

func (l digitLog) read() int {
	l.t.Helper()
	l.ok(l.DeviceSynchronize())
	return int(l.value[0])
}
