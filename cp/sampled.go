package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// In sampled mode a sampler decides when a kernel's waves are timed, and when it ends. None of this file is hardware.

// sampledKernel is a job as the sampler sees it.
type sampledKernel job

// beginSampled hands a kernel to the sampler, which starts it or not.
func (j *job) beginSampled() {
	q, p := j.queue, j.queue.cp
	d := sampling.Description{
		Shape: sampling.Shape{
			Program: j.kernel.program, Units: &q.placement.allowed, Workgroup: j.packet.Workgroup,
			LDS: j.packet.LDS, Scratch: j.packet.Scratch,
		},
		Acquire: j.packet.Acquire, Release: j.packet.Release,
		Grid: j.packet.Grid, Workgroups: j.total,
		Waves:     int(min(j.total*uint64(j.abi.waves), uint64(j.record.WavesPerCU*len(p.gpu.Units)*p.gpu.Units[0].CUs))),
		Contested: q.state != mapped || !j.packet.Barrier || q.overtaken() || q.process.space.FaultsOnDemand(),
	}
	if q.process.space.FaultsOnDemand() {
		p.Warn(sim.WarnEstimated, "a kernel's time depends on its page faults, so sampled mode times in full the kernels of a process that has unified memory and XNACK on")
	}
	d.Private = j.privateRanges()
	if arguments := d.Private[0]; arguments.Region != nil {
		d.Arguments = arguments.Extent.Of(arguments.Region.Data)
	}
	j.sampled = p.Sampler.Admit((*sampledKernel)(j), p.gpu.Memory, d, &j.record)
	j.log = j.sampled.Log()
	j.sampled.Begin()
}

// privateRanges returns the memory that only this launch uses: its arguments, its packet and its scratch.
func (j *job) privateRanges() (ranges [3]shader.PrivateRange) {
	q := j.queue
	private := func(a memory.VAddr, n sim.Bytes) shader.PrivateRange {
		r := q.process.space.Find(a)
		if r == nil {
			return shader.PrivateRange{}
		}
		start := uint64(a - r.Base)
		return shader.PrivateRange{Region: r, Extent: extents.Extent{Start: start, End: min(start+uint64(n), uint64(len(r.Data)))}}
	}
	const widestLoad = 16 // to which a compiler may widen its last load of arguments
	ranges[0] = private(j.packet.Kernarg, max(sim.Bytes(j.kernel.KernargSize), 4*sim.Bytes(j.kernel.PreloadOffset+j.kernel.PreloadLength)).RoundUp(widestLoad))
	ranges[1] = private(q.slotAddr(j.index), aql.PacketSize)
	if j.scratch != nil {
		ranges[2] = private(j.scratch.Base, j.scratch.Size)
		ranges[2].Writable = true
	}
	return ranges
}

// overtaken reports whether the next packet is one that does not wait for those before it.
func (q *queue) overtaken() bool {
	if q.next == q.write {
		return false
	}
	kind, barrier := aql.Header(q.slotBytes(q.next))
	return kind == aql.KernelDispatch && !barrier
}

// eachSampled calls f for the queue's kernels that the sampler has.
func (q *queue) eachSampled(f func(*sampling.Launch)) {
	if q.cp.Sampler == nil {
		return
	}
	for _, j := range slices.Clone(q.jobs) {
		if j.sampled != nil {
			f(j.sampled)
		}
	}
}

func (k *sampledKernel) Start() {
	if k.stage == running {
		k.queue.begin((*job)(k))
	}
}

func (k *sampledKernel) Skip() {
	q := k.queue
	k.ended = k.total
	(*job)(k).noteProgress()
	(*job)(k).finish()
	q.front = nil
	q.step.By(q.cp.Now())
}

func (k *sampledKernel) FastForward(p sampling.Pace) {
	wasTimed := !k.dispatch.Functional
	k.queue.cp.gpu.FastForward(&k.dispatch, cu.Pace(p))
	if wasTimed {
		k.switchGroups()
	}
}

func (k *sampledKernel) Time() {
	k.queue.cp.gpu.SoFar(&k.dispatch) // what was not timed is counted as such
	k.dispatch.Functional = false
	k.switchGroups()
}

// switchGroups stops the workgroups, so that each can start again in the dispatch's new mode.
func (k *sampledKernel) switchGroups() {
	for i := range k.groups {
		if g := &k.groups[i]; g.state == started && !g.switching {
			g.switching = true
			g.placed.Stop()
		}
	}
}

// restart starts a workgroup that switchGroups stopped. Its waves enter as fast as new ones would.
func (j *job) restart(placed *cu.Workgroup) {
	q, p := j.queue, j.queue.cp
	at := p.Now()
	if engine := &p.engines[p.engineOf(placed.Unit)]; !j.dispatch.Functional {
		at = max(at, engine.free)
		engine.free = at + sim.Time(placed.Len())*p.waveTime
	}
	q.lastStart = max(q.lastStart, at)
	placed.Start(at)
}

func (k *sampledKernel) Progress() sampling.Progress {
	counters, waves := k.queue.cp.gpu.SoFar(&k.dispatch)
	p := sampling.Progress{Counters: *counters, Waves: waves, Ended: k.ended}
	if k.queue.job == (*job)(k) {
		p.Unplaced = k.queue.unplaced
	}
	return p
}
