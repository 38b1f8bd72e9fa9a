package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// A kernel's time has three parts: the fixed cost of its launches, the time that its busiest resource
// works, and the rest, in which its waves wait with nothing full. findings_waits.go explains the rest.

// finding is one reason that a kernel takes as long as it does.
type finding struct {
	cause string
	// percent is how much of the kernel's time it explains.
	percent float64
	// words follow "it is".
	words string
	// mereLoad says that it is only how busy a resource is, with no fault of the kernel's to mend.
	mereLoad bool
	// key is the machine's value that would relieve it, if there is one.
	key string
	// weigh says how much an instruction has to do with it. It is nil if none has.
	weigh func(*instruction) float64
}

const (
	mostFindings = 3
	// notable is the least percentage for any finding but the first.
	notable = 15
	// binding is the percentage below which a resource's speed hardly matters, since waves seldom queue for it.
	binding = 50
	// nearlyFull is the percentage from which a resource explains the waves' waits.
	nearlyFull = 70
	// near is how close to the first finding a resource must come to be named as the next limit.
	near = 0.75
)

// Finding says what most limits the kernel, in words that follow "it is".
func (k *Kernel) Finding() string {
	if len(k.found) > 0 {
		return k.found[0].words
	}
	return "not timed"
}

// findings returns up to three, the weightiest first, each of another cause.
func (k *Kernel) findings() (found []finding) {
	if k.Calls == 0 {
		return nil
	}
	launch := k.launchFinding()
	waves, workgroups := k.dispatcherFindings()
	all := []finding{launch, waves, workgroups}
	busiest := max(waves.percent, workgroups.percent)
	for i := range resources {
		f, ofGPU := k.resourceFinding(&resources[i])
		if finite(ofGPU) {
			all = append(all, f)
			busiest = max(busiest, ofGPU)
		}
	}
	if busiest < binding {
		busiest = 0
	}
	all = append(all, k.waitFindings(max(100-launch.percent-busiest, 0), busiest >= nearlyFull)...)

	all = slices.DeleteFunc(all, func(f finding) bool { return !finite(f.percent) || f.mereLoad && f.percent < binding })
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.percent, a.percent) })
	found = all[:1:1]
	for _, f := range all[1:] {
		repeats := slices.ContainsFunc(found, func(earlier finding) bool { return earlier.cause == f.cause })
		matters := f.percent >= notable && (!f.mereLoad || f.percent >= near*found[0].percent)
		if len(found) < mostFindings && matters && !repeats {
			found = append(found, f)
		}
	}
	return found
}

// ofTime returns cycles as a percentage of the kernel's. Work that outlasts the kernel, such as writes that DRAM has accepted, is cut off.
func (a *activity) ofTime(cycles float64) float64 { return min(100*cycles/max(a.cycles, 1), 100) }

func (k *Kernel) launchFinding() finding {
	a, h := &k.sum, k.sum.hardware
	percent := a.ofTime(a.inCycles(float64(k.Calls)*float64(h.Starting+h.Ending), 1))
	key := "gpu.cp.dispatch_latency"
	if h.Ending > h.Starting {
		key = "gpu.cp.completion_latency"
	}
	return finding{
		cause: "launch", percent: percent, key: key,
		words: fmt.Sprintf("too short for its launch: starting and ending it takes %.0f%% of the time", percent),
	}
}

// dispatcherFindings has one for the pace of waves, and one for that of workgroups.
func (k *Kernel) dispatcherFindings() (waves, workgroups finding) {
	a, h := &k.sum, k.sum.hardware
	paced := func(what, key string, cycles float64) finding {
		percent := a.ofTime(cycles)
		words := fmt.Sprintf("bound by the dispatcher: its %s are so short that starting them takes %.0f%% of the time", what, percent)
		return finding{cause: causeDispatch, percent: percent, words: words, key: key, mereLoad: true}
	}
	waves = paced("waves", "gpu.cp.wave_cycles", a.of(sim.Waves)*h.WaveCycles/float64(max(h.Engines, 1)))
	workgroups = paced("workgroups", "gpu.cp.workgroup_cycles", k.workgroups*h.WorkgroupCycles/float64(max(h.XCDs, 1)))
	return waves, workgroups
}

// inUse returns how many of a resource the longest dispatch is large enough to use, and how many there are.
func (k *Kernel) inUse(e extent) (used, all float64) {
	h := k.sum.hardware
	cus := workgroupsOf(&k.typical)
	waves := float64(k.typical.Counters[sim.Waves])
	if h.RDNA { // a workgroup spreads over a pair
		cus = min(2*cus, waves)
	}
	cus = min(cus, float64(h.CUs))
	switch e {
	case inEachCU:
		return cus, float64(h.CUs)
	case inEachSIMD:
		return min(waves, cus*float64(h.SIMDs)), float64(h.CUs * h.SIMDs)
	}
	return 1, 1
}

func workgroupsOf(d *sim.Dispatch) float64 {
	n := 1.0
	for i, items := range d.Grid {
		size := uint64(max(d.Workgroup[i], 1))
		n *= float64((uint64(items) + size - 1) / size)
	}
	return n
}

// resourceFinding says how busy a resource is where the kernel runs. It also returns the percentage over the whole GPU.
func (k *Kernel) resourceFinding(r *resource) (f finding, ofGPU float64) {
	a := &k.sum
	used, all := k.inUse(r.extent)
	busy := r.busy(a)
	if !finite(busy) { // the machine lacks it
		return f, busy
	}
	f = finding{cause: r.cause, percent: a.ofTime(busy / used), key: r.keyFor(a)}
	f.weigh = func(in *instruction) float64 { return r.busy(&in.activity) }
	load := fmt.Sprintf("%s busy %.0f%% of the time", r.subject, f.percent)
	if used < all {
		load += " where it runs"
	}
	f.words = r.bound + ": " + load

	const muchOfLDS = 0.25
	switch lanes := k.activeLanes(); {
	case r.isUncoalesced(a):
		f.cause = causeUncoalesced
		f.words = fmt.Sprintf("uncoalesced: %s, and %s", a.describeScatter(), load)
		f.weigh = func(in *instruction) float64 { return r.busy(&in.activity) * (1 - 1/in.scatter()) }
		if r.key == addressKey { // no width speeds up the lookups of scattered lines
			f.key = "gpu.cus"
		}
	case r.cause == causeLDS && r.extent == inEachCU && a.of(sim.LDSConflictCycles) >= muchOfLDS*a.of(sim.LDSCycles):
		f.cause = "bank-conflicts"
		f.words = fmt.Sprintf("bound by LDS bank conflicts, which take %.0f%% of the time; in all, %s", a.ofTime(a.of(sim.LDSConflictCycles)/used), load)
		f.weigh = func(in *instruction) float64 { return in.of(sim.LDSConflictCycles) }
	case r.cause == causeVectorALU && lanes <= float64(a.hardware.WaveSize)/2:
		f.words += fmt.Sprintf(", with only %.0f lanes active", lanes)
	default:
		f.mereLoad = true
	}
	return f, a.ofTime(busy / all)
}

const findingColumns = "Kernel_Name,Rank,Cause,Percent,Finding,Machine_Key,Offset,Instruction,File,Line"

func (r row) findingRows(k *Kernel) row {
	for i, f := range k.found {
		r = r.fields(k.field).int(i + 1).text(f.cause).float(f.percent).text(f.words).textIfAny(f.key)
		if in := k.culprit(f.weigh); in != nil {
			r = r.int(int(in.Offset)).text(in.Text).source(in.InstructionProfile)
		} else {
			r = r.blank().blank().blank().blank()
		}
		r = r.end()
	}
	return r
}

// describeFindings is the summary's lines on a kernel.
func (k *Kernel) describeFindings() (text string) {
	for i, f := range k.found {
		if i == 0 {
			text += fmt.Sprintf("Top finding: %s is %s.\n", cell(k.Name), f.words)
		} else {
			text += fmt.Sprintf("It is also %s.\n", f.words)
		}
		if in := k.culprit(f.weigh); in != nil {
			text += "  " + in.describe() + "\n"
		}
	}
	if len(k.instructions) > 0 && !slices.ContainsFunc(k.instructions, func(in *instruction) bool { return in.Line > 0 }) {
		text += "Compile it with -g to see source lines.\n"
	}
	return text
}
