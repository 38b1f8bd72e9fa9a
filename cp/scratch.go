package cp

import (
	"fmt"
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	scratchGranule = sim.KiB // of a wave
	// A wave's offset is one SGPR.
	maxScratch = 4*sim.GiB - memory.PageSize
	// A queue keeps this much between kernels, and frees more at once.
	keptScratch = sim.GiB
)

// provideScratch gives a launch scratch for as many workgroups as can be resident.
// If memory is short, fewer run at once, as under ROCr.
func (j *job) provideScratch(resident int) error {
	q, a := j.queue, &j.abi
	j.maxGroups, a.scratchBase = math.MaxInt, 0
	if j.vendor != nil && j.kernel.PrivateSegment {
		return j.scratchFromRegisters()
	}
	a.scratchBytes = (sim.Bytes(j.packet.Scratch) * sim.Bytes(j.kernel.WaveSize())).RoundUp(scratchGranule)
	if a.scratchBytes == 0 || resident == 0 {
		return nil
	}
	each := a.scratchBytes * sim.Bytes(len(j.shapes[0].waves))
	if q.client != nil {
		return j.borrowScratch(each)
	}
	n := min(sim.Bytes(resident), maxScratch/each)
	if q.scratch != nil && q.scratch.Size < n*each {
		q.freeScratch()
	}
	j.scratch, q.scratch = q.scratch, nil
	for j.scratch == nil {
		if n == 0 {
			return fmt.Errorf("%w: a workgroup needs %v of scratch, %d bytes for each work-item", ErrNoRoom, each, j.packet.Scratch)
		}
		var err error
		if j.scratch, err = q.process.space.Alloc(n*each, q.cp.agent, vm.Simulated); err != nil {
			n /= 2
		}
	}
	j.maxGroups, a.scratchBase = int(n), j.scratch.Base
	resource := j.scratchResource()
	putWords(q.field(aql.QueueScratchResource), resource[:])
	le.PutUint64(q.field(aql.QueueScratchBase), uint64(a.scratchBase))
	return nil
}

func (j *job) returnScratch() {
	if j.queue.scratchUser == j {
		j.queue.giveScratchBack()
	}
	if q := j.queue; j.scratch != nil {
		q.freeScratch()
		q.scratch, j.scratch = j.scratch, nil
		if q.scratch.Size > keptScratch {
			q.freeScratch()
		}
	}
}

func (q *queue) freeScratch() {
	if q.scratch != nil {
		q.process.space.Free(q.scratch)
		q.scratch = nil
	}
}

// scratchResource is the buffer descriptor of the launch's scratch.
func (j *job) scratchResource() [4]uint32 {
	return shader.ScratchDescriptor(j.queue.cp.gpu.Target, j.kernel.WaveSize(), j.abi.scratchBase)
}
