package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/sim"
)

// sampledMode is the Run.Mode whose directory has estimatesTable.
const sampledMode = "sampled"

var estimatesTable = table{"estimates.csv",
	"Kernel_Name,Calls,Timed_Calls,Stretched_Calls,Similar_Calls,Replayed_Calls,TotalDurationNs,Bound_Ns,Bound_Percent,Timed_Instructions_Percent"}

// Sampling sums up how far the times of a run in sampled mode may be from timing mode's.
type Sampling struct {
	KernelBoundNs    int64 `json:"kernel_bound_ns"`    // of KernelNs
	SimulatedBoundNs int64 `json:"simulated_bound_ns"` // of SimulatedNs
	// KernelInstructions counts those of replayed dispatches too, which did not run.
	KernelInstructions uint64 `json:"kernel_instructions"`
	TimedInstructions  uint64 `json:"timed_instructions"`
}

// Plus adds up the figures of two processes. Either may be nil.
func (s *Sampling) Plus(other *Sampling) *Sampling {
	if s == nil {
		return other
	}
	if other == nil {
		return s
	}
	return &Sampling{s.KernelBoundNs + other.KernelBoundNs, s.SimulatedBoundNs + other.SimulatedBoundNs,
		s.KernelInstructions + other.KernelInstructions, s.TimedInstructions + other.TimedInstructions}
}

// estimates sums up how the dispatches of a kernel came by their times.
// Bounds add up, since the estimates of one kernel tend to err in the same direction.
type estimates struct {
	stretched, similar, replayed int
	bound                        sim.Time
	instructions, timed          uint64
}

func (e *estimates) add(d *sim.Dispatch) {
	all, timed := d.Counters[sim.Insts], d.Estimate.TimedInstructions
	switch d.Estimate.Method {
	case sim.Stretches:
		e.stretched++
	case sim.Similar:
		e.similar++
	case sim.Replayed:
		e.replayed++
	default:
		timed = all
	}
	e.bound += d.Estimate.Bound
	e.instructions += all
	e.timed += timed
}

func percent[T int64 | uint64](part, whole T) float64 {
	return 100 * float64(part) / float64(max(whole, 1))
}

// shortcuts follows the estimates of the runtime's own work, which has no dispatch.
type shortcuts struct {
	bound sim.Time
	until sim.Time // the end of the latest
}

func (s *shortcuts) add(r *sim.Shortcut) {
	s.bound += r.Bound
	s.until = max(s.until, r.End)
}

// closeEstimates writes estimates.csv, and gives the run its bounds.
func (w *Writer) closeEstimates(kernels []*Kernel) error {
	if w.run.Mode != sampledMode {
		return nil
	}
	total := &Sampling{}
	r := header(strings.Split(estimatesTable.columns, ","))
	for _, k := range kernels {
		e, bound := &k.estimates, k.estimates.bound.Nanoseconds()
		r = r.fields(k.field).int(k.Calls).int(k.Calls - e.stretched - e.similar - e.replayed).int(e.stretched).int(e.similar).int(e.replayed)
		r = r.int(int(k.Total)).int(int(bound)).float(percent(bound, k.Total)).float(percent(e.timed, e.instructions)).end()
		total = total.Plus(&Sampling{bound, bound, e.instructions, e.timed})
	}
	total.SimulatedBoundNs += w.shortcuts.bound.Nanoseconds()
	w.run.Sampling = total
	return atomicfile.Write(filepath.Join(w.dir, estimatesTable.name), func(out io.Writer) error {
		_, err := out.Write(r)
		return err
	})
}

// describeSampling says what share of a run was timed, and what its totals may be off by.
func describeSampling(run *Run) string {
	s := run.Sampling
	simulated := fmt.Sprintf("simulated time is %s ±%.1f%%", nanos(run.SimulatedNs), percent(s.SimulatedBoundNs, run.SimulatedNs))
	if run.Status != Complete { // a launch gets its bound when it ends
		simulated = "simulated time has no bound, since the run did not complete"
	}
	if s.KernelInstructions == 0 {
		return simulated
	}
	return fmt.Sprintf("%.3g%% of the kernels' instructions were timed; kernel time is %s ±%.1f%%, and %s",
		percent(s.TimedInstructions, s.KernelInstructions), nanos(run.KernelNs), percent(s.KernelBoundNs, run.KernelNs), simulated)
}

// withBounds adds the columns of sampled mode to the summary's table of kernels.
func (s Summary) withBounds(rows [][]string) [][]string {
	if s.Run.Sampling == nil {
		return rows
	}
	rows[0] = append(rows[0], "Bound", "Timed")
	for i := range rows[1:] {
		k := s.Kernels[i]
		e := &k.estimates
		rows[i+1] = append(rows[i+1], fmt.Sprintf("±%.1f%%", percent(e.bound.Nanoseconds(), k.Total)), fmt.Sprintf("%.3g%%", percent(e.timed, e.instructions)))
	}
	return rows
}
