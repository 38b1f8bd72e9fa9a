package workloads

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

var plantAll = flag.Bool("plant-all", false, "delete waits, nops and barriers from every workload, on several machines")

// findingsIn checks a run of some code in place of a workload's own. The result may be wrong.
func findingsIn(t testing.TB, w *Workload, code []byte, preset string, functional bool) ([]sim.Finding, error) {
	rt, done := open(t, preset, machine.Options{Check: true, Functional: functional})
	defer done()
	rt.Node().Engine.Log = io.Discard
	values, err := w.Resolve(small[w.Name])
	require.NoError(t, err)
	if w == nbody {
		values["size"] = 300 // so that its loop comes round
	}
	j := newJob(rt, code, values["seed"])
	w.run(j, values)
	j.close()
	return rt.Node().Findings(), j.err
}

func TestCheckingFindsNothing(t *testing.T) {
	forEach(t, machine.Presets(), func(t *testing.T, w *Workload, preset string) {
		found, err := findingsIn(t, w, w.Code(), preset, preset != "mi210")
		require.NoError(t, err)
		assert.Empty(t, found)
	})
}

// without returns a code object that lacks one instruction. The rest of its basic block moves up, and a nop fills the end.
func without(object *codeobject.Object, lines []isa.Line, n int) []byte {
	isTarget := map[uint64]bool{}
	for _, line := range lines {
		if target, branches := line.Inst.BranchTarget(line.Address); line.Err == nil && branches {
			isTarget[target] = true
		}
	}
	var old, moved []byte
	for i, line := range lines[n:] {
		if i > 0 && (isTarget[line.Address] || line.Inst.Op.Is(isa.Branch) || strings.Contains(line.Inst.Op.Name, "pc_b64")) {
			break
		}
		old = append(old, line.Bytes...)
		if line.Inst.Op.Name == "s_endpgm" {
			break
		}
	}
	nop := []byte{0, 0, 0x80, 0xbf}
	moved = slices.Concat(old[len(nop):], nop)
	file := slices.Clone(object.File)
	for _, s := range object.Segments {
		if s.Executable {
			copy(file[bytes.Index(object.File, s.Data)+int(lines[n].Address-s.Offset):], moved)
		}
	}
	return file
}

// Compilers leave out few of the waits that they could, so most of what is deleted here was needed.
// The rest never runs at these sizes, or is covered by another.
func TestCheckingFindsMostDeletedWaitsNopsAndBarriers(t *testing.T) {
	presets, chosen := []string{"mi300x"}, []*Workload{histogram, transpose, nbody}
	if *plantAll {
		presets, chosen = []string{"mi300x", "mi210", "rx7900xtx"}, All()
	}
	planted, found := map[string]int{}, map[string]int{}
	for _, preset := range presets {
		config, err := machine.Load(preset)
		require.NoError(t, err)
		for _, w := range chosen {
			object, err := codeobject.Load(w.Code(), config.GPU.Target)
			require.NoError(t, err)
			for function, code := range object.Functions() {
				lines := slices.Collect(isa.Disassemble(config.GPU.Target, object.Kernels[0].Descriptor.WaveSize(), code, function.Offset))
				for n, line := range lines {
					name := line.Inst.Op.Name
					isPadding := name == "s_nop" && config.GPU.Target.Features().ALU.Interlocks
					isOthers := w.module != "" && !strings.Contains(function.Name, w.Name)
					if !slices.Contains([]string{"s_waitcnt", "s_nop", "s_barrier"}, name) || isPadding || isOthers {
						continue
					}
					findings, _ := findingsIn(t, w, without(object, lines, n), preset, true)
					planted[name]++
					if len(findings) > 0 {
						found[name]++
					} else if *plantAll {
						t.Logf("missed on %s: %s+%#x: %v; %v; %v", preset, function.Name, line.Address-function.Offset, &lines[max(n-1, 0)].Inst, &line.Inst, &lines[min(n+1, len(lines)-1)].Inst)
					}
				}
			}
		}
	}
	require.Len(t, planted, 3)
	for name, n := range planted {
		t.Logf("%s: %d of %d found", name, found[name], n)
		assert.Greater(t, found[name], n/2, name)
	}
}

// The bundled code is from a compiler that writes no s_wait_alu, so this builds the workloads again.
func TestCheckingFindsDeletedALUWaitsOnRDNA4(t *testing.T) {
	tools, err := toolchain.Open(testenv.Tool(t, "clang-"+llvm.Version))
	require.NoError(t, err)
	chosen := []*Workload{histogram}
	if *plantAll {
		chosen = All()
	}
	planted, found := 0, 0
	for _, w := range chosen {
		built, err := tools.Compile(t.Context(), toolchain.Job{File: w.Name + ".cl", Source: string(w.file(".cl")), Targets: []isa.Target{isa.GFX1201},
			Options: []string{"-cl-fp32-correctly-rounded-divide-sqrt"}})
		require.NoError(t, err)
		findings, err := findingsIn(t, w, built.Code, "rx9070xt", true)
		require.NoError(t, err)
		require.Empty(t, findings, w.Name)
		object, err := codeobject.Load(built.Code, isa.GFX1201)
		require.NoError(t, err)
		for function, code := range object.Functions() {
			lines := slices.Collect(isa.Disassemble(isa.GFX1201, object.Kernels[0].Descriptor.WaveSize(), code, function.Offset))
			for n, line := range lines {
				if line.Inst.Op.Name != "s_wait_alu" || w.module != "" && !strings.Contains(function.Name, w.Name) {
					continue
				}
				planted++
				if findings, _ := findingsIn(t, w, without(object, lines, n), "rx9070xt", true); len(findings) > 0 {
					found++
				} else if *plantAll {
					t.Logf("missed: %s+%#x: %v; %v; %v", function.Name, line.Address-function.Offset, &lines[n-1].Inst, &line.Inst, &lines[n+1].Inst)
				}
			}
		}
	}
	t.Logf("s_wait_alu: %d of %d found", found, planted)
	assert.Greater(t, found, planted/2)
}

// BenchmarkCheck gives the cost of checking at sizes that hide the cost of starting. Inputs and verification count too.
func BenchmarkCheck(b *testing.B) {
	sizes := map[string]int{
		"vecadd": 1 << 23, "fir": 1 << 21, "matmul": 1024, "transpose": 2048, "atax": 2048, "nbody": 4096, "stencil": 1024,
		"bitonic": 1 << 17, "spmv": 1 << 17, "histogram": 1 << 23, "reduce": 1 << 23, "gemm": 1024, "attention": 1024,
	}
	for _, w := range All() {
		for _, check := range []bool{false, true} {
			if size := sizes[w.Name]; size != 0 {
				b.Run(fmt.Sprint(w.Name, "/check=", check), func(b *testing.B) {
					for b.Loop() {
						run(b, w, Values{"size": size}, "mi300x", machine.Options{Functional: true, Check: check})
					}
				})
			}
		}
	}
}
