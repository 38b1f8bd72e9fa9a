package cp

import (
	"cmp"
	"fmt"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// SaveArea is the size of a queue's context save area, by the driver's formulas.
type SaveArea struct {
	// For each XCD: the most waves, and the bytes of their control stack and of their state.
	Waves       int
	Stack, Data sim.Bytes
	// Total is the allocation, with the debugger's part, for all XCDs.
	Total sim.Bytes
}

// SaveAreaOf returns the size of a save area on a GPU.
func SaveAreaOf(t isa.Target, l cu.Layout, c cu.Config) SaveArea {
	const (
		stackHeader   = 48
		scalarState   = (16 + 4) * sim.KiB // SGPRs and hardware registers of a CU
		debuggerBytes = 32
	)
	cwsr := t.Features().CWSR
	s := SaveArea{Waves: cwsr.WavesPerCU * l.CUs}
	if cwsr.WavesPerEngine != 0 {
		s.Waves = min(s.Waves, cwsr.WavesPerEngine*l.Engines*l.XCDs)
	}
	s.Stack = (stackHeader + sim.Bytes(s.Waves)*stackEntry(t)).RoundUp(memory.PageSize)
	if cwsr.StackLimit != 0 {
		s.Stack = min(s.Stack, sim.Bytes(cwsr.StackLimit))
	}
	// Only a CU larger than any that exists needs more than the driver's constant.
	scalar := max(scalarState, sim.Bytes(c.SIMDs*(4*min(c.SGPRs, c.Slots*len(shader.Wave{}.S))+c.Slots*hardwareBytes)))
	s.Data = (sim.Bytes(l.CUs) * (sim.Bytes(c.SIMDs)*c.VGPRFile + c.LDS.Size + scalar)).RoundUp(memory.PageSize)
	s.Total = ((s.Stack + s.Data + debuggerBytes*sim.Bytes(s.Waves)) * sim.Bytes(l.XCDs)).RoundUp(memory.PageSize)
	return s
}

// stackEntry is what a wave adds to the control stack.
func stackEntry(t isa.Target) sim.Bytes { return sim.Bytes(t.Features().CWSR.StackEntry) }

// A wave's record is its VGPRs, its SGPRs, and these hardware registers, in dwords.
// The workgroup's LDS follows the record of its first wave.
const (
	savedM0       = 0
	savedPC       = 1
	savedExec     = 3
	savedStatus   = 5 // SCC is bit 0, and the level of s_setprio starts at statusPriority
	savedMode     = 7
	savedSpecial  = 8 // FLAT_SCRATCH, XNACK_MASK and VCC
	savedScratch  = 14
	savedTTMP     = 16
	hardwareBytes = 128

	statusPriority = 3
	statusBarrier  = 1 // two bits, where hardware keeps one and the workgroup's count of signals
)

// context is a workgroup's entry in the control stack: where its records are, and of which waves.
type context struct {
	offset sim.Bytes // in the save area
	waves  []uint8   // the number of each in the workgroup
	unit   *cu.Unit  // that it last ran on
}

// recordSizes returns the bytes of a wave's VGPRs and SGPRs, and of the LDS.
func (l *launch) recordSizes() (vgprs, sgprs, lds sim.Bytes) {
	d := &l.dispatch
	return sim.Bytes(4 * d.WaveSize * d.Registers), sim.Bytes(4 * d.SGPRs), d.LDS.RoundUp(4)
}

// recordAt returns the offset of the record of a context's ith wave; that of one past the last is its end.
func (c *context) recordAt(l *launch, i int) sim.Bytes {
	vgprs, sgprs, lds := l.recordSizes()
	return c.offset + sim.Bytes(i)*(vgprs+sgprs+hardwareBytes) + sim.Bytes(min(i, 1))*lds
}

// save writes the stopped workgroups to the save area, and starts timing their way there.
func (q *queue) save() {
	p := q.cp
	size := SaveAreaOf(p.gpu.Target, p.gpu.Layout, p.gpu.Config)
	next := size.Stack * sim.Bytes(p.gpu.Layout.XCDs)
	// New workgroups wait for the saved ones. So if any is still saved, all have records to reuse.
	reuse := q.savedCount > 0
	for a := range q.groups(stopped) {
		if q.area == nil {
			p.Warn(sim.WarnNotModelled, "waves were preempted; their save and restore times follow from the bytes that move, and have not been compared with hardware")
			var err error
			if q.area, err = q.process.space.Alloc(size.Total, sim.Host, vm.Simulated); err != nil {
				q.process.halt(a.job.fault(fmt.Errorf("allocating the queue's save area: %w", err)))
				return
			}
		}
		g := a.group()
		c, live := cmp.Or(g.context, &context{}), make([]uint8, 0, g.placed.Len())
		if !reuse {
			c.offset = next
		}
		for i := range g.placed.Len() {
			if w := g.placed.Wave(i); w != nil {
				c.store(a.job, len(live), w)
				live = append(live, uint8(g.waveIndex(i)))
			}
		}
		c.waves = live
		c.unit = g.placed.Unit
		g.context = c
		next = c.recordAt(&a.job.launch, len(live))
		q.preemption.Bytes += next - c.offset + sim.Bytes(len(live))*stackEntry(p.gpu.Target)
		p.mover.add(a)
	}
}

// store writes the record of the context's ith wave.
func (c *context) store(j *job, i int, w *shader.Wave) {
	_, sgprs, lds := j.recordSizes()
	b := j.queue.area.Data[c.recordAt(&j.launch, i):]
	for r := range w.V {
		b = putWords(b, w.V[r][:j.dispatch.WaveSize])
	}
	b = putWords(b, w.S[:sgprs/4])

	var hw [hardwareBytes / 4]uint32
	hw[savedM0] = w.S[shader.M0]
	hw[savedStatus] = flag(w.SCC, 1) | uint32(w.Priority)<<statusPriority
	hw[savedMode] = w.Mode
	hw[savedPC], hw[savedPC+1] = uint32(w.PC.Addr), uint32(w.PC.Addr>>32)
	hw[savedScratch], hw[savedScratch+1] = uint32(w.Scratch), uint32(w.Scratch>>32)
	copy(hw[savedExec:], w.S[shader.Exec:])
	copy(hw[savedSpecial:], w.S[shader.FlatScratch:shader.TTMP])
	copy(hw[savedTTMP:], w.S[shader.TTMP:shader.M0])
	hw[savedStatus] |= uint32(w.Barrier) << statusBarrier
	b = putWords(b, hw[:])
	if i == 0 {
		copy(b[:lds], w.LDS)
	}
}

// load is the reverse of store.
func (c *context) load(j *job, i int, w *shader.Wave) {
	_, sgprs, lds := j.recordSizes()
	b := j.queue.area.Data[c.recordAt(&j.launch, i):]
	for r := range w.V {
		b = getWords(w.V[r][:j.dispatch.WaveSize], b)
	}
	b = getWords(w.S[:sgprs/4], b)

	var hw [hardwareBytes / 4]uint32
	b = getWords(hw[:], b)
	if i == 0 {
		copy(w.LDS, b[:lds])
	}
	w.S[shader.M0] = hw[savedM0]
	w.SCC = hw[savedStatus]&1 != 0
	w.Mode = hw[savedMode]
	w.PC = w.Program.At(memory.VAddr(hw[savedPC]) | memory.VAddr(hw[savedPC+1])<<32)
	w.Scratch = memory.VAddr(hw[savedScratch]) | memory.VAddr(hw[savedScratch+1])<<32
	copy(w.S[shader.Exec:], hw[savedExec:])
	copy(w.S[shader.FlatScratch:shader.TTMP], hw[savedSpecial:])
	copy(w.S[shader.TTMP:shader.M0], hw[savedTTMP:])
	w.Priority = uint8(hw[savedStatus] >> statusPriority & 3)
	w.Barrier = shader.BarrierState(hw[savedStatus] >> statusBarrier & 3)
}

// putWords and getWords return the rest of b.
func putWords(b []byte, words []uint32) []byte { return b[copy(b, raw.Bytes(words)):] }
func getWords(words []uint32, b []byte) []byte { return b[copy(raw.Bytes(words), b):] }

// SavedWave says where in its process's memory a saved wave's state is, as a debugger would find it.
type SavedWave = firmware.SavedWave

func (q *queue) SavedWaves() []SavedWave {
	var waves []SavedWave
	for a := range q.groups(saved) {
		g, l := a.group(), &a.job.launch
		vgprs, sgprs, lds := l.recordSizes()
		for i, n := range g.context.waves {
			at := q.area.Base.Add(g.context.recordAt(l, i))
			waves = append(waves, SavedWave{Kernel: a.job.record.Kernel, Workgroup: g.id, Wave: int(n), Lanes: l.dispatch.WaveSize,
				VGPRs: at, SGPRs: at.Add(vgprs), PC: at.Add(vgprs + sgprs + 4*savedPC), LDS: q.area.Base.Add(g.context.recordAt(l, 1) - lds)})
		}
	}
	return waves
}
