package bench

import (
	"fmt"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
)

// algorithm is a job that both simulators have.
type algorithm struct {
	name string
	// params give our workload the peer's workgroup size and constants.
	params []string
	// The peer's sizes take it seconds. Ours starts at size, and grows until it takes one,
	// or until its arrays would be too large.
	peerTimed, peerEmulated, size, largest int
	// The job has scale * size^power elements.
	scale, power int
}

var algorithms = []algorithm{
	{"vecadd", []string{"block=64"}, 131072, 1 << 20, 1 << 23, 1 << 27, 1, 1},
	{"relu", []string{"block=64"}, 131072, 1 << 20, 1 << 23, 1 << 27, 1, 1},
	{"fir", []string{"block=256", "taps=16"}, 16384, 1 << 18, 1 << 21, 1 << 27, 16, 1},
	{"matmul", nil, 128, 384, 768, 16384, 1, 3},
	{"atax", []string{"block=256"}, 256, 1536, 2048, 16384, 2, 2},
	{"bicg", []string{"block=256"}, 192, 1536, 2048, 16384, 2, 2},
	{"nbody", []string{"steps=1"}, 1024, 1536, 4096, 1 << 18, 1, 2},
	{"kmeans", []string{"block=64", "features=32", "clusters=5", "rounds=2"}, 1024, 1 << 14, 1 << 17, 1 << 22, 32 * 5 * 2, 1},
}

func (a algorithm) elements(size int) float64 {
	n := float64(a.scale)
	for range a.power {
		n *= float64(size)
	}
	return n
}

// at runs our workload on the machine that the peer models.
func (a algorithm) at(b *testing.B, size, threads int, mode string) run {
	args := []string{a.name, "--machine", "mi300a", "--mode", mode, "--param", fmt.Sprint("size=", size)}
	for _, param := range a.params {
		args = append(args, "--param", param)
	}
	return gfxsim(b, threads, args...)
}

// atLeastASecond runs our workload on one thread, and returns the size that it settled on.
func (a algorithm) atLeastASecond(b *testing.B, mode string) (run, int) {
	for size := a.size; ; size = min(size+size/a.power/32*32, a.largest) {
		if r := a.at(b, size, 1, mode); r.cpu >= time.Second || size == a.largest {
			return r, size
		}
	}
}

// forEach makes a benchmark of each algorithm, and one more for the geometric mean of their ratios. A ratio
// is taken within one benchmark, as a host's speed drifts. Use -count to repeat them.
func forEach(b *testing.B, compare func(*testing.B, algorithm) (ratio float64)) {
	var ratios []float64
	for _, a := range algorithms {
		b.Run(a.name, func(b *testing.B) {
			for b.Loop() {
				ratio := compare(b, a)
				ratios = append(ratios, ratio)
				b.ReportMetric(ratio, "ratio")
			}
			b.ReportMetric(0, "ns/op") // it would add both simulators together
		})
	}
	if len(ratios) >= len(algorithms) {
		b.Run("geomean", func(b *testing.B) {
			b.ReportMetric(stat.GeometricMean(ratios, nil), "ratio")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// againstPeer compares instructions per CPU second. Instructions per element show whether either rate
// is flattered by a longer kernel.
func againstPeer(b *testing.B, a algorithm, mode string, peer run, peerSize int) float64 {
	ours, size := a.atLeastASecond(b, mode)
	b.ReportMetric(ours.rate(), "instr/s")
	b.ReportMetric(peer.rate(), "peer-instr/s")
	b.ReportMetric(ours.instructions/a.elements(size), "instr/elem")
	b.ReportMetric(peer.instructions/a.elements(peerSize), "peer-instr/elem")
	b.ReportMetric(float64(size), "size")

	b.ReportMetric(a.at(b, peerSize, 1, mode).wall.Seconds(), "same-job-sec")
	b.ReportMetric(peer.wall.Seconds(), "peer-same-job-sec")
	return ours.rate() / peer.rate()
}

// BenchmarkTiming compares the cycle-level simulations.
func BenchmarkTiming(b *testing.B) {
	forEach(b, func(b *testing.B, a algorithm) float64 {
		return againstPeer(b, a, "timing", peerTimed(b, a.name, a.peerTimed), a.peerTimed)
	})
}

// BenchmarkFunctional compares functional mode with the peer's emulator.
func BenchmarkFunctional(b *testing.B) {
	forEach(b, func(b *testing.B, a algorithm) float64 {
		return againstPeer(b, a, "functional", peerEmulated(b, a.name, a.peerEmulated), a.peerEmulated)
	})
}

// BenchmarkThreads compares the wall time of two threads with that of one. It does not run the peer.
func BenchmarkThreads(b *testing.B) {
	forEach(b, func(b *testing.B, a algorithm) float64 {
		one, size := a.atLeastASecond(b, "timing")
		two := a.at(b, size, 2, "timing")
		b.ReportMetric(one.rate(), "instr/s")
		b.ReportMetric(one.wall.Seconds(), "one-thread-sec")
		b.ReportMetric(two.wall.Seconds(), "two-threads-sec")
		return one.wall.Seconds() / two.wall.Seconds()
	})
}
