package report

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Units is what findings must know of a GPU's parts. Counts are of the whole GPU.
type Units struct {
	IssuePeriod       sim.Cycles
	LDSPort           sim.Bytes // a cycle, for each SIMD
	L1Line            sim.Bytes
	L1Width, L1Fill   sim.Bytes // a cycle
	L1Misses          int       // lines in flight
	CodeLines         int       // in one instruction cache
	CUsSharingCode    int
	L2Channels        int
	L3Channels        int
	DRAMChannels      int
	DRAMBanks         int
	Walkers           int
	RowCycle, Walk    sim.Time
	FabricWrite       sim.Rate
	WaveCycles        float64  // between two that a shader engine starts
	WorkgroupCycles   float64  // between two that go to an XCD
	Starting, Ending  sim.Time // that a kernel takes before its first wave, and after its last
	UncontendedAtomic sim.Time // at most
	AtomicsInMemory   bool     // and not in L2
}

// extent is how many of a resource there are.
type extent uint8

const (
	inGPU extent = iota
	inEachCU
	inEachSIMD
)

// resource is a part of the GPU that can do only so much in a given time.
type resource struct {
	cause string
	// key is the machine's value that sets its speed.
	key    string
	extent extent
	// busy returns its busy cycles: summed over the CUs or SIMDs that each have one, and otherwise averaged over its channels.
	busy func(*activity) float64
	// bound and subject make "compute-bound: the vector ALUs are busy".
	bound, subject string
	// moved has the counters of the bytes that pass it, if accesses that are not coalesced add to those.
	moved []sim.Counter
}

const (
	computeBound   = "compute-bound"
	bandwidthBound = "bandwidth-bound"

	causeVectorALU   = "vector-alu"
	causeLDS         = "lds"
	causeL1          = "l1"
	causeAtomics     = "atomics"
	causeUncoalesced = "uncoalesced"
	causeDispatch    = "dispatch"

	addressKey = "gpu.l1.width"
)

var resources = []resource{
	{causeVectorALU, "gpu.alu", inEachSIMD, spent(sim.VALUCycles), computeBound, "the vector ALUs are", nil},
	{"matrix", "gpu.matrix", inEachSIMD, spent(sim.MFMACycles), computeBound, "the matrix units are", nil},
	{"scalar-alu", "gpu.cus", inEachSIMD, (*activity).scalarCycles, computeBound, "the scalar units are", nil},
	{causeLDS, "gpu.lds.banks", inEachCU, (*activity).ldsBankCycles, "bound by LDS", "its banks are", nil},
	{causeLDS, "gpu.lds.port", inEachSIMD, (*activity).ldsPortCycles, "bound by LDS", "its ports to the SIMDs are", nil},
	{causeL1, addressKey, inEachCU, spent(sim.AddressCycles), bandwidthBound, "L1's address units are", nil},
	{causeL1, "gpu.l1.fill_width", inEachCU, (*activity).fillCycles, bandwidthBound, "the paths that fill L1 are", nil},
	{"gl1", "gpu.gl1_width", inGPU, (*activity).gl1Cycles, bandwidthBound, "GL1 is", []sim.Counter{sim.GL1ReadBytes}},
	{"l2", "gpu.l2.channels", inGPU, (*activity).l2Cycles, bandwidthBound, "L2's channels are", []sim.Counter{sim.L2ReadBytes, sim.L2WriteBytes}},
	{causeAtomics, "gpu.atomic_cycles", inGPU, (*activity).l2AtomicCycles, "bound by atomics", "L2's channels are", nil},
	{"fabric", "gpu.fabric_bandwidth", inGPU, (*activity).fabricReadCycles, bandwidthBound, "the fabric from memory to L2 is", []sim.Counter{sim.FetchBytes}},
	{"fabric", "gpu.fabric_write_bandwidth", inGPU, (*activity).fabricWriteCycles, bandwidthBound, "the fabric from L2 to memory is", []sim.Counter{sim.WriteBytes}},
	{"l3", "gpu.l3.channels", inGPU, (*activity).l3Cycles, bandwidthBound, "L3's channels are", []sim.Counter{sim.L3ReadBytes, sim.L3WriteBytes}},
	{"dram", "gpu.dram.bandwidth", inGPU, (*activity).dramCycles, bandwidthBound, "device memory is", []sim.Counter{sim.DRAMReadBytes, sim.DRAMWriteBytes}},
	{"dram-rows", "gpu.dram.row_cycle", inGPU, (*activity).rowCycles, "bound by opening rows", "device memory's banks are", nil},
	{"tlb", "gpu.tlb.walkers", inGPU, (*activity).walkCycles, "bound by TLB misses", "the page walkers are", nil},
	{"pcie", "links.pcie.bandwidth", inGPU, (*activity).pcieCycles, bandwidthBound, "the PCIe link is", []sim.Counter{sim.PCIeReadBytes, sim.PCIeWriteBytes}},
	{"xgmi", "links.xgmi.bandwidth", inGPU, (*activity).xgmiCycles, bandwidthBound, "the xGMI link to one GPU is", []sim.Counter{sim.XGMIReadBytes, sim.XGMIWriteBytes}},
}

// inCycles converts picoseconds, summed over so many units, to the shader cycles of one.
func (a *activity) inCycles(ps float64, units int) float64 {
	return ps / float64(sim.Second) * float64(a.hardware.Clock) / float64(units)
}

// atRate returns the cycles that some bytes take.
func (a *activity) atRate(bytes sim.Counter, rate sim.Rate) float64 {
	return a.of(bytes) / float64(rate) * float64(a.hardware.Clock)
}

func (a *activity) scalarCycles() float64 {
	return (a.of(sim.InstsSALU) + a.of(sim.InstsSMEM)) * float64(a.hardware.IssuePeriod)
}

func (a *activity) ldsBankCycles() float64 { return a.of(sim.LDSCycles) + a.of(sim.LDSPairCycles) }

func (a *activity) ldsPortCycles() float64 { return a.of(sim.LDSBytes) / float64(a.hardware.LDSPort) }

func (a *activity) fillCycles() float64 {
	return a.of(sim.L1ReadMisses) * float64(a.hardware.L1Line) / float64(min(a.hardware.L1Fill, a.hardware.L1Width))
}

func (a *activity) gl1Cycles() float64 { return a.atRate(sim.GL1ReadBytes, a.hardware.Peaks.GL1.Read) }
func (a *activity) l2Cycles() float64  { return a.inCycles(a.of(sim.L2Time), a.hardware.L2Channels) }
func (a *activity) l3Cycles() float64  { return a.inCycles(a.of(sim.L3Time), a.hardware.L3Channels) }

func (a *activity) l2AtomicCycles() float64 {
	return a.inCycles(a.of(sim.L2AtomicTime), a.hardware.L2Channels)
}

func (a *activity) fabricReadCycles() float64 {
	return a.inCycles(a.of(sim.FabricReadTime), a.hardware.XCDs)
}

func (a *activity) fabricWriteCycles() float64 {
	local := 1 - (a.of(sim.PCIeWriteBytes)+a.of(sim.XGMIWriteBytes))/a.of(sim.WriteBytes)
	return local * a.atRate(sim.WriteBytes, a.hardware.FabricWrite)
}

func (a *activity) dramCycles() float64 {
	return a.inCycles(a.of(sim.DRAMTime), a.hardware.DRAMChannels)
}

func (a *activity) rowCycles() float64 {
	return a.inCycles(a.of(sim.DRAMActivations)*float64(a.hardware.RowCycle), a.hardware.DRAMBanks)
}

func (a *activity) walkCycles() float64 {
	return a.inCycles(a.of(sim.TLBMisses)*float64(a.hardware.Walk), a.hardware.Walkers)
}

func (a *activity) pcieCycles() float64 {
	return a.busierDirection(a.of(sim.LinkTime), sim.PCIeReadBytes, sim.PCIeWriteBytes)
}

func (a *activity) xgmiCycles() float64 {
	var busiest float64
	for c := sim.LinkTime + 1; c < sim.ExtensionCounters; c++ {
		busiest = max(busiest, a.of(c))
	}
	return a.busierDirection(busiest, sim.XGMIReadBytes, sim.XGMIWriteBytes)
}

// busierDirection shares a link's time between its two directions, which work at once, by their bytes.
func (a *activity) busierDirection(ps float64, read, written sim.Counter) float64 {
	return a.inCycles(ps, 1) * max(a.of(read), a.of(written)) / (a.of(read) + a.of(written))
}

// vectorAccesses counts vector loads, stores and atomics.
func (a *activity) vectorAccesses() float64 {
	return a.of(sim.InstsVMEMRead) + a.of(sim.InstsVMEMWrite)
}

// registerBytes is what those moved between registers and L1.
func (a *activity) registerBytes() float64 { return a.of(sim.L1ReadBytes) + a.of(sim.L1WriteBytes) }

func (a *activity) linesPerAccess() float64 { return a.of(sim.L1Accesses) / a.vectorAccesses() }

// fewestLines is how many would hold the data of an access, were its lanes adjacent.
func (a *activity) fewestLines() float64 {
	return max(a.registerBytes()/a.vectorAccesses()/float64(a.hardware.L1Line), 1)
}

// scatter is how many times too many lines the accesses touch.
func (a *activity) scatter() float64 { return a.linesPerAccess() / a.fewestLines() }

func (a *activity) describeScatter() string {
	return fmt.Sprintf("an access touches %.0f cache lines where %.0f would hold its data", a.linesPerAccess(), a.fewestLines())
}

// scattered is more than accesses that are merely misaligned reach.
const scattered = 3

// isUncoalesced reports whether scattered accesses make much of a resource's work.
func (r *resource) isUncoalesced(a *activity) bool {
	const nearlyDouble = 1.9
	if r.cause == causeL1 {
		return a.scatter() >= scattered
	}
	var moved float64
	for _, c := range r.moved {
		moved += a.of(c)
	}
	return a.scatter() >= nearlyDouble && moved >= nearlyDouble*a.registerBytes()
}

// keyFor returns the one of a resource's widths that holds this traffic back.
func (r *resource) keyFor(a *activity) string {
	switch {
	case r.key == addressKey && a.of(sim.L1WriteBytes) > a.of(sim.L1ReadBytes):
		return "gpu.l1.store_width"
	case r.key == "gpu.l1.fill_width" && a.hardware.L1Width < a.hardware.L1Fill:
		return addressKey
	}
	return r.key
}
