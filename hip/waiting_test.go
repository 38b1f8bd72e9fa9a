package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// longNaps keep a kernel running for about a millisecond.
const longNaps = 250

func (r *rig) mallocOn(device int, n sim.Bytes) hip.Ptr {
	r.t.Helper()
	r.ok(r.SetDevice(device))
	p, err := r.Malloc(n)
	r.ok(err)
	r.ok(r.SetDevice(0))
	return p
}

// The expected values are those of hip_memory.cpp and hip_peer.cpp in ROCm 6.3.
func TestWhichCallsWaitForAKernelAheadOfThem(t *testing.T) {
	const n, d2d, byPointers = 256, hip.MemcpyDeviceToDevice, hip.MemcpyDefault
	r := newRig(t, "mi210", "gpus=2")
	log := r.digitLog()
	a, b, far, far2 := r.mallocOn(0, 2*n), r.mallocOn(0, n), r.mallocOn(1, n), r.mallocOn(1, n)
	pin, _ := pinned[byte](r, n)
	page := make(hip.Host, n)
	fine, err := r.MallocFineGrained(n)
	r.ok(err)
	for _, c := range []struct {
		name  string
		waits bool
		call  func() error
	}{
		{"within a GPU", false, func() error { return r.Memcpy(a, b, n, byPointers) }},
		{"within another GPU", false, func() error { return r.Memcpy(far, far2, n, byPointers) }},
		{"to fine-grained memory", false, func() error { return r.Memcpy(fine, b, n, byPointers) }},
		{"between GPUs", true, func() error { return r.Memcpy(far, b, n, d2d) }},
		{"to pinned memory", true, func() error { return r.Memcpy(pin, b, n, byPointers) }},
		{"peer", false, func() error { return r.MemcpyPeer(far, 1, b, 0, n) }},
		{"2D, device to device", false, func() error { return r.Memcpy2D(far, 64, b, 64, 32, 4, d2d) }},
		{"2D, by the pointers", true, func() error { return r.Memcpy2D(a, 64, b, 64, 32, 4, byPointers) }},
		{"asynchronous upload", false, func() error { return r.MemcpyAsync(a, page, n, byPointers, nil) }},
		{"asynchronous download", true, func() error { return r.MemcpyAsync(page, a, n, byPointers, nil) }},
		{"fill at the start", false, func() error { return r.Memset(a, 0, n) }},
		{"fill of a peer", false, func() error { return r.Memset(far, 0, n) }},
		{"fill at an offset", true, func() error { return r.Memset(a.Add(n), 0, n) }},
		{"fill of fine-grained memory", true, func() error { return r.Memset(fine, 0, n) }},
		{"fill of pinned memory", true, func() error { return r.Memset(pin, 0, n) }},
	} {
		log.value[0] = 0
		log.append(nil, 1, longNaps)
		r.ok(c.call())
		assert.Equal(t, c.waits, log.value[0] == 1, c.name)
		log.read()
	}
}

func TestDestinationOfAPeerCopyFollowsIt(t *testing.T) {
	r := newRig(t, "mi210", "gpus=2")
	src, dst := r.mallocOn(0, 8), r.mallocOn(1, 8)
	r.ok(r.Launch(r.kernel("basic", "append"), single(nil), src, 7, longNaps))
	r.ok(r.MemcpyPeer(dst, 1, src, 0, 8))
	r.ok(r.SetDevice(1))
	got, err := hip.FromDevice[uint64](r.Runtime, dst, 1)
	r.ok(err)
	assert.Equal(t, []uint64{7}, got)
}

// warnings collects what a rig warns of from now on.
func (r *rig) warnings() *[]sim.Warning {
	var all []sim.Warning
	r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
		if w, ok := record.(*sim.Warning); ok {
			all = append(all, *w)
		}
	}))
	return &all
}

func TestFailedCallsAreWarnedOfOnceAndAnswersNever(t *testing.T) {
	r := newRig(t, "mi210")
	warnings, e := r.warnings(), r.event()
	r.digitLog().append(nil, 1, slow)
	r.ok(r.EventRecord(e, nil))
	_, err := r.EventTime(e)
	assert.Equal(t, hip.ErrNotReady, hip.CodeOf(err))
	assert.Empty(t, *warnings)
	for size := sim.TiB; size < 3*sim.TiB; size += sim.TiB {
		_, err = r.Malloc(size)
		assert.Equal(t, hip.ErrOutOfMemory, hip.CodeOf(err))
	}
	if assert.Len(t, *warnings, 1) {
		assert.Equal(t, sim.WarnFailedCall, (*warnings)[0].Kind)
		assert.Contains(t, (*warnings)[0].Text, "hipMalloc failed with hipErrorOutOfMemory")
	}
}
