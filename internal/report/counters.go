package report

import "github.com/gfxsim/gfxsim/sim"

// counter is one row of counter_collection.csv for each dispatch.
type counter struct {
	name  string
	timed bool // it exists only for timed dispatches
	// value returns NaN where the counter does not apply.
	value func(*activity) float64
}

// activity is what one dispatch did, or several together.
type activity struct {
	sim.Counters
	cycles   float64 // of the shader clock, from start to end
	hardware *Hardware
}

func (a *activity) of(c sim.Counter) float64 { return float64(a.Counters[c]) }

// counted reports a hardware event in AMD's unit for it, such as four cycles or 1 KiB.
func counted(name string, c sim.Counter, unit float64) counter {
	return counter{name, c >= sim.FirstTimedCounter, func(a *activity) float64 { return a.of(c) / unit }}
}

const quad = 4 // the SQ block counts time in units of four cycles

var counters = []counter{
	counted("SQ_WAVES", sim.Waves, 1),
	counted("SQ_WAVES_SAVED", sim.WavesSaved, 1),
	counted("SQ_WAVES_RESTORED", sim.WavesRestored, 1),
	counted("SQ_INSTS", sim.Insts, 1),
	counted("SQ_INSTS_VALU", sim.InstsVALU, 1),
	counted("SQ_INSTS_MFMA", sim.InstsMFMA, 1),
	counted("SQ_INSTS_SALU", sim.InstsSALU, 1),
	counted("SQ_INSTS_SMEM", sim.InstsSMEM, 1),
	counted("SQ_INSTS_LDS", sim.InstsLDS, 1),
	counted("SQ_INSTS_VMEM_RD", sim.InstsVMEMRead, 1),
	counted("SQ_INSTS_VMEM_WR", sim.InstsVMEMWrite, 1),
	counted("SQ_INSTS_BRANCH", sim.InstsBranch, 1),
	{"GRBM_GUI_ACTIVE", true, func(a *activity) float64 { return a.cycles }},
	counted("SQ_WAVE_CYCLES", sim.WaveCycles, quad),
	{"SQ_WAIT_ANY", true, func(a *activity) float64 { return a.waiting() / quad }},
	counted("SQ_ACTIVE_INST_VALU", sim.VALUCycles, quad),
	counted("SQ_VALU_MFMA_BUSY_CYCLES", sim.MFMACycles, 1),
	counted("SQ_LDS_BANK_CONFLICT", sim.LDSConflictCycles, 1),
	counted("TCP_TOTAL_CACHE_ACCESSES", sim.L1Accesses, 1),
	counted("TCP_TCC_READ_REQ", sim.L1ReadMisses, 1),
	counted("TCP_TCC_WRITE_REQ", sim.L1Writes, 1),
	counted("TCC_HIT", sim.L2Hits, 1),
	counted("TCC_MISS", sim.L2Misses, 1),
	counted("FETCH_SIZE", sim.FetchBytes, float64(sim.KiB)),
	counted("WRITE_SIZE", sim.WriteBytes, float64(sim.KiB)),
	{"VALUBusy", true, (*activity).valuBusy},
	{"OccupancyPercent", true, (*activity).occupancy},
	{"L2CacheHit", true, (*activity).l2Hit},
}

func (a *activity) waiting() float64 {
	return a.of(sim.MemoryWaitCycles) + a.of(sim.LGKMWaitCycles) + a.of(sim.BarrierCycles) + a.of(sim.FetchWaitCycles)
}

// simdCycles is the time that all SIMDs together had.
func (a *activity) simdCycles() float64 { return a.cycles * float64(a.hardware.CUs*a.hardware.SIMDs) }

func (a *activity) valuBusy() float64 { return 100 * a.of(sim.VALUCycles) / a.simdCycles() }
func (a *activity) mfmaBusy() float64 { return 100 * a.of(sim.MFMACycles) / a.simdCycles() }
func (a *activity) occupancy() float64 {
	return 100 * a.of(sim.WaveCycles) / (a.simdCycles() * float64(a.hardware.Slots))
}
func (a *activity) l2Hit() float64 { return a.share(sim.L2Hits, sim.L2Misses) }

// share returns the first count as a percentage of both.
func (a *activity) share(part, rest sim.Counter) float64 {
	return 100 * a.of(part) / (a.of(part) + a.of(rest))
}

var counterFields = func() (fields []row) {
	for _, c := range counters {
		fields = append(fields, row{}.text(c.name))
	}
	return fields
}()

// counterRows is most of a run's output, so what the rows share is formatted once.
func (w *Writer) counterRows(d *sim.Dispatch, k *Kernel) {
	before := w.scratch[0][:0].uint(d.Correlation).uint(d.ID).agent(d.Agent).int(d.Queue).int(d.Process).int(d.Thread)
	before = before.uint(volume(d.Grid)).int(d.KernelID).fields(k.field).uint(volume(d.Workgroup)).resources(d)
	after := w.scratch[1][:0].span(d.Span).end()
	w.scratch = [2]row{before, after}

	f := w.files[counterCollection]
	r := f.buf
	for i, c := range counters {
		if c.timed && !d.Timed {
			continue
		}
		if v := c.value(&k.last); finite(v) {
			r = r.fields(before).fields(counterFields[i]).float(v).fields(after)
		}
	}
	f.put(r)
}
