package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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

func (a algorithm) String() string { return a.name }

func (a algorithm) elements(size int) float64 {
	n := float64(a.scale)
	for range a.power {
		n *= float64(size)
	}
	return n
}

// peerMachine is the one that the peer models.
const peerMachine = "mi300a"

// at runs our workload.
func (a algorithm) at(b *testing.B, size, threads int, mode string) run {
	args := []string{a.name, "--machine", peerMachine, "--mode", mode, "--param", fmt.Sprint("size=", size)}
	for _, param := range a.params {
		args = append(args, "--param", param)
	}
	return gfxsim(b, threads, "run", args...)
}

// atLeastASecond runs our workload on one thread, and returns the size that it settled on.
func (a algorithm) atLeastASecond(b *testing.B, mode string) (run, int) {
	for size := a.size; ; size = min(size+size/a.power/32*32, a.largest) {
		if r := a.at(b, size, 1, mode); r.cpu >= time.Second || size == a.largest {
			return r, size
		}
	}
}

// againstPeer compares instructions per CPU second, and the wall time of the peer's own job. Instructions per
// element show whether either rate is flattered by a longer kernel.
func againstPeer(b *testing.B, a algorithm, mode string, peer run, peerSize int) (r ratios, size int) {
	ours, size := a.atLeastASecond(b, mode)
	b.ReportMetric(ours.rate(), "instr/s")
	b.ReportMetric(peer.rate(), "peer-instr/s")
	b.ReportMetric(ours.instructions/a.elements(size), "instr/elem")
	b.ReportMetric(peer.instructions/a.elements(peerSize), "peer-instr/elem")
	b.ReportMetric(float64(size), "size")
	sameJob := typical(3, func() run { return a.at(b, peerSize, 1, mode) })
	return ratios{"rate-x": ours.rate() / peer.rate(), "same-job-x": peer.wall.Seconds() / sameJob.wall.Seconds()}, size
}

// BenchmarkTiming compares the cycle-level simulations: the peer's, and ours through both run and exec.
func BenchmarkTiming(b *testing.B) {
	hipProgram(b, peerMachine, "launches", 1) // fail now if there is no compiler
	forEach(b, algorithms, func(b *testing.B, a algorithm) ratios {
		peer := peerTimed(b, a.name, a.peerTimed)
		r, size := againstPeer(b, a, "timing", peer, a.peerTimed)
		large := hipProgram(b, peerMachine, a.name, size)
		sameJob := typical(3, func() run { return hipProgram(b, peerMachine, a.name, a.peerTimed) })
		b.ReportMetric(large.instructions/a.elements(size), "exec-instr/elem")
		r["exec-rate-x"], r["exec-same-job-x"] = large.rate()/peer.rate(), peer.wall.Seconds()/sameJob.wall.Seconds()
		return r
	})
}

// BenchmarkFunctional compares functional mode with the peer's emulator.
func BenchmarkFunctional(b *testing.B) {
	forEach(b, algorithms, func(b *testing.B, a algorithm) ratios {
		r, _ := againstPeer(b, a, "functional", peerEmulated(b, a.name, a.peerEmulated), a.peerEmulated)
		return r
	})
}

// BenchmarkThreads compares the wall time of one thread with that of two, on a job of a second and on the peer's
// small one. They take turns, and each one's best counts. Their tables must be identical.
func BenchmarkThreads(b *testing.B) {
	speedup := func(b *testing.B, a algorithm, size, turns int) float64 {
		best := [2]time.Duration{time.Hour, time.Hour}
		for range turns {
			one, two := a.at(b, size, 1, "timing"), a.at(b, size, 2, "timing")
			require.Equal(b, one.results, two.results)
			best = [2]time.Duration{min(best[0], one.wall), min(best[1], two.wall)}
		}
		return best[0].Seconds() / best[1].Seconds()
	}
	forEach(b, algorithms, func(b *testing.B, a algorithm) ratios {
		_, size := a.atLeastASecond(b, "timing")
		return ratios{"speedup-x": speedup(b, a, size, 2), "small-speedup-x": speedup(b, a, a.peerTimed, 5)}
	})
}
