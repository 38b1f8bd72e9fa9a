package workloads

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// small gives each workload several workgroups, the last of them partly idle.
var small = map[string]Values{
	"vecadd":    {"size": 3001},
	"relu":      {"size": 3001, "block": 96},
	"fir":       {"size": 1001, "taps": 7},
	"matmul":    {"size": 50},
	"transpose": {"size": 50},
	"atax":      {"size": 70, "block": 64},
	"bicg":      {"size": 70, "block": 64},
	"nbody":     {"size": 100},
	"kmeans":    {"size": 300, "features": 5, "clusters": 3},
	"stencil":   {"size": 70, "steps": 3},
	"bitonic":   {"size": 200, "block": 64},
	"spmv":      {"size": 600, "nonzeros": 4},
	"histogram": {"size": 10001, "bins": 300},
	"reduce":    {"size": 3001},
	"gemm":      {"size": 130},
	"attention": {"size": 150, "heads": 2},
}

// outcome is all that a run lets a user see.
type outcome struct {
	Result
	End        sim.Time
	Dispatches []sim.Dispatch
}

func (o outcome) instructions() (n uint64) {
	for _, d := range o.Dispatches {
		n += d.Counters[sim.Insts]
	}
	return n
}

func open(t testing.TB, preset string, options machine.Options) (*hip.Runtime, func()) {
	node := simtest.Node(t, options, preset)
	node.Engine.SetTimeLimit(10 * sim.Second)
	rt := simtest.Runtime(t, node, hip.Options{})
	return rt, func() { rt.Close(); node.Close() }
}

func run(t testing.TB, w *Workload, values Values, preset string, options machine.Options) (o outcome) {
	rt, done := open(t, preset, options)
	defer done()
	rt.Node().Engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			o.Dispatches = append(o.Dispatches, *d)
		}
	}))
	var err error
	o.Result, err = w.Run(rt, values)
	require.NoError(t, err, "%+v", options)
	o.End = rt.Now()
	return o
}

func forEach(t *testing.T, presets []string, test func(t *testing.T, w *Workload, preset string)) {
	for _, preset := range presets {
		config, err := machine.Load(preset)
		require.NoError(t, err)
		for _, w := range All() {
			if w.RunsOn(config.GPU.Target) {
				t.Run(preset+"/"+w.Name, func(t *testing.T) { test(t, w, preset) })
			}
		}
	}
}

func TestBothModesVerifyAndAgree(t *testing.T) {
	forEach(t, machine.Presets(), func(t *testing.T, w *Workload, preset string) {
		functional := run(t, w, small[w.Name], preset, machine.Options{Functional: true})
		timed := run(t, w, small[w.Name], preset, machine.Options{})
		assert.NotEmpty(t, timed.Output)
		assert.Equal(t, functional.Result, timed.Result)
		assert.Equal(t, functional.instructions(), timed.instructions())
	})
}

func TestThreadsWindowsAndRunAheadChangeNothing(t *testing.T) {
	forEach(t, []string{"r9-nano", "mi210", "mi300x", "rx7900xtx"}, func(t *testing.T, w *Workload, preset string) {
		want := run(t, w, small[w.Name], preset, machine.Options{Threads: 1})
		require.NotEmpty(t, want.Dispatches)
		for _, options := range []machine.Options{{Threads: 2, Eager: true}, {Window: 1}, {Plain: true}} {
			got := run(t, w, small[w.Name], preset, options)
			assert.Equal(t, want.Result, got.Result, "%+v", options)
			assert.Equal(t, want.End, got.End, "%+v", options)
			assert.Equal(t, want.Dispatches, got.Dispatches, "%+v", options)
		}
	})
}

func TestSmallestParameters(t *testing.T) {
	forEach(t, []string{"mi300x"}, func(t *testing.T, w *Workload, preset string) {
		values := Values{}
		for _, p := range w.Params {
			values[p.Name] = p.Min
		}
		assert.NotZero(t, run(t, w, values, preset, machine.Options{Functional: true}).instructions())
	})
}

// A kernel whose stores are lost must not pass. Each is swapped for one that ends at once.
func TestVerificationNoticesAKernelThatDoesNothing(t *testing.T) {
	forEach(t, []string{"mi300x"}, func(t *testing.T, w *Workload, preset string) {
		rt, done := open(t, preset, machine.Options{Functional: true})
		defer done()
		values, err := w.Resolve(small[w.Name])
		require.NoError(t, err)
		j := newJob(rt, endingAtOnce(t, w.Code()), 1)
		w.run(j, values)
		assert.ErrorAs(t, j.err, new(*MismatchError))
	})
}

func endingAtOnce(t *testing.T, file []byte) []byte {
	bundles, err := codeobject.Bundles(file)
	require.NoError(t, err)
	entry, err := bundles[0].Select(codeobject.TargetID{Processor: "gfx942"})
	require.NoError(t, err)
	o, err := codeobject.Parse(entry.Data)
	require.NoError(t, err)
	for _, k := range o.Kernels {
		for _, s := range o.Segments {
			if s.Executable {
				copy(s.Data[k.Entry()-s.Offset:], "\x00\x00\x81\xbf") // s_endpgm, written into entry.Data
			}
		}
	}
	return entry.Data
}

func TestOneWrongElementOfAProductIsFound(t *testing.T) {
	const n, wrong = 96, 5000
	j := &job{random: rand.NewPCG(1, 2)}
	a, b := j.eighths(n*n), j.eighths(n*n)
	var c []float32
	for row := range n {
		c = append(c, product(blas.Trans, b, a[row*n:][:n])...)
	}
	checkProduct(j, a, b, c, n)
	require.NoError(t, j.err)

	right := c[wrong]
	c[wrong] = math.Nextafter32(right, 100)
	checkProduct(j, a, b, c, n)
	assert.Equal(t, &MismatchError{"c", wrong, float64(c[wrong]), float64(right)}, j.err)
}

func TestOnlyMachinesWithMatrixCoresRunTheirWorkloads(t *testing.T) {
	have := []string{"mi100", "mi210", "mi250x", "mi300a", "mi300x", "mi325x", "mi355x", "rx7900xtx", "rx9060xt", "rx9070xt"}
	for _, preset := range machine.Presets() {
		rt, done := open(t, preset, machine.Options{Functional: true})
		for _, w := range []*Workload{gemm, attention} {
			if _, err := w.Run(rt, Values{"size": 1}); slices.Contains(have, preset) {
				assert.NoError(t, err, preset)
			} else {
				assert.ErrorContains(t, err, "needs matrix cores", preset)
			}
		}
		done()
	}
}

func TestBadParametersAreRefused(t *testing.T) {
	for want, values := range map[string]Values{
		"size is 0, and must be from 1 to": {"size": 0},
		"did you mean clusters":            {"cluster": 2},
		"the limit is":                     {"size": 1 << 20, "features": 1024},
	} {
		_, err := Find("kmeans").Resolve(values)
		assert.ErrorContains(t, err, want)
	}
}

// BenchmarkWorkloads runs each workload at its default size on a new MI300X, inputs and verification included.
func BenchmarkWorkloads(b *testing.B) {
	for _, mode := range []string{"timing", "functional"} {
		for _, w := range All() {
			b.Run(fmt.Sprint(mode, "/", w.Name), func(b *testing.B) {
				var o outcome
				for b.Loop() {
					o = run(b, w, nil, "mi300x", machine.Options{Functional: mode == "functional"})
				}
				b.ReportMetric(float64(o.instructions())*float64(b.N)/b.Elapsed().Seconds(), "instr/s")
				b.ReportMetric(float64(o.instructions())/float64(o.Elements), "instr/elem")
				if mode == "timing" {
					var kernels sim.Time
					for _, d := range o.Dispatches {
						kernels += d.Duration()
					}
					b.ReportMetric(float64(o.End.Nanoseconds()), "simulated-ns")
					b.ReportMetric(float64(kernels.Nanoseconds()), "kernel-ns")
				}
			})
		}
	}
}

// The host prefetches, and copies the bytes of loads late, only once the waves take megabytes.
func TestAFullGPURunsAsOnThePlainPath(t *testing.T) {
	large := map[string]Values{"vecadd": {"size": 150_000}, "fir": {"size": 70_000, "taps": 3}}
	forEach(t, []string{"mi210", "rx7900xtx"}, func(t *testing.T, w *Workload, preset string) {
		if values := large[w.Name]; values != nil {
			want := run(t, w, values, preset, machine.Options{Plain: true})
			for _, options := range []machine.Options{{Threads: 1}, {Threads: 2, Eager: true}} {
				assert.Equal(t, want.Dispatches, run(t, w, values, preset, options).Dispatches, "%+v", options)
			}
		}
	})
}
