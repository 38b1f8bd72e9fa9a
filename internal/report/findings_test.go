package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/sim"
)

// The kernel takes 1000 cycles on 10 CUs of 4 SIMDs, and its waves wait on memory for half their lives.
func TestFindingsFollowTheirFormulas(t *testing.T) {
	const cycle = uint64(sim.Nanosecond)
	hardware := testHardware
	hardware.Units = Units{L1Line: 64, L3Channels: 8, DRAMChannels: 4, CUsSharingCode: 2, CodeLines: 100, Starting: 100 * sim.Nanosecond}
	type counts = map[sim.Counter]uint64
	for _, c := range []struct {
		change counts
		causes string
		words  string
	}{
		{counts{}, "occupancy", "held to 25% occupancy by VGPRs; waves spend 50% of their time waiting on loads from L2"},
		{counts{sim.L1Accesses: 16000, sim.AddressCycles: 8000}, "uncoalesced", "touches 16 cache lines where 4 would hold its data, and L1's address units are busy 80%"},
		{counts{sim.L1Accesses: 64000, sim.L1Writes: 60000, sim.MemoryWaitCycles: 60000}, "uncoalesced occupancy", "75% of their time waiting on stores"},
		{counts{sim.Waves: 4}, "small-grid", "with 4 waves for 320 slots"},
		{counts{sim.VALUCycles: 36000}, "vector-alu", "the vector ALUs are busy 90% of the time"},
		{counts{sim.Waves: 4, sim.VALUCycles: 3600}, "vector-alu small-grid", "busy 90% of the time where it runs"},
		{counts{sim.DRAMTime: 4 * 850 * cycle, sim.L3Time: 8 * 800 * cycle, sim.VALUCycles: 12000}, "dram l3", "device memory is busy 85%"},
		{counts{sim.MFMACycles: 32000, sim.LDSCycles: 4000, sim.LDSConflictCycles: 3400}, "matrix bank-conflicts", "the matrix units are busy 80%"},
		{counts{sim.LDSCycles: 4500, sim.LDSPairCycles: 4500}, "lds", "its banks are busy 90%"},
		{counts{sim.PreemptedCycles: 240000}, "preempted", "waves spend 75% of their time off the GPU"},
		{counts{sim.RetryCycles: 40000, sim.DispatchCycles: 0}, "page-faults occupancy", "waiting for pages to move"},
		{counts{sim.MemoryWaitCycles: 0, sim.FetchWaitCycles: 60000, sim.CodeFills: 500}, "cold", "75% of their time waiting on instruction fetch"},
		{counts{sim.MemoryWaitCycles: 0, sim.FetchWaitCycles: 60000, sim.CodeFills: 501}, "code-size", "too large for the instruction cache"},
		// A link's directions work at once, and so do the links to two GPUs.
		{counts{sim.LinkTime: 1600 * cycle, sim.PCIeReadBytes: 64, sim.PCIeWriteBytes: 64}, "pcie", "busy 80%"},
		{counts{sim.LinkTime + 1: 700 * cycle, sim.LinkTime + 2: 750 * cycle, sim.XGMIReadBytes: 64}, "xgmi", "busy 75%"},
	} {
		d := dispatch(1, "k", span(0, 1000))
		d.Grid, d.Workgroup = [3]uint32{32000, 1, 1}, [3]uint32{64, 1, 1}
		d.WavesPerCU, d.OccupancyLimit = 8, "VGPRs"
		d.Counters = sim.Counters{sim.Waves: 500, sim.WaveCycles: 64000, sim.DispatchCycles: 16000, sim.MemoryWaitCycles: 40000,
			sim.InstsVMEMRead: 1000, sim.L1Accesses: 4000, sim.L1ReadBytes: 256000, sim.L2ReadBytes: 256000}
		for counter, n := range c.change {
			d.Counters[counter] = n
		}
		k := new(kernelSet).add(d, &hardware)
		k.found = k.findings()
		var causes []string
		for _, f := range k.found {
			causes = append(causes, f.cause)
		}
		assert.Equal(t, c.causes, strings.Join(causes, " "))
		assert.Contains(t, k.Finding(), c.words)
	}
}
