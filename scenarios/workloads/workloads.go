// Package workloads holds the benchmark programs: kernels in OpenCL C, with hosts written on package
// hip. Each makes seeded inputs and checks its result against a computation on the host.
package workloads

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/machine"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle kernels

//go:embed kernels
var kernels embed.FS

// Workload is a benchmark program.
type Workload struct {
	Name        string
	Description string
	// Params begins with "size" and ends with "seed".
	Params []Param

	module string // in kernels/, if not Name
	needs  string // what targets lack that the kernels are not built for
	// largest gives the elements of the largest array, where more than one parameter decides it.
	largest func(Values) int
	run     func(*job, Values)
	objects sync.Map // by target
}

// Param is an integer parameter of a workload.
type Param struct {
	Name        string
	Description string
	Default     int
	Min, Max    int
}

// Values holds parameters by name.
type Values map[string]int

// Result is the outcome of a run that verified.
type Result struct {
	// Elements measures the job: the count of its innermost step, such as a multiply-add of matmul.
	Elements int
	// Output is what the GPU computed. It depends only on the parameters and the target.
	Output []byte
}

// All returns the workloads.
func All() []*Workload {
	return []*Workload{vecadd, relu, fir, matmul, transpose, atax, bicg, nbody, kmeans, stencil, bitonic, spmv, histogram, reduce,
		gemm, attention}
}

// Find returns the workload of a name, or nil.
func Find(name string) *Workload {
	for _, w := range All() {
		if w.Name == name {
			return w
		}
	}
	return nil
}

// Source returns the OpenCL C source of the workload's kernels.
func (w *Workload) Source() string { return string(w.file(".cl")) }

// Code returns the offload bundle of the workload's kernels, which has every target.
func (w *Workload) Code() []byte { return w.file(".hsaco") }

func (w *Workload) file(extension string) []byte {
	name := w.Name
	if w.module != "" {
		name = w.module
	}
	content, _ := kernels.ReadFile("kernels/" + name + extension) // embedded, and every test loads it
	return content
}

// RunsOn reports whether a target has what the workload needs. Run refuses any other.
func (w *Workload) RunsOn(target isa.Target) bool {
	return w.needs == "" || slices.Contains(w.targets(), target.String())
}

func (w *Workload) targets() (names []string) {
	bundles, _ := codeobject.Bundles(w.Code()) // embedded, and every test loads it
	for _, entry := range bundles[0] {
		names = append(names, entry.ID.Processor)
	}
	return names
}

// Resolve checks the given parameters, and adds the defaults of the others.
func (w *Workload) Resolve(given Values) (Values, error) {
	values, names := Values{}, []string{}
	for _, p := range w.Params {
		value, set := given[p.Name]
		if !set {
			value = p.Default
		}
		if value < p.Min || value > p.Max {
			return nil, fmt.Errorf("%s: parameter %s is %d, and must be from %d to %d", w.Name, p.Name, value, p.Min, p.Max)
		}
		values[p.Name], names = value, append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := values[name]; !known {
			return nil, fmt.Errorf("%s: %w", w.Name, suggest.Unknown("parameter", name, names))
		}
	}
	if w.largest != nil && w.largest(values) > maxElements {
		return nil, fmt.Errorf("%s: these parameters need an array of %d elements, and the limit is %d", w.Name, w.largest(values), maxElements)
	}
	return values, nil
}

// Check refuses a machine on which the workload cannot run with values that Resolve has returned.
func (w *Workload) Check(c *machine.Config, values Values) error {
	if !w.RunsOn(c.GPU.Target) {
		return fmt.Errorf("%s needs %s, and this machine's %v has none: choose a machine with %s",
			w.Name, w.needs, c.GPU.Target, strings.Join(w.targets(), ", "))
	}
	object, err := w.object(c.GPU.Target)
	if err != nil {
		return err
	}
	used := object.Kernels
	if own, err := object.Kernel(w.Name); err == nil { // the others are another workload's
		used = []*codeobject.Kernel{own}
	}
	for _, k := range used {
		if err := hip.CheckFit(c, k, cmp.Or(values[blockParam.Name], blockParam.Default)); err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
	}
	return nil
}

// object parses the kernels once for each target, since a sweep checks all its points.
func (w *Workload) object(target isa.Target) (*codeobject.Object, error) {
	if known, ok := w.objects.Load(target); ok {
		return known.(*codeobject.Object), nil
	}
	object, err := codeobject.Load(w.Code(), target)
	if err == nil {
		w.objects.Store(target, object)
	}
	return object, err
}

// Run runs the workload on the current device's null stream, and frees what it allocated. A wrong result
// is a *MismatchError.
func (w *Workload) Run(rt *hip.Runtime, given Values) (Result, error) {
	values, err := w.Resolve(given)
	if err != nil {
		return Result{}, err
	}
	if err := w.Check(&rt.Node().Config, values); err != nil {
		return Result{}, err
	}
	j := newJob(rt, w.Code(), values["seed"])
	if j.err == nil {
		w.run(j, values)
	}
	j.close()
	if j.err != nil {
		return Result{}, fmt.Errorf("%s: %w", w.Name, j.err)
	}
	return j.result, nil
}

const (
	// maxElements keeps an array within 1 GiB, and its indices within the kernels' 32 bits.
	maxElements = 1 << 28
	// maxSide is the side of a square of maxElements.
	maxSide = 1 << 14
)

// params completes a workload's parameters.
func params(size Param, others ...Param) []Param {
	size.Name, size.Min = "size", 1
	return slices.Concat([]Param{size}, others, []Param{{"seed", "seed of the inputs", 1, 0, 1<<31 - 1}})
}

var blockParam = Param{"block", "work-items in a workgroup", 256, 1, 256}
