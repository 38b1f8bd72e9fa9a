package report

import (
	"math"

	"github.com/gfxsim/gfxsim/sim"
)

// Peak is the most that a level of memory moves, in all of a GPU. It is zero for a level that the machine lacks.
type Peak struct {
	Read, Write sim.Rate
	// Duplex says that reads and writes take no time from each other.
	Duplex bool
}

// Peaks has each level's.
type Peaks struct{ LDS, L1, GL1, L2, L3, DRAM, PCIe, XGMI Peak }

// of returns the bytes a second for a mix of reads and writes.
func (p Peak) of(read, written float64) float64 {
	if written == 0 {
		return float64(p.Read)
	}
	reading, writing := read/float64(p.Read), written/float64(p.Write)
	if p.Duplex {
		return (read + written) / max(reading, writing)
	}
	return (read + written) / (reading + writing)
}

var notApplicable = math.NaN()

const levelColumns = "Kernel_Name,Level,Read_Bytes,Write_Bytes,GBps,Peak_GBps,Peak_Percent,Hit_Percent"

// level is a row of kernel_memory.csv.
type level struct {
	name          string
	peak          Peak
	read, written float64
	hitPercent    float64
}

func (a *activity) levels() []level {
	p := &a.hardware.Peaks
	return []level{
		{"LDS", p.LDS, a.of(sim.LDSBytes), 0, notApplicable},
		{"L1", p.L1, a.of(sim.L1ReadBytes), a.of(sim.L1WriteBytes), a.l1Hit()},
		{"GL1", p.GL1, a.of(sim.GL1ReadBytes), 0, a.share(sim.GL1Hits, sim.GL1Misses)},
		{"L2", p.L2, a.of(sim.L2ReadBytes), a.of(sim.L2WriteBytes), a.l2Hit()},
		{"L3", p.L3, a.of(sim.L3ReadBytes), a.of(sim.L3WriteBytes), a.share(sim.L3Hits, sim.L3Misses)},
		{"DRAM", p.DRAM, a.of(sim.DRAMReadBytes), a.of(sim.DRAMWriteBytes), notApplicable},
		{"PCIe", p.PCIe, a.of(sim.PCIeReadBytes), a.of(sim.PCIeWriteBytes), notApplicable},
		{"xGMI", p.XGMI, a.of(sim.XGMIReadBytes), a.of(sim.XGMIWriteBytes), notApplicable},
	}
}

// levelRows appends a kernel's traffic at each level that the machine has.
func (r row) levelRows(k *Kernel) row {
	for _, l := range k.sum.levels() {
		if l.peak.Read == 0 {
			continue
		}
		rate, peak := (l.read+l.written)/k.sum.seconds(), l.peak.of(l.read, l.written)
		r = r.fields(k.field).text(l.name).float(l.read).float(l.written)
		r = r.float(rate / giga).float(peak / giga).float(100 * rate / peak).float(l.hitPercent).end()
	}
	return r
}
