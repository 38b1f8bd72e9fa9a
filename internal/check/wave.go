package check

import (
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
)

// group is a workgroup, from its launch to its end.
type group struct {
	work   *Work
	serial uint64
	id     [3]uint32
	waves  []*wave
	live   int
	lds    shadow
	groupSync

	deferred []deferredRead
}

// wave is a wave, through any preemptions. It lasts as long as its group.
type wave struct {
	group *group
	tag   uint32
	index int
	key   waveKey
	ended bool

	step     *step
	left     int  // instructions of the step that have yet to issue
	stepping bool // through each of them, since an uninitialised value may be involved

	launched lanes.Mask
	waveSync
	divergence

	scratchBase memory.VAddr
	scratch     shadow
	undefined   undefined
	doubt       doubt
	writeClocks [writeClasses][mostOutstanding]clock
}

// Placement says which of a dispatch's waves one is.
type Placement struct {
	Workgroup    [3]uint32
	Index, Waves int // at launch
	Scratch      memory.VAddr
}

// Attach follows a wave that has been given its initial or its saved state.
func (work *Work) Attach(hardware *shader.Wave, at Placement) {
	c, serial := work.queue.checker, work.serialOf(at.Workgroup)
	g := work.lastGroup
	if g == nil || g.work != work || g.serial != serial {
		g = work.running[serial]
	}
	if g == nil {
		g = c.beginGroup(work, serial, at)
	}
	work.lastGroup = g
	w := g.waves[at.Index]
	hardware.Tag = w.tag
	if w.launched == 0 {
		w.launched, w.scratchBase = hardware.Exec(), at.Scratch
	}
}

func (c *Checker) beginGroup(work *Work, serial uint64, at Placement) *group {
	g, reused := pool.Pop(&c.spare)
	if !reused {
		g = &group{}
	}
	g.work, g.serial, g.id = work, serial, at.Workgroup
	g.live, g.groupSync = at.Waves, groupSync{}
	g.lds.reset(uint64(work.LDS), inLDS)
	g.deferred = g.deferred[:0]
	g.waves = g.waves[:cap(g.waves)]
	for len(g.waves) < at.Waves {
		g.waves = append(g.waves, nil)
	}
	g.waves = g.waves[:at.Waves]
	for i, w := range g.waves {
		if w == nil {
			w = &wave{group: g, tag: uint32(len(c.waves)), index: i}
			g.waves[i], c.waves = w, append(c.waves, w)
		}
		w.begin(work)
	}
	work.running[serial] = g
	return g
}

func (w *wave) begin(work *Work) {
	w.key, w.ended = keyOf(w.group.serial, w.index), false
	w.step, w.left = work.program.start, 0
	w.launched, w.waveSync, w.divergence = 0, waveSync{}, divergence{}
	w.doubt.lanes = 0
	w.scratch.reset(uint64(work.Scratch.RoundUp(dwordBytes))*uint64(work.Program.WaveSize), inScratch)
	w.undefined.begin(work.SetVGPRs, work.SetSGPRs, work.program.has.Registers.SGPRs)
}

func (c *Checker) endWave(w *wave) {
	g := w.group
	w.ended = true
	w.settlePoll()
	g.live--
	if g.live == 0 {
		c.checkBarrierCounts(g)
		c.endGroup(g)
	}
}

func (c *Checker) endGroup(g *group) {
	q := g.work.queue
	q.knows = max(q.knows, g.seen)
	delete(g.work.running, g.serial)
	g.work = nil
	c.spare = append(c.spare, g)
}
