package bench

import (
	"math"
	"testing"
)

// job is a bundled workload.
type job struct {
	name string
	size int // its default
	// Its work grows as size^work. Its arrays, on the device and the host together, have words * size^rank words.
	work, rank, words float64
}

var jobs = []job{
	{"vecadd", 1 << 20, 1, 1, 6},
	{"relu", 1 << 20, 1, 1, 4},
	{"fir", 1 << 18, 1, 1, 4},
	{"matmul", 384, 3, 2, 6},
	{"transpose", 1024, 2, 2, 4},
	{"atax", 1024, 2, 2, 2},
	{"bicg", 1024, 2, 2, 2},
	{"nbody", 1024, 2, 1, 28},
	{"kmeans", 1 << 14, 1, 1, 3*32 + 2},
	{"stencil", 512, 2, 2, 5},
	{"bitonic", 1 << 14, 1.4, 1, 3}, // n log² n, over this range
	{"spmv", 1 << 15, 1, 1, 4*16 + 6},
	{"histogram", 1 << 21, 1, 1, 2},
	{"reduce", 1 << 20, 1, 1, 2},
	{"gemm", 512, 3, 2, 6},
	{"attention", 512, 2, 1, 8 * 4 * 64},
}

func (j job) String() string { return j.name }

// times returns the size at which the job has about so many times its default work.
func (j job) times(factor float64) int {
	size := float64(j.size) * math.Pow(factor, 1/j.work)
	if j.name == "bitonic" { // which pads its arrays
		return 1 << int(math.Round(math.Log2(size)))
	}
	return int(size)
}

// BenchmarkScale compares the time per instruction at 10 and 100 times the default work with that at the default.
// It compares the peak memory of the three runs with 1.1 times the bytes touched, plus the resident waves' registers
// and LDS, the cache tags and 100 MiB.
func BenchmarkScale(b *testing.B) {
	forEach(b, jobs, func(b *testing.B, j job) ratios {
		r := ratios{}
		at := func(factor float64) run {
			size := j.times(factor)
			ran := workload(b, "mi300x", j.name, size)
			touched := 4 * j.words * math.Pow(float64(size), j.rank) / mib
			r["peak/bound"] = max(r["peak/bound"], ran.peakMiB/(1.1*touched+ran.residentMiB+mi300xTagMiB+100))
			return ran
		}
		usual := typical(3, func() run { return at(1) })
		b.ReportMetric(1e9/usual.rate(), "ns/instr")
		r["10x-cost-x"], r["100x-cost-x"] = usual.rate()/at(10).rate(), usual.rate()/at(100).rate()
		return r
	})
}

// BenchmarkRDNA compares each workload's CPU time on RDNA with that on gfx942: for the whole job, and for each lane
// of each instruction. A VOPD pair counts once, and a wave32 has half the lanes.
func BenchmarkRDNA(b *testing.B) {
	forEach(b, jobs, func(b *testing.B, j job) ratios {
		r, size := ratios{}, j.times(3)
		cdna := workload(b, "mi300x", j.name, size)
		for target, machine := range map[string]string{"gfx1030": "rx6900xt", "gfx1100": "rx7900xtx"} {
			if target == "gfx1030" && (j.name == "gemm" || j.name == "attention") {
				continue
			}
			rdna := workload(b, machine, j.name, size)
			r[target+"-job-x"], r[target+"-lane-x"] = rdna.cpu.Seconds()/cdna.cpu.Seconds(), 64*cdna.rate()/(32*rdna.rate())
		}
		return r
	})
}

// BenchmarkCubed2048 times the two products of 2048 x 2048 matrices on the whole MI300X, verification included.
func BenchmarkCubed2048(b *testing.B) {
	simulator(b)
	for _, name := range []string{"matmul", "gemm"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := workload(b, "mi300x", name, 2048)
				b.ReportMetric(float64(r.wall), "ns/op")
				b.ReportMetric(r.rate(), "instr/s")
			}
		})
	}
}
