package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// wait is a part of the waves' lives, as a finding that has no percentage yet.
type wait struct {
	finding
	cycles float64
	// bound names it, where occupancy does not.
	bound string
	// doing follows "waves spend 50% of their time".
	doing string
}

// waitFindings shares a percentage of the kernel's time, in which no resource is full, among what its waves wait for.
// Beside a resource that is nearly full, ordinary waits are mostly its queue, and are left out.
func (k *Kernel) waitFindings(percent float64, besideFull bool) (found []finding) {
	a := &k.sum
	explain := func(w wait, bound string) finding {
		w.percent = percent * a.ofLife(w.cycles) / 100
		w.words = fmt.Sprintf("%s waves spend %.0f%% of their time %s", bound, a.ofLife(w.cycles), w.doing)
		return w.finding
	}
	memory := a.of(sim.MemoryWaitCycles)
	for _, w := range k.slowOperations() {
		w.cycles = min(w.cycles, memory)
		memory -= w.cycles
		found = append(found, explain(w, w.bound+":"))
	}
	for _, w := range []wait{k.fetchWait(), k.preemptedWait()} {
		found = append(found, explain(w, w.bound+":"))
	}
	if besideFull {
		return found
	}
	switch w := k.memoryWait(memory); {
	case k.missQueueFill() >= nearlyFull: // so more waves would not help
		found = append(found, k.missQueueFinding(explain(w, "").percent))
		memory = 0
	case a.scatter() >= scattered:
		w.finding = finding{cause: causeUncoalesced, weigh: extraLines}
		f := explain(w, "uncoalesced: "+a.describeScatter()+", and")
		f.percent *= 1 - 1/a.scatter()
		found = append(found, f)
	}

	// More waves would hide the other waits. So the fewer there are, the more of those is put down to their lack.
	waits := k.ordinaryWaits(memory)
	few, lack := k.tooFewWaves()
	worst := slices.MaxFunc(waits, func(x, y wait) int { return cmp.Compare(x.cycles, y.cycles) })
	few.words = explain(worst, few.words+";").words
	few.key = cmp.Or(few.key, worst.key)
	few.weigh = worst.weigh
	for _, w := range waits {
		f := explain(w, w.bound+":")
		if w.cause == causeLDSLatency { // bank conflicts are a finding of their own
			f.percent = max(f.percent-a.ldsConflicts(), 0)
		}
		few.percent += lack * f.percent
		f.percent *= 1 - lack
		// The findings of scattered accesses and of few waves say what the waves wait for.
		told := w.cause == causeLatency && a.scatter() >= scattered || w.cause == worst.cause && lack >= 0.5
		if !told {
			found = append(found, f)
		}
	}
	if lack > 0 {
		found = append(found, few)
	}
	return found
}

const (
	causeLatency    = "memory-latency"
	causeLDSLatency = "lds-latency"
	latencyBound    = "latency-bound"
)

// extraLines weighs an instruction by the lines that it touches and would not need to.
func extraLines(in *instruction) float64 { return in.of(sim.L1Accesses) * (1 - 1/in.scatter()) }

// missQueueFill returns how full L1's queues of misses are, as a percentage. Any full resource beyond them fills them too.
func (k *Kernel) missQueueFill() float64 {
	cus, _ := k.inUse(inEachCU)
	return k.sum.ofTime(k.sum.of(sim.MissLineCycles) / float64(max(k.sum.hardware.L1Misses, 1)) / cus)
}

func (k *Kernel) missQueueFinding(percent float64) finding {
	f := finding{cause: "miss-queue", percent: percent, key: "gpu.l1.misses", weigh: counted(sim.MissLineCycles)}
	load := fmt.Sprintf("L1's queues of misses are %.0f%% full", k.missQueueFill())
	f.words = "bound by lines in flight: " + load
	if k.sum.scatter() >= scattered {
		f.cause = causeUncoalesced
		f.words = fmt.Sprintf("uncoalesced: %s, and %s", k.sum.describeScatter(), load)
	}
	return f
}

// memoryWait is so many cycles of waiting on vector memory.
func (k *Kernel) memoryWait(cycles float64) wait {
	source, key := k.sourceOfLoads()
	w := wait{finding{cause: causeLatency, key: key, weigh: causedBy(sim.AddressCycles)}, cycles, latencyBound, "waiting on " + source}
	if scratch := k.typical.Scratch; scratch > 0 {
		w.doing += fmt.Sprintf("; each work-item keeps %d bytes in scratch", scratch)
	}
	return w
}

func counted(c sim.Counter) func(*instruction) float64 {
	return func(in *instruction) float64 { return in.of(c) }
}

// causedBy weighs the instructions that raise a counter by the time that waves waited for them.
func causedBy(c sim.Counter) func(*instruction) float64 {
	return func(in *instruction) float64 {
		return min(in.of(c), 1) * (float64(in.CausedWait) - in.of(sim.FetchWaitCycles))
	}
}

// slowOperations are those whose own time may be much of the wait for vector memory.
func (k *Kernel) slowOperations() []wait {
	a := &k.sum
	atomicKey := "gpu.atomic_cycles"
	if a.hardware.AtomicsInMemory {
		atomicKey = "gpu.memory_atomic"
	}
	return []wait{
		{finding{cause: "page-faults", weigh: counted(sim.RetryCycles)}, a.of(sim.RetryCycles), "bound by page faults", "waiting for pages to move"},
		{finding{cause: causeAtomics, key: atomicKey, weigh: func(in *instruction) float64 { return in.atomicQueueing() }},
			a.atomicQueueing(), "bound by atomics that meet at the same addresses", "waiting for those to take turns"},
		{finding{cause: "fences", key: "gpu.flush_cycles", weigh: counted(sim.FenceCycles)}, a.of(sim.FenceCycles), "bound by fences", "waiting for L2 to be written back"},
	}
}

// atomicQueueing is the cycles that atomics took beyond those of one that meets no other.
func (a *activity) atomicQueueing() float64 {
	return max(a.of(sim.AtomicCycles)-a.inCycles(a.of(sim.Atomics)*float64(a.hardware.UncontendedAtomic), 1), 0)
}

func (k *Kernel) preemptedWait() wait {
	return wait{finding{cause: "preempted"}, k.sum.of(sim.PreemptedCycles), "preempted", "off the GPU"}
}

// scalarCaches returns how many scalar caches the kernel uses, and so how many instruction caches.
func (k *Kernel) scalarCaches() float64 {
	cus, all := k.inUse(inEachCU)
	return min(cus, math.Ceil(all/float64(k.sum.hardware.CUsSharingCode)))
}

// fetchWait tells code that is not yet in the instruction cache from code that does not fit in it.
func (k *Kernel) fetchWait() wait {
	a, h := &k.sum, k.sum.hardware
	w := wait{cycles: a.of(sim.FetchWaitCycles), doing: "waiting on instruction fetch"}
	switch {
	case a.of(sim.CodeFills)/float64(k.Calls) > k.scalarCaches()*float64(h.CodeLines):
		w.finding = finding{cause: "code-size", key: "gpu.instruction_cache.size", weigh: counted(sim.FetchWaitCycles)}
		w.bound = "too large for the instruction cache"
	case k.Calls == 1:
		w.cause = "cold"
		w.bound = "cold, in its only timed launch"
	case 2*k.firstFetchWait >= w.cycles:
		w.cause = "cold"
		w.bound = fmt.Sprintf("cold in its first launch, which takes %s against %s later", nanos(k.first), nanos((k.Total-k.first)/int64(k.Calls-1)))
	default:
		w.cause = "cold"
		w.bound = "cold in launch after launch, which find its code gone from the instruction caches"
	}
	return w
}

// ordinaryWaits returns the rest of the waves' lives, given what is left of the wait for vector memory.
func (k *Kernel) ordinaryWaits(memory float64) []wait {
	a := &k.sum
	return []wait{
		k.memoryWait(memory),
		{finding{cause: causeLDSLatency, key: "gpu.lds.latency", weigh: causedBy(sim.LDSCycles)}, a.of(sim.LDSWaitCycles), latencyBound, "waiting on LDS"},
		{finding{cause: "scalar-latency", weigh: causedBy(sim.InstsSMEM)},
			a.of(sim.LGKMWaitCycles) - a.of(sim.LDSWaitCycles), latencyBound, "waiting on scalar loads, such as those of its arguments"},
		{finding{cause: "barriers", weigh: counted(sim.BarrierCycles)}, a.of(sim.BarrierCycles), "bound by barriers", "waiting for the others of their workgroup"},
		{finding{cause: "sleep", weigh: counted(sim.SleepCycles)}, a.of(sim.SleepCycles), "asleep", "in s_sleep"},
		{finding{cause: "issue", weigh: func(in *instruction) float64 { return float64(in.Cycles) - in.waiting() }},
			a.of(sim.WaveCycles) - a.waiting() - a.of(sim.SleepCycles), "bound by issue", "issuing or waiting for a turn"},
		{finding{cause: causeDispatch, key: "gpu.cp.launch_cycles"}, a.of(sim.DispatchCycles), "bound by the dispatcher", "being launched"},
	}
}

// sourceOfLoads names the farthest level that serves a good part of the loads, since a wave waits for its slowest line.
func (k *Kernel) sourceOfLoads() (words, key string) {
	const goodPart, mostly, argumentLines = 0.1, 0.75, 2
	a := &k.sum
	// The levels also carry the kernel's code and arguments.
	others := (a.of(sim.CodeFills) + float64(k.Calls)*k.scalarCaches()*argumentLines) * float64(a.hardware.L2Line)
	loaded := (a.of(sim.L1Accesses) - a.of(sim.L1Writes)) * float64(a.hardware.L1Line)
	if a.of(sim.L1Writes) >= mostly*a.of(sim.L1Accesses) {
		return "stores", "gpu.l2.latency"
	}
	for _, level := range []struct {
		read       sim.Counter
		words, key string
	}{
		{sim.PCIeReadBytes, "loads over PCIe", "links.pcie.latency"},
		{sim.XGMIReadBytes, "loads over xGMI", "links.xgmi.latency"},
		{sim.DRAMReadBytes, "loads from device memory", "gpu.dram.latency"},
		{sim.L3ReadBytes, "loads from L3", "gpu.l3.latency"},
		{sim.L2ReadBytes, "loads from L2", "gpu.l2.latency"},
		{sim.GL1ReadBytes, "loads from GL1", "gpu.gl1.latency"},
	} {
		if a.of(level.read)-others >= goodPart*loaded {
			return level.words, level.key
		}
	}
	return "loads that hit in L1", "gpu.l1.latency"
}

// occupancyKeys has the machine's value behind each limit on occupancy.
var occupancyKeys = map[string]string{"VGPRs": "gpu.vgpr_file", "SGPRs": "gpu.sgprs", "LDS": "gpu.lds.size", "barriers": "gpu.workgroups"}

// tooFewWaves says why the GPU is at most half full, if it is. The lack runs from 0 at that point to 1 for an empty GPU.
func (k *Kernel) tooFewWaves() (f finding, lack float64) {
	const half = 50 // percent
	a, h := &k.sum, k.sum.hardware
	most, limit := k.occupancyLimit()
	switch whileRunning := a.occupancy() / (1 - k.launchFinding().percent/100); {
	case limit == gridLimit && most <= half:
		return finding{cause: "small-grid", words: fmt.Sprintf("too small to fill the GPU, with %s for %s",
			plural(k.typical.Counters[sim.Waves], "wave"), plural(uint64(h.CUs*h.SIMDs*h.Slots), "slot"))}, 1 - most/half
	case most <= half:
		return finding{cause: "occupancy", key: occupancyKeys[limit], words: fmt.Sprintf("held to %.0f%% occupancy by %s", most, limit)}, 1 - most/half
	case whileRunning < most/2:
		return finding{cause: "few-waves", words: fmt.Sprintf("short of waves in flight, at %.0f%% occupancy of a possible %.0f%%", a.occupancy(), most)}, 1 - whileRunning/(most/2)
	}
	return finding{}, 0
}
