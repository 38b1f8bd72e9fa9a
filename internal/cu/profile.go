package cu

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The profile gives each instruction its cycles, its waits and its part of the counters. It changes no timing.

// profile is one thread's samples. They are sums, so it does not matter which thread took them.
type profile map[*shader.Op]*sample

type sample struct {
	kernel  string
	program *shader.Program
	sim.InstructionProfile
}

// sourcer is an Owner that knows the source lines of its code.
type sourcer interface {
	Source(memory.VAddr) (file, path string, line int)
}

// of returns the sample of one of a wave's instructions.
func (p profile) of(w *wave, op *shader.Op) *sample {
	s := p[op]
	if s != nil {
		return s
	}
	d := w.dispatch
	s = &sample{kernel: d.Name, program: w.Program}
	s.Offset = int64(op.Addr - d.Entry)
	if in, err := w.Program.Inst(op.Addr); err == nil {
		s.Text = in.String()
	}
	if owner, ok := d.Owner.(sourcer); ok { // now, since the code may be unloaded before the run ends
		s.File, s.Path, s.Line = owner.Source(op.Addr)
	}
	p[op] = s
	return s
}

// waveProfile is what the profile must remember of a wave.
type waveProfile struct {
	sampled sim.Cycles // up to when the profile has its time
	// issuers has the instruction behind each of the wave's completions.
	issuers [][shader.NumCounters]*shader.Op
	wait    wavetrace.Wait // since the last sample

	// These are set on a CU that is traced.
	traced   *wavetrace.Wave
	lastStep int
}

func (w *wave) beginProfile(now sim.Cycles) {
	if w.profiled == nil {
		w.profiled = new(waveProfile)
	}
	*w.profiled = waveProfile{sampled: now, issuers: w.profiled.issuers}
}

func (p *waveProfile) noteIssuer(k shader.Counter, slot uint8, op *shader.Op) {
	for len(p.issuers) <= int(slot) {
		p.issuers = append(p.issuers, [shader.NumCounters]*shader.Op{})
	}
	p.issuers[slot][k] = op
}

// sampleIssue is told that the wave's next instruction is issuing.
func (c *cluster) sampleIssue(w *wave, now sim.Cycles) {
	op := w.op
	s := c.profile.of(w, op)
	s.Count++
	switch op.Kind {
	case shader.VALU:
		s.Counters[sim.VALUCycles] += uint64(c.aluCycles[op.Row%shader.NumRows] << w.passShift)
		s.Lanes += c.activeLanes(w)
	case shader.Matrix, shader.VMEM, shader.Flat, shader.LDS:
		c.tally(w).share(&s.Counters)
		s.Lanes += c.activeLanes(w)
	case shader.SALU, shader.System, shader.Signal:
		s.Counters[sim.InstsSALU]++
	case shader.SMEM:
		s.Counters[sim.InstsSMEM]++
	case shader.Sleep:
		c.tally(w).share(&s.Counters)
	}
	if c.traced != nil {
		c.traceIssue(w, s, now)
	}
	w.profiled.charge(s, now)
}

// sampleRelease is told that the wave's barrier has opened.
func (c *cluster) sampleRelease(w *wave, now sim.Cycles) {
	if c.traced != nil {
		c.traceRelease(w, now)
	}
	w.profiled.charge(c.profile.of(w, w.op), now)
}

// charge gives an instruction the time since the last sample.
func (p *waveProfile) charge(s *sample, now sim.Cycles) {
	s.Cycles += uint64(now - p.sampled)
	p.sampled = now
	p.wait = wavetrace.Wait{}
}

// activeLanes counts those of the instruction that is issuing.
func (c *cluster) activeLanes(w *wave) uint64 {
	if w.op.Kind <= shader.Matrix { // an instruction before it, which has yet to execute, may set EXEC
		w.catchUp(c.env)
	}
	return uint64(bits.OnesCount64(uint64(w.Exec())))
}

// unitCounters are those that an instruction raises in its CU's units as it issues.
var unitCounters = []sim.Counter{
	sim.MFMACycles, sim.SleepCycles, sim.LDSCycles, sim.LDSConflictCycles, sim.LDSBytes, sim.InstsVMEMRead, sim.InstsVMEMWrite,
	sim.AddressCycles, sim.L1Accesses, sim.L1Writes, sim.L1ReadMisses, sim.L1ReadBytes, sim.L1WriteBytes,
}

// share adds to an instruction's counters what the tally has gained since the last instruction's.
func (t *tally) share(to *sim.Counters) {
	if t.profiled == nil {
		t.profiled = new(sim.Counters)
	}
	for _, k := range unitCounters {
		to[k] += t.count[k] - t.profiled[k]
		t.profiled[k] = t.count[k]
	}
}

// sampleStall charges a wait to the instruction at which the wave stands, and to those that it waits for.
func (c *cluster) sampleStall(w *wave, on sim.Counter, cycles sim.Cycles) {
	s := c.profile.of(w, w.op)
	s.Counters[on] += uint64(cycles)
	if w.state == parked {
		s.Counters[sim.RetryCycles] += uint64(cycles)
	}
	cause := s
	if k, ok := w.awaitedCounter(on, cycles); ok {
		cause = c.blameOperations(w, k, w.earliest+cycles)
	} else { // a fetch, a barrier, a full queue or a page fault
		s.CausedWait += uint64(cycles)
	}

	wait := &w.profiled.wait
	if cycles > wait.Cycles { // of two waits in a row, a trace names the longer
		wait.On = on
		wait.Cause = &cause.InstructionProfile
		if on == sim.LGKMWaitCycles && w.inLDS {
			wait.On = sim.LDSWaitCycles
		}
	}
	wait.From = w.earliest
	wait.Cycles += cycles
}

// countersOfWait has the wait counters that can be behind each kind of wait.
var countersOfWait = map[sim.Counter][]shader.Counter{
	sim.MemoryWaitCycles: {shader.VMCnt, shader.VSCnt},
	sim.LGKMWaitCycles:   {shader.LGKMCnt, shader.KMCnt},
}

// awaitedCounter returns the wait counter that has the operation whose end ended a wait, if one did.
func (w *wave) awaitedCounter(on sim.Counter, cycles sim.Cycles) (shader.Counter, bool) {
	if on != w.waitsOn {
		return 0, false
	}
	for _, k := range countersOfWait[on] {
		for i := w.counters[k].head; i != w.counters[k].tail; i++ {
			if w.completions[i%counterSlots][k] == w.earliest+cycles {
				return k, true
			}
		}
	}
	return 0, false
}

// blameOperations shares a wait among a counter's operations. They retire in order, so each
// gets the time by which it outlasted those before it. It returns the one that gets most.
func (c *cluster) blameOperations(w *wave, k shader.Counter, end sim.Cycles) (worst *sample) {
	var longest sim.Cycles
	at := w.earliest
	for i := w.counters[k].head; at < end; i++ {
		slot := i % counterSlots
		cycles := min(w.completions[slot][k], end) - at
		if cycles <= 0 {
			continue
		}
		s := c.profile.of(w, w.profiled.issuers[slot][k])
		s.CausedWait += uint64(cycles)
		at += cycles
		if cycles > longest {
			longest, worst = cycles, s
		}
	}
	return worst
}

// trafficProfile is what the memory system counted for each instruction. Only the thread that answers requests adds to it.
type trafficProfile map[codeAddress]*sim.Counters

type codeAddress struct {
	program *shader.Program
	pc      memory.VAddr
}

// profiledOutside is outside with a profile.
type profiledOutside struct {
	outside
	traffic trafficProfile
}

// Answer gives a request's instruction what the memory system counts meanwhile.
func (o profiledOutside) Answer(m *message) sim.Cycles {
	r := &m.Body
	fetch := r.kind == fillRequest && r.cluster.fills[r.first].cache == &o.Code
	if r.kind > fillRequest || fetch {
		return o.outside.Answer(m)
	}
	at := codeAddress{r.wave.Program, r.pc}
	sum := o.traffic[at]
	if sum == nil {
		sum = new(sim.Counters)
		o.traffic[at] = sum
	}
	before := r.tally.count
	soonest := o.outside.Answer(m)
	for k := range sum {
		sum[k] += r.tally.count[k] - before[k]
	}
	return soonest
}
