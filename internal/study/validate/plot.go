package validate

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var unsafeInName = lazy.Regexp(`[^\pL\pN_-]`)

// plotAll draws simulated against measured, for each suite and for each machine's part of it.
func plotAll(dir string, outcomes []*Outcome) error {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return o.Simulated == 0 })
	var err error
	save := func(name string, outcomes []*Outcome, label func(*Outcome) string) {
		err = errors.Join(err, scatter(filepath.Join(dir, unsafeInName().ReplaceAllString(name, "_")+".svg"), name, outcomes, label))
	}
	bySuite := map[string][]*Outcome{}
	for _, suite := range suites(outcomes) {
		o := suite[0]
		save(o.Name+" "+o.Suite, suite, (*Outcome).part)
		bySuite[o.Suite] = append(bySuite[o.Suite], suite...)
	}
	for name, suite := range bySuite {
		save(name, suite, func(o *Outcome) string { return o.Name })
	}
	return err
}

func scatter(path, title string, outcomes []*Outcome, label func(*Outcome) string) error {
	var units []string
	low, high := math.Inf(1), 0.0
	for _, o := range outcomes {
		low, high = min(low, o.Measured, o.Simulated), max(high, o.Measured, o.Simulated)
		if !slices.Contains(units, string(o.Unit)) {
			units = append(units, string(o.Unit))
		}
	}
	low, high = low/1.5, high*1.5
	p := plot.New()
	p.Title.Text = title + " (dashes: 10% off)"
	p.Legend.Top = true
	p.Legend.Left = true
	for name, axis := range map[string]*plot.Axis{"measured": &p.X, "simulated": &p.Y} {
		axis.Label.Text = fmt.Sprint(name, " ", units)
		axis.Scale = plot.LogScale{}
		axis.Tick.Marker = plot.LogTicks{Prec: -1}
	}
	for _, ratio := range []float64{0.9, 1, 1.1} {
		line, err := plotter.NewLine(plotter.XYs{{X: low, Y: low * ratio}, {X: high, Y: high * ratio}})
		if err != nil {
			return err
		}
		line.Color = (color.Gray{Y: 160})
		if ratio != 1 {
			line.Dashes = plotutil.Dashes(1)
		}
		p.Add(line)
	}
	for i, run := range runs(outcomes, label) {
		xys := make(plotter.XYs, len(run))
		for j, o := range run {
			xys[j] = plotter.XY{X: o.Measured, Y: o.Simulated}
		}
		dots, err := plotter.NewScatter(xys)
		if err != nil {
			return err
		}
		dots.GlyphStyle = draw.GlyphStyle{Color: plotutil.Color(i), Shape: plotutil.Shape(i), Radius: 2.5}
		p.Add(dots)
		p.Legend.Add(label(run[0]), dots)
	}
	return p.Save(4.5*vg.Inch, 4.5*vg.Inch, path)
}
