package report

import (
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run ./internal/manual ../../docs/counters.md

// counter is one row of counter_collection.csv for each dispatch.
type counter struct {
	sim.CounterInfo
	// value is in what the model counts, not yet in the unit. It is NaN where the counter does not apply.
	value func(*activity) float64
	field row // the name as a CSV field
}

// derivedCounter is worked out from those that the model counts.
type derivedCounter struct {
	// before is the counter that it comes before in the outputs; sim.NumCounters puts it last.
	before sim.Counter
	name   string
	// unitOf lends its unit, and whether it is timed.
	unitOf  sim.CounterInfo
	meaning string
	value   func(*activity) float64
}

var (
	timedCycles  = sim.CounterInfo{Unit: sim.CounterUnit{Name: "cycles", Size: 1}, Timed: true}
	timedPercent = sim.CounterInfo{Unit: sim.CounterUnit{Name: "percent", Size: 1}, Timed: true}
)

var derivedCounters = []derivedCounter{
	{sim.WaveCycles, "GRBM_GUI_ACTIVE", timedCycles, "the time from the dispatch's start to its end", (*activity).elapsed},
	{sim.MemoryWaitCycles, "SQ_WAIT_ANY", sim.WaveCycles.Info(), "the part of waves' lives spent at `s_waitcnt`, a barrier or `s_sleep`, or waiting for an instruction fetch; not that spent waiting to issue", (*activity).waitAny},
	{sim.NumCounters, "VALUBusy", timedPercent, "of the time, vector ALUs were busy", (*activity).valuBusy},
	{sim.NumCounters, "OccupancyPercent", timedPercent, "of all wave slots were in use, on average", (*activity).occupancy},
	{sim.NumCounters, "L2CacheHit", timedPercent, "of the requests to L2 hit", (*activity).l2Hit},
}

// waitAny leaves out the time that a full queue held a wave, which AMD counts in SQ_WAIT_INST_ANY.
func (a *activity) waitAny() float64 {
	return a.waiting() - a.of(sim.QueueWaitCycles) + a.of(sim.SleepCycles)
}

// counters lists those of package sim that have a name, and the derived ones.
var counters = func() (list []counter) {
	add := func(info sim.CounterInfo, value func(*activity) float64) {
		list = append(list, counter{info, value, row{}.text(info.Name)})
	}
	for c := range sim.NumCounters + 1 {
		for _, d := range derivedCounters {
			if d.before == c {
				info := d.unitOf
				info.Name = d.name
				info.Meaning = d.meaning
				add(info, d.value)
			}
		}
		if c < sim.NumCounters && c.Info().Name != "" {
			add(c.Info(), spent(c))
		}
	}
	return list
}()

// inUnit returns the counter's value as the outputs give it.
func (c *counter) inUnit(a *activity) float64 {
	if a.hardware.RDNA && c.RDNAUnit.Size != 0 {
		return c.value(a) / c.RDNAUnit.Size
	}
	return c.value(a) / c.Unit.Size
}

// CounterTable returns the manual's table of counters, in Markdown.
func CounterTable() string {
	var b strings.Builder
	b.WriteString("| Counter | Unit | Dispatches | Meaning |\n|---|---|---|---|\n")
	for _, c := range counters {
		unit := c.Unit.Name
		if c.RDNAUnit.Size != 0 {
			unit += "; on RDNA, " + c.RDNAUnit.Name
		}
		dispatches := "all"
		if c.Timed {
			dispatches = "timed"
		}
		if c.Sparse {
			dispatches += ", unless 0"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", c.Name, unit, dispatches, c.Meaning)
	}
	return b.String()
}

// counterRows is most of a run's output, so what the rows share is formatted once.
func (w *Writer) counterRows(d *sim.Dispatch, k *Kernel) {
	before := w.scratch[0][:0].uint(d.Correlation).uint(d.ID).agent(d.Agent).int(d.Queue).int(d.Process).int(d.Thread)
	before = before.uint(volume(d.Grid)).int(d.KernelID).fields(k.field).uint(volume(d.Workgroup)).resources(d)
	between := w.scratch[1][:0].span(d.Span).end().fields(before) // the end of a row and the start of the next, to copy at once
	w.scratch = [2]row{before, between}

	f := w.files[counterCollection]
	r := f.buf.fields(before)
	for i := range w.counters {
		c := &w.counters[i]
		if c.Timed && !d.Timed {
			continue
		}
		if v := c.inUnit(&k.last); finite(v) && (v != 0 || !c.Sparse) {
			r = r.fields(c.field).float(v).fields(between)
		}
	}
	f.put(r[:len(r)-len(before)])
}
