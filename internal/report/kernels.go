package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// Kernel sums up the dispatches of one kernel. Durations and counters are of the timed ones.
type Kernel struct {
	Name           string
	Calls, Untimed int
	Total          int64 // nanoseconds, as kernel_trace.csv gives them

	shortest, longest int64
	mean, squares     float64      // Welford's running moments
	typical           sim.Dispatch // the longest dispatch, whose shape the analysis reports
	sum, last         activity
	workgroups        float64
	first             int64 // the duration of the first timed dispatch
	firstFetchWait    float64
	instructions      []*instruction // under a profile
	found             []finding      // once the run has ended
	estimates         estimates

	field row    // the name as a CSV field
	json  []byte // and as a JSON string
}

type kernelSet struct {
	byName map[string]*Kernel
	list   []*Kernel
}

func (s *kernelSet) add(d *sim.Dispatch, h *Hardware) *Kernel {
	k := s.byName[d.Kernel]
	if k == nil {
		if s.byName == nil {
			s.byName = map[string]*Kernel{}
		}
		k = &Kernel{Name: d.Kernel, shortest: math.MaxInt64, sum: activity{hardware: h}, field: row{}.text(d.Kernel), json: quoteJSON(d.Kernel)}
		s.byName[d.Kernel], s.list = k, append(s.list, k)
	}
	k.last = activityOf(d, h)
	if !d.Timed {
		k.Untimed++
		return k
	}
	ns := d.End.Nanoseconds() - d.Start.Nanoseconds()
	k.Calls++
	if k.Calls == 1 {
		k.first, k.firstFetchWait = ns, k.last.of(sim.FetchWaitCycles)
	}
	k.workgroups += workgroupsOf(d)
	if ns >= k.longest {
		k.longest, k.typical = ns, *d
	}
	k.Total, k.shortest = k.Total+ns, min(k.shortest, ns)
	step := float64(ns) - k.mean
	k.mean += step / float64(k.Calls)
	k.squares += float64(step * (float64(ns) - k.mean)) // the conversion forbids fusing, which only some hosts do
	k.estimates.add(d)
	k.sum.Add(&d.Counters)
	k.sum.cycles += k.last.cycles
	return k
}

func activityOf(d *sim.Dispatch, h *Hardware) activity {
	return activity{d.Counters, math.Round(d.Duration().Seconds() * float64(h.Clock)), h}
}

// cutShort stands for the kernel in the counters and timeline of a dispatch that did not end. Those have no Kind, so its name says so.
func cutShort(d *sim.Dispatch, h *Hardware) *Kernel {
	name := fmt.Sprintf("%s [%s]", d.Kernel, d.Cut)
	return &Kernel{Name: name, last: activityOf(d, h), field: row{}.text(name), json: quoteJSON(name)}
}

// sorted returns the kernels, largest total first.
func (s *kernelSet) sorted() []*Kernel {
	slices.SortStableFunc(s.list, func(a, b *Kernel) int { return cmp.Compare(b.Total, a.Total) })
	return s.list
}

func totalOf(kernels []*Kernel) (ns int64) {
	for _, k := range kernels {
		ns += k.Total
	}
	return ns
}

func (w *Writer) kernelTables(kernels []*Kernel) {
	stats := w.files[kernelStats]
	analysis := w.files[kernelAnalysis]
	total := totalOf(kernels)
	for _, k := range kernels {
		k.found = k.findings()
		if k.Calls > 0 {
			r := stats.buf.fields(k.field).int(k.Calls).int(int(k.Total)).float(float64(k.Total) / float64(k.Calls))
			r = r.float(100 * float64(k.Total) / float64(total)).int(int(k.shortest)).int(int(k.longest))
			stats.put(r.float(math.Sqrt(k.squares / float64(max(k.Calls-1, 1)))).end())
			w.files[kernelMemory].put(w.files[kernelMemory].buf.levelRows(k))
			w.files[findingsCSV].put(w.files[findingsCSV].buf.findingRows(k))
		}
		analysis.put(analysis.buf.analysis(k))
	}
}
