package report

import (
	"github.com/gfxsim/gfxsim/sim"
)

const giga = 1e9

// state is one way in which a wave spends cycles. Together they cover its whole life.
type state struct {
	column, label string
	cycles        func(*activity) float64
}

func spent(c sim.Counter) func(*activity) float64 {
	return func(a *activity) float64 { return a.of(c) }
}

var states = []state{
	{"Issue_Percent", "issue", func(a *activity) float64 { return a.of(sim.WaveCycles) - a.waiting() }},
	{"Memory_Wait_Percent", "memory wait", spent(sim.MemoryWaitCycles)},
	{"LDS_Wait_Percent", "LDS wait", spent(sim.LDSWaitCycles)},
	{"Scalar_Wait_Percent", "scalar wait",
		func(a *activity) float64 { return a.of(sim.LGKMWaitCycles) - a.of(sim.LDSWaitCycles) }},
	{"Barrier_Percent", "barrier", spent(sim.BarrierCycles)},
	{"Fetch_Wait_Percent", "fetch wait", spent(sim.FetchWaitCycles)},
	{"Dispatch_Percent", "dispatch", spent(sim.DispatchCycles)},
	{"Preempted_Percent", "preempted", spent(sim.PreemptedCycles)},
}

// ofLife returns cycles as a percentage of the waves' whole lives.
func (a *activity) ofLife(cycles float64) float64 {
	return 100 * cycles / (a.of(sim.WaveCycles) + a.of(sim.DispatchCycles) + a.of(sim.PreemptedCycles))
}

func (a *activity) seconds() float64 { return a.cycles / float64(a.hardware.Clock) }
func (a *activity) traffic() float64 { return a.of(sim.FetchBytes) + a.of(sim.WriteBytes) }

// ofPeak returns some traffic as a percentage of what a bandwidth could carry, or 0 if there is none.
func (a *activity) ofPeak(bytes float64, peak sim.Rate) float64 {
	if peak == 0 {
		return 0
	}
	return 100 * bytes / a.seconds() / float64(peak)
}

// memoryTraffic is what the GPU's own DRAM moved. It leaves out hits in L3, writes that L3 still holds, and other agents' memory.
func (a *activity) memoryTraffic() float64 { return a.of(sim.DRAMReadBytes) + a.of(sim.DRAMWriteBytes) }

// l3Reads is what was read through L3 in the dispatch's own time.
// The fabric is booked in pages of up to 128 lines' time, so a dispatch that saturates it may also fill the idle start of a page.
func (a *activity) l3Reads() float64 {
	const pageLines = 128
	h := a.hardware
	read := a.of(sim.L3ReadBytes)
	early := float64(pageLines*h.XCDs) * float64(h.L2Line)
	return min(read, max(read-early, a.seconds()*float64(h.L3Bandwidth)))
}

// memoryRoof returns the bytes a second beyond L2 if only the peaks of DRAM and L3 held this traffic back.
// It is DRAM's peak, unless L3 served a part.
func (a *activity) memoryRoof() float64 {
	h := a.hardware
	if a.traffic() == 0 {
		return float64(h.Bandwidth)
	}
	leastSeconds := max(a.memoryTraffic()/float64(h.Bandwidth), a.traffic()/float64(h.Bandwidth+h.L3Bandwidth+h.L3WriteBandwidth))
	if h.L3Bandwidth > 0 {
		leastSeconds = max(leastSeconds, a.l3Reads()/float64(h.L3Bandwidth))
	}
	return a.traffic() / leastSeconds
}

// computeRoof returns the GFLOP/s if every SIMD ran nothing but this mix of floating-point instructions.
func (a *activity) computeRoof() float64 {
	h := a.hardware
	return a.of(sim.FLOPs) / a.of(sim.FLOPCycles) * float64(h.CUs*h.SIMDs) * float64(h.Clock) / giga
}

// dramBusy returns device memory's traffic as a percentage of its peak.
func (a *activity) dramBusy() float64 { return a.ofPeak(a.memoryTraffic(), a.hardware.Bandwidth) }

// metric is a numeric column of kernel_analysis.csv.
type metric struct {
	column string
	value  func(*activity) float64
}

var metrics = []metric{
	{"OccupancyPercent", (*activity).occupancy},
	{"VALUBusy", (*activity).valuBusy},
	{"MfmaUtil", (*activity).mfmaBusy},
	{"LDSBankConflict", (*activity).ldsConflicts},
	{"L1CacheHit", (*activity).l1Hit},
	{"L2CacheHit", (*activity).l2Hit},
	{"L3CacheHit", func(a *activity) float64 { return a.share(sim.L3Hits, sim.L3Misses) }},
	{"TLB_Misses", spent(sim.TLBMisses)},
	{"FETCH_SIZE", func(a *activity) float64 { return a.of(sim.FetchBytes) / float64(sim.KiB) }},
	{"WRITE_SIZE", func(a *activity) float64 { return a.of(sim.WriteBytes) / float64(sim.KiB) }},
	{"Bandwidth_GBps", func(a *activity) float64 { return a.traffic() / a.seconds() / giga }},
	{"Memory_Roof_GBps", func(a *activity) float64 { return a.memoryRoof() / giga }},
	{"FLOPs", spent(sim.FLOPs)},
	{"Arithmetic_Intensity", func(a *activity) float64 { return a.of(sim.FLOPs) / a.traffic() }},
	{"GFLOPs", func(a *activity) float64 { return a.of(sim.FLOPs) / a.seconds() / giga }},
	{"Compute_Roof_GFLOPs", (*activity).computeRoof},
}

func (a *activity) ldsConflicts() float64 {
	return 100 * a.of(sim.LDSConflictCycles) / (a.cycles * float64(a.hardware.CUs))
}

func analysisColumns() string {
	columns := "Kernel_Name,Calls,Untimed_Calls,TotalDurationNs"
	for _, s := range states {
		columns += "," + s.column
	}
	for _, m := range metrics {
		columns += "," + m.column
	}
	return columns + ",Roofline_Bound,Max_Occupancy_Percent,Occupancy_Limit,Finding,DRAM_Percent"
}

func (r row) analysis(k *Kernel) row {
	r = r.fields(k.field).int(k.Calls).int(k.Untimed)
	if k.Calls == 0 {
		for range 1 + len(states) + len(metrics) + 3 {
			r = r.blank()
		}
		return r.text(k.Finding()).blank().end()
	}
	r = r.int(int(k.Total))
	for _, s := range states {
		r = r.float(k.sum.ofLife(s.cycles(&k.sum)))
	}
	for _, m := range metrics {
		r = r.float(m.value(&k.sum))
	}
	most, limit := k.occupancyLimit()
	return r.textIfAny(k.sum.roof()).float(most).text(limit).text(k.Finding()).float(k.sum.dramBusy()).end()
}

// roof names the lower roof at the kernel's arithmetic intensity, or nothing if it has no FLOPs.
func (a *activity) roof() string {
	switch {
	case a.Counters[sim.FLOPs] == 0:
		return ""
	case a.of(sim.FLOPs)*a.memoryRoof() < a.computeRoof()*giga*a.traffic():
		return "memory"
	}
	return "compute"
}

const gridLimit = "grid size"

// occupancyLimit returns the highest OccupancyPercent that the longest dispatch could reach, and what sets it.
func (k *Kernel) occupancyLimit() (percent float64, limit string) {
	h, d := k.sum.hardware, &k.typical
	waves, limit := float64(d.WavesPerCU*h.CUs), d.OccupancyLimit
	if all := float64(d.Counters[sim.Waves]); all < waves {
		waves, limit = all, gridLimit
	}
	return 100 * waves / float64(h.CUs*h.SIMDs*h.Slots), limit
}
