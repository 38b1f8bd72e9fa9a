package bench

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var familyCost = regexp.MustCompile(`(?m)^Benchmark(\S+)\s.*\s(\S+) fma/lane-op$`)

// BenchmarkFamilies relays package shader's benchmarks, which time each family of instructions beside v_fma_f32.
func BenchmarkFamilies(b *testing.B) {
	const dir = "../internal/gfx/shader"
	_, out := measure(b, dir, 1, build(b, "shader.test", dir, "go", "test", "-c"),
		"-test.run=^$", "-test.bench=^Benchmark(ALU|Memory)$", "-test.benchtime=30ms")
	families := familyCost.FindAllStringSubmatch(string(out), -1)
	require.NotEmpty(b, families, "%s", out)
	for _, family := range families {
		b.Run(family[1], func(b *testing.B) {
			b.ReportMetric(number(b, family[2]), "fma/lane-op")
			b.ReportMetric(0, "ns/op")
		})
	}
}
