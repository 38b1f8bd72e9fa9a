package report

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// metric is a column of kernel_analysis.csv.
type metric struct {
	name  string
	value func(*activity) float64
}

func ofWaveCycles(c sim.Counter) func(*activity) float64 {
	return func(a *activity) float64 { return 100 * a.of(c) / a.of(sim.WaveCycles) }
}

var metrics = []metric{
	{"Issue_Percent", func(a *activity) float64 { return 100 - 100*a.waiting()/a.of(sim.WaveCycles) }},
	{"Memory_Wait_Percent", ofWaveCycles(sim.MemoryWaitCycles)},
	{"LDS_Scalar_Wait_Percent", ofWaveCycles(sim.LGKMWaitCycles)},
	{"Barrier_Percent", ofWaveCycles(sim.BarrierCycles)},
	{"Fetch_Wait_Percent", ofWaveCycles(sim.FetchWaitCycles)},
	{"OccupancyPercent", (*activity).occupancy},
	{"VALUBusy", (*activity).valuBusy},
	{"MfmaUtil", (*activity).mfmaBusy},
	{"L2CacheHit", (*activity).l2Hit},
}

func analysisColumns() string {
	columns := "Kernel_Name,Calls,Untimed_Calls,TotalDurationNs"
	for _, m := range metrics {
		columns += "," + m.name
	}
	return columns + ",Finding"
}

func (r row) analysis(k *Kernel) row {
	r = r.fields(k.field).int(k.Calls).int(k.Untimed).int(int(k.Total))
	for _, m := range metrics {
		r = r.float(m.value(&k.sum))
	}
	return r.text(k.Finding()).end()
}

// Finding says in a sentence what most limits the kernel.
func (k *Kernel) Finding() string {
	if k.Calls == 0 {
		return "not timed"
	}
	return fmt.Sprintf("its waves wait for %.0f%% of their time", 100*k.sum.waiting()/k.sum.of(sim.WaveCycles))
}
