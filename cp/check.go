package cp

import (
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// This file tells the checker of dispatches and waves. It describes no hardware.

// beginChecking precedes a kernel's first workgroup, and that of each run after a kill.
func (j *job) beginChecking() {
	q, k := j.queue, j.kernel
	if q.checked == nil {
		return
	}
	const mostSystemSGPRs = 5
	j.checked.End()
	launch := check.Launch{
		Kernel: j.record.Kernel, Dispatch: j.record.ID, Stream: j.record.Stream, Program: k.program, Locator: q.process.locate, Maker: q.process.maker,
		Grid: j.packet.Grid, Workgroup: j.packet.Workgroup, LDS: sim.Bytes(j.packet.LDS), Scratch: sim.Bytes(j.packet.Scratch),
		SetSGPRs: k.UserSGPRs + mostSystemSGPRs, SetVGPRs: len(j.shapes[0].waves[0].ids), ScratchMap: j.scratch,
	}
	j.checked = q.checked.Begin(launch)
}

func (j *job) attachChecker(placed *cu.Workgroup, i int, w *shader.Wave) {
	g := &j.groups[placed.Tag]
	index := g.waveIndex(i)
	scratch := j.abi.scratchBase.Add(sim.Bytes(placed.Tag*j.abi.waves+index) * j.abi.scratchBytes)
	j.checked.Attach(w, check.Placement{Workgroup: g.id, Index: index, Waves: len(g.shape.waves), Scratch: scratch})
}
