package bench

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// ratios holds a benchmark's comparisons, by unit. Each is taken within one benchmark, as a host's speed drifts.
type ratios map[string]float64

// forEach makes a benchmark of each case, and three more for the least, the geometric mean and the greatest of
// their ratios.
func forEach[Case fmt.Stringer](b *testing.B, cases []Case, compare func(*testing.B, Case) ratios) {
	all, done := map[string][]float64{}, map[string]bool{}
	for _, c := range cases {
		b.Run(c.String(), func(b *testing.B) {
			for b.Loop() {
				for unit, ratio := range compare(b, c) {
					all[unit] = append(all[unit], ratio)
					b.ReportMetric(ratio, unit)
				}
			}
			done[c.String()] = true
			b.ReportMetric(0, "ns/op") // it would add both sides together
		})
	}
	if len(done) < len(cases) {
		return
	}
	summarize := func(name string, of func([]float64) float64) {
		b.Run(name, func(b *testing.B) {
			for unit, values := range all {
				b.ReportMetric(of(values), unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	summarize("least", slices.Min)
	summarize("geomean", func(values []float64) float64 { return stat.GeometricMean(values, nil) })
	summarize("greatest", slices.Max)
}
