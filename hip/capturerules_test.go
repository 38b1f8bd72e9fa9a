package hip_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
)

// besideCapture is what a call may use while a blocking stream of device 0 is capturing.
type besideCapture struct {
	*rig
	other             *hip.Stream
	pool, standard    *hip.Pool
	managed, pooled   hip.Ptr
	onNull, onAnother *hip.Event
}

// outcome is a call's code, and whether the capture is lost.
type outcome struct {
	code hip.Code
	lost bool
}

func tryBesideCapture(t *testing.T, profile string, capture, caller hip.CaptureMode, call func(besideCapture) error) outcome {
	r := newRig(t, "mi210", "gpus=2", profile)
	b := besideCapture{rig: r, other: r.stream(hip.StreamOptions{NonBlocking: true}), onNull: r.event(), onAnother: r.event()}
	var err error
	b.pool, err = r.PoolCreate(0, 0)
	r.ok(err)
	b.standard, _, _, err = r.DevicePools(0)
	r.ok(err)
	b.managed, err = r.MallocManaged(64)
	r.ok(err)
	b.pooled, err = r.MallocAsync(64, nil, b.other)
	r.ok(err)
	r.ok(r.EventRecord(b.onNull, nil))
	r.ok(r.EventRecord(b.onAnother, b.other))
	s := r.stream(hip.StreamOptions{})
	r.ok(r.BeginCaptureToGraph(s, capture, &hip.Graph{}))
	r.CaptureMode = caller
	return outcome{hip.CodeOf(call(b)), errorOf(r.EndCapture(s)) != nil}
}

// The outcomes are those of clr's hip_event.cpp, hip_hmm.cpp, hip_memory.cpp, hip_mempool.cpp and hip_peer.cpp. HIP 6.3 allows each call.
// Only the C library refuses a relaxed caller a pool.
func TestWhatACaptureForbidsInHIP7(t *testing.T) {
	allowed, refused := outcome{}, outcome{code: hip.ErrCaptureUnsupported}
	spoils, implicit := outcome{hip.ErrCaptureUnsupported, true}, outcome{hip.ErrCaptureImplicit, true}
	for _, c := range []struct {
		name                                  string
		global, relaxedCaller, relaxedCapture outcome
		call                                  func(besideCapture) error
	}{
		{"managed memory", spoils, refused, allowed, func(b besideCapture) error { return errorOf(b.MallocManaged(64)) }},
		{"advice", spoils, refused, allowed, func(b besideCapture) error { return b.MemAdvise(b.managed, 64, hip.SetReadMostly, 0) }},
		{"a pointer's attribute", allowed, allowed, allowed, func(b besideCapture) error { return b.MemAdvise(b.managed, 64, hip.SetSyncMemops, 0) }},
		{"a prefetch", spoils, allowed, allowed, func(b besideCapture) error { return b.MemPrefetchAsync(b.managed, 64, 0, b.other) }},
		{"making a pool", spoils, allowed, allowed, func(b besideCapture) error { return errorOf(b.PoolCreate(0, 0)) }},
		{"destroying a pool", spoils, allowed, allowed, func(b besideCapture) error { return b.PoolDestroy(b.pool) }},
		{"choosing a pool", refused, refused, allowed, func(b besideCapture) error { return b.SetPoolAttributes(b.pool, hip.PoolAttributes{Current: true}) }},
		{"hipMallocAsync", refused, refused, refused, func(b besideCapture) error { return errorOf(b.MallocAsync(64, nil, b.other)) }},
		{"hipMallocAsync of nothing", allowed, allowed, allowed, func(b besideCapture) error { return errorOf(b.MallocAsync(0, nil, b.other)) }},
		{"hipMallocAsync on another device", allowed, allowed, allowed, func(b besideCapture) error {
			b.ok(b.SetDevice(1))
			return errorOf(b.MallocAsync(64, nil, nil))
		}},
		{"hipMallocFromPoolAsync", allowed, allowed, allowed, func(b besideCapture) error { return errorOf(b.MallocAsync(64, b.pool, b.other)) }},
		{"hipFreeAsync", refused, refused, refused, func(b besideCapture) error { return b.FreeAsync(b.pooled, b.other) }},
		{"asking of another stream's event", spoils, allowed, allowed, func(b besideCapture) error { return errorOf(b.EventQuery(b.onAnother)) }},
		{"asking of the null stream's event", allowed, allowed, allowed, func(b besideCapture) error { return errorOf(b.EventQuery(b.onNull)) }},
		{"asking of a new event", allowed, allowed, allowed, func(b besideCapture) error { return errorOf(b.EventQuery(b.event())) }},
		{"a copy that waits for another stream", spoils, allowed, allowed, func(b besideCapture) error {
			return b.MemcpyWithStream(b.pooled, hip.Host{1}, 1, hip.MemcpyDefault, b.other)
		}},
		{"a peer copy", implicit, implicit, implicit, func(b besideCapture) error {
			b.ok(b.SetDevice(1))
			return b.MemcpyPeer(0, 1, 0, 1, 0)
		}},
	} {
		for modes, want := range map[[2]hip.CaptureMode]outcome{
			{hip.CaptureGlobal, hip.CaptureGlobal}:  c.global,
			{hip.CaptureGlobal, hip.CaptureRelaxed}: c.relaxedCaller,
			{hip.CaptureRelaxed, hip.CaptureGlobal}: c.relaxedCapture,
		} {
			name := fmt.Sprint(c.name, modes)
			assert.Equal(t, want, tryBesideCapture(t, rocm7, modes[0], modes[1], c.call), name)
			assert.Equal(t, allowed, tryBesideCapture(t, rocm6, modes[0], modes[1], c.call), name)
		}
	}
}

func TestHIP7LooksAtCapturesBeforeArguments(t *testing.T) {
	for _, c := range []struct {
		six, seven hip.Code
		call       func(besideCapture) error
	}{
		{hip.ErrInvalidValue, hip.ErrCaptureUnsupported, func(b besideCapture) error { return b.PoolDestroy(b.standard) }},
		{hip.ErrInvalidValue, hip.ErrCaptureUnsupported, func(b besideCapture) error { return b.FreeAsync(0, b.other) }},
		{hip.ErrInvalidDevice, hip.ErrCaptureImplicit, func(b besideCapture) error { return b.MemcpyPeer(b.pooled, 9, b.pooled, 0, 1) }},
	} {
		assert.Equal(t, c.six, tryBesideCapture(t, rocm6, hip.CaptureGlobal, hip.CaptureGlobal, c.call).code)
		assert.Equal(t, c.seven, tryBesideCapture(t, rocm7, hip.CaptureGlobal, hip.CaptureGlobal, c.call).code)
	}
}
