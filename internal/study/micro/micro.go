// Package micro holds the microbenchmarks that validate the timing model. Each follows the method of
// a published benchmark, so that its result can be set beside a measurement of real hardware.
package micro

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle kernels

//go:embed kernels/*.hsaco
var kernels embed.FS

// Benchmark is a microbenchmark.
type Benchmark struct {
	Name        string
	Description string
	Params      []Param
	// Units are those in which its result can be given.
	Units []Unit

	module string
	run    func(*rig) Result
}

// Param is a whole number in a range, or one of some words.
type Param struct {
	Name, Description, Default string
	Min, Max                   int
	Choices                    []string
}

func number(name string, value, low, high int, description string) Param {
	return Param{Name: name, Description: description, Default: strconv.Itoa(value), Min: low, Max: high}
}

// choice's default is the first of the words.
func choice(name, words, description string) Param {
	choices := strings.Fields(words)
	return Param{Name: name, Description: description, Default: choices[0], Choices: choices}
}

// All returns the microbenchmarks.
func All() []*Benchmark {
	return []*Benchmark{
		pointerChase, coldWalk, stream, dotProduct, sharedRead, chunkedRead, strides, peak, globalRead, roofline,
		smallKernels, launch, loneLaunch, copying, kernelCopy, maskedProduct, randomAtomics, oneCounter,
		instruction, compiledLoop, counter,
	}
}

// Find returns the microbenchmark of a name.
func Find(name string) (*Benchmark, error) {
	var names []string
	for _, b := range All() {
		if b.Name == name {
			return b, nil
		}
		names = append(names, b.Name)
	}
	return nil, suggest.Unknown("microbenchmark", name, names)
}

// Resolve checks parameters as a user types them, and returns all of them in their plainest form.
func (b *Benchmark) Resolve(given map[string]string) (map[string]string, error) {
	values, names := map[string]string{}, []string{}
	for _, p := range b.Params {
		text, set := given[p.Name]
		if !set {
			text = p.Default
		}
		value, err := p.parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.Name, err)
		}
		values[p.Name], names = value, append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := values[name]; !known {
			return nil, fmt.Errorf("%s: %w", b.Name, suggest.Unknown("parameter", name, names))
		}
	}
	return values, nil
}

func (p Param) parse(text string) (string, error) {
	if p.Choices != nil {
		if word := strings.ToLower(text); slices.Contains(p.Choices, word) {
			return word, nil
		}
		return "", suggest.Unknown(p.Name, text, p.Choices)
	}
	n, err := textfile.ParseQuantity(text)
	if err != nil {
		return "", fmt.Errorf("parameter %s: %w", p.Name, err)
	}
	if n < int64(p.Min) || n > int64(p.Max) {
		return "", fmt.Errorf("parameter %s is %d, and must be from %d to %d", p.Name, n, p.Min, p.Max)
	}
	return strconv.FormatInt(n, 10), nil
}

// Run measures one point on the runtime's current device, and frees what it allocated.
func (b *Benchmark) Run(rt *hip.Runtime, params map[string]string) (Result, error) {
	values, err := b.Resolve(params)
	if err != nil {
		return Result{}, err
	}
	if rt.Node().Options.Functional {
		return Result{}, fmt.Errorf("%s measures time, so it needs --mode timing", b.Name)
	}
	r := newRig(rt, b.module, values)
	var result Result
	if r.err == nil {
		result = b.run(r)
	}
	r.close()
	if r.err != nil {
		return Result{}, fmt.Errorf("%s: %w", b.Name, r.err)
	}
	result.Clock = r.gpu.Clock
	return result, nil
}

// Result is the time of one unit of work: a load, a launch or a copy.
type Result struct {
	Time  sim.Time
	Work  float64 // bytes moved or operations done in that time, where a rate or a count is meaningful
	Clock sim.Freq
}

// Unit is how a result is given.
type Unit string

// The units. GB is 10^9 bytes.
const (
	Cycles        Unit = "cycles"
	Nanoseconds   Unit = "ns"
	Microseconds  Unit = "us"
	Milliseconds  Unit = "ms"
	GBps          Unit = "GB/s"
	BytesPerCycle Unit = "B/cycle"
	GFLOPs        Unit = "GFLOP/s"
	Updates       Unit = "updates/s"
	Count         Unit = "count"
)

var (
	times     = []Unit{Microseconds, Nanoseconds, Milliseconds, Cycles}
	byteRates = append([]Unit{GBps, BytesPerCycle}, times...)
)

// IsRate reports whether the unit is work over time.
func (u Unit) IsRate() bool { return u == GBps || u == BytesPerCycle || u == GFLOPs || u == Updates }

// In returns the result in a unit.
func (r Result) In(u Unit) float64 {
	ns := float64(r.Time) / float64(sim.Nanosecond)
	cycles := ns * float64(r.Clock) / 1e9
	switch u {
	case Cycles:
		return cycles
	case Microseconds:
		return ns / 1e3
	case Milliseconds:
		return ns / 1e6
	case GBps, GFLOPs:
		return r.Work / ns
	case Count:
		return r.Work
	case Updates:
		return r.Work / r.Time.Seconds()
	case BytesPerCycle:
		return r.Work / cycles
	}
	return ns
}
