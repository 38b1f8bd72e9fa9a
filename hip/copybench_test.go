package hip_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/require"
)

// BenchmarkTimedCopy reports the real cost of a simulated 64 MiB copy, in units of the host's own memcpy of it.
func BenchmarkTimedCopy(b *testing.B) {
	const n = 64 * sim.MiB
	for _, name := range []string{"pinned", "pageable", "pageable-hcc-2016"} {
		for _, direction := range []string{"up", "down"} {
			b.Run(name+"/"+direction, func(b *testing.B) {
				var settings []string
				if name == "pageable-hcc-2016" {
					settings = append(settings, legacy)
				}
				g := newCopyRig(b, "mi300x", settings...)
				from, to := noise(n, 0), noise(n, 1)
				var dst, src hip.Memory = g.on(0, n), noise(n, 2)
				g.copy(dst, src, n)
				if name == "pinned" {
					src = g.pinned(n)
					g.copy(src, dst, n)
				}
				if direction == "down" {
					dst, src = src, dst
				}
				var plain, simulated time.Duration
				for b.Loop() {
					g.steps = g.steps[:0]
					start := time.Now()
					copy(to, from)
					between := time.Now()
					g.ok(g.Memcpy(dst, src, n, hip.MemcpyDefault))
					plain, simulated = plain+between.Sub(start), simulated+time.Since(between)
				}
				b.ReportMetric(float64(simulated)/float64(plain), "memcpys")
			})
		}
	}
}

// BenchmarkIdleNode starts and closes eight MI300X.
func BenchmarkIdleNode(b *testing.B) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		rt, err := hip.Open("mi300x", "gpus=8")
		require.NoError(b, err)
		rt.Close()
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/float64(sim.MiB), "MiB/op")
}

// BenchmarkSmallCopies reports the real cost of copies that are all overhead: one of 64 bytes, and one of 4096 short rows.
func BenchmarkSmallCopies(b *testing.B) {
	for name, rows := range map[string]int{"64B": 1, "rows": 4096} {
		b.Run(name, func(b *testing.B) {
			g := newCopyRig(b, "mi300x")
			device, host := g.on(0, sim.MiB), make(hip.Host, sim.MiB)
			for b.Loop() {
				g.steps, g.copies = g.steps[:0], g.copies[:0]
				g.log.Reset()
				g.ok(g.Memcpy2D(device, 256, host, 256, 64, rows, hip.MemcpyDefault))
			}
		})
	}
}

// BenchmarkTallCopy reports the cost of a row, which must not grow once the rows overfill the ring.
func BenchmarkTallCopy(b *testing.B) {
	for _, rows := range []int{1 << 15, 1 << 17} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			r := newRig(b, "mi300x")
			src, _ := pinned[byte](r, 3*rows)
			dst := r.mallocOn(0, sim.Bytes(rows))
			for b.Loop() {
				r.ok(r.Memcpy2D(dst, 1, src, 3, 1, rows, hip.MemcpyHostToDevice))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
