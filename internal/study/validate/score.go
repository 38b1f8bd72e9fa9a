package validate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// SetAside is the suite of the programs that are kept out of every fit.
const SetAside = "set-aside"

// Score is the absolute relative error of some points. Errors are NaN if no point counts towards them.
type Score struct {
	Machine, Suite string
	Part           string // a benchmark or a program; empty for the whole suite

	Points, LeftOut, Simulated int // Points does not count those left out
	Mean, Median, Worst        float64
	// Weighted is the sum of the errors in time over the sum of the measured times. Long is that of the points of 10 us or more.
	Weighted, Long float64
}

// Scores returns the score of each machine's suites, each followed by those of its parts if it has several.
func Scores(outcomes []*Outcome) (scores []Score) {
	for _, suite := range suites(outcomes) {
		scores = append(scores, score(suite, ""))
		parts := runs(slices.DeleteFunc(slices.Clone(suite), func(o *Outcome) bool { return o.LeftOut != "" }), (*Outcome).part)
		for _, part := range parts {
			if len(parts) > 1 {
				scores = append(scores, score(part, part[0].part()))
			}
		}
	}
	return scores
}

func (o *Outcome) part() string {
	name, _, _ := strings.Cut(o.series, " ")
	return name
}

func score(outcomes []*Outcome, part string) Score {
	const long = 10e-6
	nan := math.NaN()
	s := Score{Machine: outcomes[0].Name, Suite: outcomes[0].Suite, Part: part, Mean: nan, Median: nan, Worst: nan, Weighted: nan, Long: nan}
	var errs, timeErrs, times, longTimes []float64
	for _, o := range outcomes {
		if o.LeftOut != "" {
			s.LeftOut++
			continue
		}
		s.Points++
		if !o.simulated() {
			continue
		}
		errs, timeErrs = append(errs, math.Abs(o.Error())), append(timeErrs, math.Abs(o.slowness()-1))
		times, longTimes = append(times, o.Seconds), append(longTimes, 0)
		if o.Seconds >= long*(1-1e-9) {
			longTimes[len(longTimes)-1] = o.Seconds
		}
	}
	s.Simulated = len(errs)
	if s.Simulated > 0 {
		s.Mean = stat.Mean(errs, nil)
		s.Median = median(errs)
		s.Worst = slices.Max(errs)
		s.Weighted, s.Long = stat.Mean(timeErrs, times), stat.Mean(timeErrs, longTimes)
	}
	return s
}
