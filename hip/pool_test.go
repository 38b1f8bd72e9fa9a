package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func (r *rig) mallocAsync(size sim.Bytes, s *hip.Stream) hip.Ptr {
	r.t.Helper()
	p, err := r.MallocAsync(size, nil, s)
	r.ok(err)
	return p
}

func (r *rig) free() sim.Bytes {
	free, _, err := r.MemGetInfo()
	r.ok(err)
	return free
}

func TestFreedMemoryIsReusedOnlyInOrder(t *testing.T) {
	r := newRig(t, "mi210")
	own, other, freed := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.event()
	first := r.mallocAsync(sim.MiB, own)
	r.digitLog().append(own, 1, longNaps)
	r.ok(r.FreeAsync(first, own))
	require.ErrorIs(t, r.FreeAsync(first, own), hip.ErrInvalidValue)
	assert.NotEqual(t, first, r.mallocAsync(sim.MiB, other), "the kernel may still be using it")

	began := r.Now()
	assert.Equal(t, first, r.mallocAsync(sim.MiB, own))
	assert.Equal(t, r.Node().Config.Host.Call, r.Now()-began, "reuse does not cost an allocation")

	r.ok(r.FreeAsync(first, own))
	r.ok(r.EventRecord(freed, own))
	r.ok(r.StreamWaitEvent(other, freed))
	assert.Equal(t, first, r.mallocAsync(sim.MiB, other))
}

func TestSynchronizingLeavesAPoolItsThreshold(t *testing.T) {
	r := newRig(t, "mi210")
	pool, err := r.PoolCreate(0, 8*sim.MiB)
	r.ok(err)
	a, err := r.PoolAttributes(pool)
	r.ok(err)
	a.ReleaseThreshold, a.Current = 2*sim.MiB, true
	r.ok(r.SetPoolAttributes(pool, a))
	blocks := []hip.Ptr{r.mallocAsync(2*sim.MiB, nil), r.mallocAsync(2*sim.MiB, nil), r.mallocAsync(4*sim.MiB, nil)}
	_, err = r.MallocAsync(1, nil, nil)
	require.ErrorIs(t, err, hip.ErrOutOfMemory)
	r.ok(r.FreeAsync(blocks[0], nil))
	r.ok(r.FreeAsync(blocks[1], nil))
	before := r.free()
	r.ok(r.DeviceSynchronize())
	a, err = r.PoolAttributes(pool)
	r.ok(err)
	assert.Equal(t, []sim.Bytes{4 * sim.MiB, 6 * sim.MiB, 8 * sim.MiB}, []sim.Bytes{a.Used, a.Reserved, a.ReservedPeak})
	assert.Equal(t, before+2*sim.MiB, r.free())
}

func TestFreeWaitsOnlyForItsOwnDevice(t *testing.T) {
	r := newRig(t, "mi210", "gpus=2")
	log, x := r.digitLog(), r.mallocOn(0, 8)
	r.ok(r.SetDevice(1))
	r.ok(r.DeviceEnablePeerAccess(0, 0))
	log.append(nil, 1, longNaps)
	r.ok(r.Launch(r.kernel("basic", "append"), single(nil), x, 1, quick))
	r.ok(r.Free(x))
	assert.Zero(t, log.value[0])
	assert.Equal(t, 1, log.read(), "the memory lasts until the peer is done")
	_, err := r.PointerAttributes(x)
	assert.ErrorIs(t, err, hip.ErrInvalidValue)
}

func TestGraphMemoryLivesFromLaunchToFree(t *testing.T) {
	const runtimeOwn = float64(64 * sim.KiB) // what the runtime may allocate for itself meanwhile
	r := newRig(t, "mi210")
	s := r.stream(hip.StreamOptions{})
	r.ok(r.Memset(r.mallocOn(0, 4), 0, 4)) // loads the runtime's kernels
	r.ok(r.BeginCapture(s))
	before := r.free()
	scratch := r.mallocAsync(4*sim.MiB, s)
	r.ok(r.FreeAsync(scratch, s))
	kept := r.mallocAsync(4*sim.MiB, s)
	assert.Equal(t, scratch, kept, "a later node takes what an earlier one frees")
	g, err := r.EndCapture(s)
	r.ok(err)
	x, err := g.Instantiate()
	r.ok(err)
	_, err = g.Instantiate()
	require.ErrorIs(t, err, hip.ErrNotSupported)

	require.ErrorIs(t, r.Free(kept), hip.ErrInvalidValue, "no launch has allocated it")
	r.ok(r.GraphLaunch(x, s))
	require.ErrorIs(t, r.GraphLaunch(x, s), hip.ErrInvalidValue)
	x.AutoFree = true
	r.ok(r.GraphLaunch(x, s))
	r.ok(r.GraphDestroy(g))
	r.ok(r.GraphExecDestroy(x))
	assert.InDelta(t, uint64(before-4*sim.MiB), uint64(r.free()), runtimeOwn)
	r.ok(r.Free(kept))
	assert.InDelta(t, uint64(before), uint64(r.free()), runtimeOwn)
}

func TestMappingsJoinSeparateMemory(t *testing.T) {
	const piece = 2 * hip.Granularity
	r := newRig(t, "mi210")
	base, err := r.MemAddressReserve(3*piece, 0)
	r.ok(err)
	var pieces [2]*hip.PhysicalMemory
	for i := range pieces {
		pieces[i], err = r.MemCreate(piece, 0)
		r.ok(err)
		r.ok(r.MemMap(base.Add(sim.Bytes(i)*piece), piece, pieces[i]))
	}
	require.ErrorIs(t, r.MemMap(base, piece, pieces[1]), hip.ErrInvalidValue)
	require.ErrorContains(t, r.Memset(base, 1, 2*piece), "hipMemSetAccess")
	r.ok(r.MemSetAccess(base, 2*piece, 0, hip.ReadWrite))
	r.ok(r.Memset(base, 1, 2*piece))
	r.ok(r.Memcpy(base.Add(piece-1), hip.Host{2, 3}, 2, hip.MemcpyDefault))
	require.ErrorIs(t, r.Memset(base, 1, 2*piece+1), hip.ErrInvalidValue)

	r.ok(r.MemUnmap(base, 2*piece))
	r.ok(r.MemMap(base, piece, pieces[1]))
	r.ok(r.MemRelease(pieces[1]))
	r.ok(r.MemSetAccess(base, piece, 0, hip.ReadOnly))
	got, err := hip.FromDevice[byte](r.Runtime, base, 2)
	r.ok(err)
	assert.Equal(t, []byte{3, 1}, got)
	require.ErrorIs(t, r.MemAddressFree(base), hip.ErrInvalidValue)
	r.ok(r.Launch(r.kernel("basic", "append"), single(nil), base, 1, quick))
	assert.ErrorIs(t, r.DeviceSynchronize(), hip.ErrIllegalAddress)
}

// See clr's MemoryPool::AllocateMemory.
func TestAPoolsLimitCountsItsPeak(t *testing.T) {
	r := newRig(t, "mi210")
	pool, err := r.PoolCreate(0, 4*sim.MiB)
	r.ok(err)
	p, err := r.MallocAsync(3*sim.MiB, pool, nil)
	r.ok(err)
	r.ok(r.FreeAsync(p, nil))
	r.ok(r.DeviceSynchronize())
	_, err = r.MallocAsync(2*sim.MiB, pool, nil)
	require.ErrorIs(t, err, hip.ErrOutOfMemory)
}

func TestACopyOfMappingsNeedsNoAccessForTheStreamsDevice(t *testing.T) {
	const size = 2 * hip.Granularity
	r := newRig(t, "mi300x", "gpus=2")
	p, err := r.MemAddressReserve(size, 0)
	r.ok(err)
	for at := sim.Bytes(0); at < size; at += hip.Granularity {
		physical, err := r.MemCreate(hip.Granularity, 1)
		r.ok(err)
		r.ok(r.MemMap(p.Add(at), hip.Granularity, physical))
	}
	r.ok(r.MemSetAccess(p, size, 1, hip.ReadWrite))
	want := noise(size, 1)
	r.ok(r.Memcpy(p, want, size, hip.MemcpyDefault))
	got, err := hip.FromDevice[byte](r.Runtime, p, int(size))
	r.ok(err)
	assert.Equal(t, []byte(want), got)
}

func TestAProcessThatEndsFreesItsPhysicalMemory(t *testing.T) {
	r := newRig(t, "mi210")
	before := r.free()
	other, err := r.NewProcess()
	r.ok(err)
	_, err = other.MemCreate(sim.MiB, 0)
	r.ok(err)
	other.Close()
	assert.Equal(t, before, r.free())
}

func TestFreeingLeavesTheSourceOfACopyOnAnotherDevicesStream(t *testing.T) {
	r := newRig(t, "mi300x", "gpus=2")
	want := noise(sim.MiB, 1)
	s := r.stream(hip.StreamOptions{})
	dst, err := r.Malloc(sim.MiB)
	r.ok(err)
	log := r.digitLog()
	r.ok(r.SetDevice(1))
	src, err := hip.ToDevice(r.Runtime, []byte(want))
	r.ok(err)
	log.append(s, 1, longNaps)
	r.ok(r.MemcpyAsync(dst, src, sim.MiB, hip.MemcpyDeviceToDeviceNoCU, s))
	r.ok(r.Free(src))
	r.ok(r.StreamSynchronize(s))
	got, err := hip.FromDevice[byte](r.Runtime, dst, len(want))
	r.ok(err)
	assert.Equal(t, []byte(want), got)
}
