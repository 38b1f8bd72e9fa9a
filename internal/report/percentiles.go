package report

import (
	"maps"
	"slices"
)

// distribution gives percentiles of durations. It counts them to three significant digits, so its memory is bounded.
type distribution struct {
	counts                   map[int64]int
	n                        int
	total, shortest, longest int64
}

func threeDigits(ns int64) int64 {
	unit := int64(1)
	for ns >= 1000*unit {
		unit *= 10
	}
	return (ns + unit/2) / unit * unit
}

func (d *distribution) add(ns int64) {
	if d.n == 0 {
		d.counts, d.shortest = map[int64]int{}, ns
	}
	d.counts[threeDigits(ns)]++
	d.n++
	d.total += ns
	d.shortest, d.longest = min(d.shortest, ns), max(d.longest, ns)
}

// percentile returns the least duration that p percent do not exceed.
func (d *distribution) percentile(p int) int64 {
	rest := (p*d.n + 99) / 100
	if rest == d.n {
		return d.longest
	}
	for _, ns := range slices.Sorted(maps.Keys(d.counts)) {
		rest -= d.counts[ns]
		if rest <= 0 {
			return min(max(ns, d.shortest), d.longest)
		}
	}
	return d.longest
}

// distributionColumns names the fields that row.distribution writes.
func distributionColumns(of string) (columns string) {
	for _, statistic := range [...]string{"Mean", "P50", "P90", "P99", "Max"} {
		columns += "," + of + "_" + statistic + "_Ns"
	}
	return columns
}

func (r row) distribution(d *distribution) row {
	r = r.float(float64(d.total) / float64(d.n))
	for _, p := range [...]int{50, 90, 99, 100} {
		r = r.intIf(d.n > 0, d.percentile(p))
	}
	return r
}
