package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// These tests follow amdkfd's kfd_svm.c and kfd_migrate.c, in which a block is a range with its buffer object.

func TestABlockTakesRoomAndIsEvictedAsAWhole(t *testing.T) {
	const block = 256 * sim.MiB / 32
	p := newPagingRig(t, 2*block, "mi210", xnack, "gpu.dram.size=256MiB")
	p.leaveRoom(block + block/2)
	p.double(0, 0, 4)
	p.double(0, block-4, 4)
	p.moves()
	p.double(0, block, 4)
	assert.Equal(t, []move{
		{"eviction", 0, granule, gpu0, sim.Host}, {"eviction", block - granule, granule, gpu0, sim.Host}, {"gpu-fault", block, granule, sim.Host, gpu0},
	}, p.moves())
}

func TestABlockThatCannotFitStaysOnTheHost(t *testing.T) {
	p := newPagingRig(t, 8*sim.MiB, "mi210", xnack, "gpu.dram.size=256MiB")
	p.leaveRoom(4 * sim.MiB)
	p.double(0, 0, 4)
	assert.Equal(t, []move{{"gpu-fault", 0, granule, sim.Host, sim.Host}}, p.moves())
	require.Len(t, p.Node().Engine.Warnings(), 1)
	assert.Contains(t, p.Node().Engine.Warnings()[0].Text, "paging.block")
}

func TestAPrefetchThatDoesNotFitLeavesItsEndOnTheGPU(t *testing.T) {
	const block = 2 * sim.MiB
	p := newPagingRig(t, 2*block, "mi210", xnack, "gpu.dram.size=64MiB")
	p.leaveRoom(block)
	p.ok(p.MemPrefetchAsync(p.x, 2*block, 0, nil))
	assert.Equal(t, []move{{"prefetch", 0, block, sim.Host, gpu0}, {"eviction", 0, block, gpu0, sim.Host}, {"prefetch", block, block, sim.Host, gpu0}}, p.moves())
	p.double(0, block, 4)
	assert.Empty(t, p.moves())
	p.double(0, 0, 4)
	assert.Contains(t, p.moves(), move{"gpu-fault", 0, granule, sim.Host, gpu0})
}

func TestABlockIsOnOneGPUAtATime(t *testing.T) {
	arrives := move{"gpu-fault", granule, granule, sim.Host, gpu1}
	for policy, want := range map[string][]move{
		"amdkfd":      {{"gpu-fault", 0, granule, gpu0, sim.Host}, arrives},
		"first-touch": {arrives},
	} {
		p := newPagingRig(t, 2*granule, "mi250x", xnack, "gpus=2", "paging.migration="+policy)
		p.double(0, 0, 4)
		p.moves()
		p.double(1, granule, 4)
		assert.Equal(t, want, p.moves(), policy)
	}
}

func TestAGPUThatAccessesInPlaceSendsPagesAfterTheirBlock(t *testing.T) {
	p := newPagingRig(t, 2*granule, "mi250x", xnack, "gpus=2")
	p.ok(p.MemAdvise(p.x, 2*granule, hip.SetAccessedBy, 1))
	p.double(0, 0, 4)
	p.moves()
	p.double(1, granule, 4)
	assert.Equal(t, []move{{"gpu-fault", granule, granule, sim.Host, gpu0}}, p.moves())
}

func TestFaultsOnABlockWaitOutItsPause(t *testing.T) {
	const pause = 2 * sim.Millisecond // AMDGPU_SVM_RANGE_RETRY_FAULT_PENDING
	p := newPagingRig(t, 4*granule, "mi210", xnack, "paging.block=128KiB")
	for _, i := range []sim.Bytes{0, 2, 1} {
		p.double(0, i*granule, 4)
	}
	require.Len(t, p.records, 3)
	first, other, second := p.records[0], p.records[1], p.records[2]
	assert.Equal(t, first.End+pause, second.Start)
	assert.Less(t, other.End, first.End+pause/10, "the other block does not wait")
}

func TestAPrefetchEndsTheWaitOfAPausedFault(t *testing.T) {
	p := newPagingRig(t, 3*granule, "mi210", xnack)
	waiting, other := p.stream(hip.StreamOptions{NonBlocking: true}), p.stream(hip.StreamOptions{NonBlocking: true})
	p.double(0, 0, 4)
	began := p.Now()
	p.ok(p.Launch(p.kernel("basic", "scale"), single(waiting), p.x.Add(granule), float32(2), 1))
	p.ok(p.Sleep(100 * sim.Microsecond))
	p.ok(p.MemPrefetchAsync(p.x.Add(granule), 2*granule, 0, other))
	p.ok(p.DeviceSynchronize())
	assert.Less(t, p.Now()-began, sim.Millisecond)
}

func TestChangedAdviceRepeatsTheLastPrefetch(t *testing.T) {
	seesHostAccesses(t)
	p := newPagingRig(t, granule, "mi210")
	p.ok(p.MemPrefetchAsync(p.x, granule, 0, nil))
	p.view[0] = 2
	p.moves()
	p.ok(p.MemAdvise(p.x, granule, hip.UnsetReadMostly, 0))
	assert.Empty(t, p.moves(), "that changed nothing")
	p.ok(p.MemAdvise(p.x, granule, hip.SetReadMostly, 0))
	assert.Equal(t, []move{{"prefetch", 0, granule, sim.Host, gpu0}}, p.moves())
}

func TestAdviceThatChangesNothingSplitsNoGranule(t *testing.T) {
	p := newPagingRig(t, granule, "mi210", xnack)
	p.ok(p.MemAdvise(p.x, granule/2, hip.UnsetReadMostly, 0))
	p.double(0, 0, 4)
	assert.Equal(t, []move{{"gpu-fault", 0, granule, sim.Host, gpu0}}, p.moves())
}
