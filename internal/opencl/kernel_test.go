package opencl_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/opencl"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/machine"
)

const (
	kernelAttributes           = 0x1195
	preferredSize, largestSize = 0x4030, 0x4031
	buildLog                   = 0x1183
)

func TestTheBackOutMakes256TheLargestWorkGroup(t *testing.T) {
	withRig(t, "r9-nano runtime.split_workgroup=false", func(r *rig) {
		for _, name := range []opencl.Query{preferredSize, largestSize} {
			_, err := r.devices[0].Info(r.Call, name)
			assert.EqualValues(t, -30, opencl.CodeOf(err))
		}
		k, _ := r.kernel(r.program(kernels), "required")
		assert.EqualValues(t, -54, opencl.CodeOf(r.launch(k, []uint64{512}, []uint64{512})))
	})
	withRig(t, "r9-nano", func(r *rig) {
		assert.EqualValues(t, 256, number(r.devices[0].Info(r.Call, preferredSize)))
		assert.EqualValues(t, 1024, number(r.devices[0].Info(r.Call, largestSize)))
		k, out := r.kernel(r.program(kernels), "required")
		r.ok(r.launch(k, []uint64{512}, []uint64{512}))
		assert.EqualValues(t, 512, r.first(out))
		assert.ErrorIs(t, r.launch(k, []uint64{512}, []uint64{256}), opencl.ErrInvalidWorkGroupSize)
	})
}

func TestAnOmittedGroupDividesTheRangeAndIgnoresHints(t *testing.T) {
	withRig(t, "mi210", func(r *rig) {
		k, out := r.kernel(r.program(kernels), "hinted")
		for want, global := range map[int32][]uint64{256_001: {1024}, 250_001: {1000}, 1_001: {257}, 16_015: {16, 30}} {
			r.ok(r.launch(k, global, nil))
			assert.Equal(t, want, r.first(out), global)
		}
		assert.ErrorIs(t, r.launch(k, []uint64{100}, []uint64{64}), opencl.ErrInvalidWorkGroupSize)
		assert.ErrorIs(t, r.launch(k, []uint64{512}, []uint64{512}), opencl.ErrInvalidWorkGroupSize)
		assert.ErrorIs(t, r.launch(k, []uint64{0}, nil), opencl.ErrInvalidGlobalWorkSize)
	})
}

func needCompiler(t *testing.T) {
	testenv.Need(t, toolchain.Check(toolchain.OpenCL))
	t.Setenv("GFXSIM_CACHE", t.TempDir())
}

func TestHintsSurviveABinaryRoundTrip(t *testing.T) {
	needCompiler(t)
	withRig(t, "kaveri", func(r *rig) { // which also shows that gfx700 links
		p := r.CreateProgram(r.context, string(must(os.ReadFile("testdata/kernels.cl"))))
		r.ok(r.Build(p, nil, ""))
		for name, want := range map[string]string{"hinted": " work_group_size_hint(8,16,32) vec_type_hint(int4)", "add": ""} {
			k, _ := r.kernel(r.program(p.Binary()), name)
			assert.Equal(t, want, text(k.Info(r.Call, kernelAttributes)))
		}
	})
}

func TestCodeForAnotherTargetIsRefused(t *testing.T) {
	_, err := machine.Load("kaveri", "gpu.target=gfx600")
	require.ErrorContains(t, err, "gfx600")
	withRig(t, "kaveri", func(r *rig) {
		_, err := r.CreateProgramWithBinary(r.context, nil, kernels)
		assert.ErrorIs(t, err, opencl.ErrInvalidBinary)
		assert.ErrorContains(t, err, "gfx803")
	})
}

func TestSaveTempsKeepsTheSourceUnderBothSetsOfOptions(t *testing.T) {
	needCompiler(t)
	const source = "\uFEFFkernel void k(global int *x) {\r\n*x = N; }" // as Windows saves it
	prefix := filepath.Join(t.TempDir(), "my dump")
	withRig(t, "kaveri", func(r *rig) {
		p := r.CreateProgram(r.context, source)
		r.ok(r.Build(p, nil, `-D "N=1 + 2" -save-temps="`+prefix+`"`))
		assert.Regexp(t, `(?s)^/\* [^\n]*-D "N=1 \+ 2" -save-temps.*amdgcn-amd-amdhsa -mcpu=gfx700.*-D__AMD__=1.*'-DN=1 \+ 2'.*\*/\nkernel void k`,
			string(must(os.ReadFile(prefix+"_0_gfx700.cl"))))
		assert.Equal(t, p.Binary(), must(os.ReadFile(prefix+"_0_gfx700.so")))
	})
}

func TestBuildsAreReusedButNeverStale(t *testing.T) {
	needCompiler(t)
	dir := t.TempDir()
	withRig(t, "mi25", func(r *rig) {
		run := func(prelude, options string) int32 {
			p := r.CreateProgram(r.context, prelude+"\nkernel void k(global int *x) { *x = N; }")
			r.ok(r.Build(p, nil, options))
			k, out := r.kernel(p, "k")
			r.ok(r.launch(k, []uint64{1}, nil))
			return r.first(out)
		}
		for _, n := range "121" {
			r.ok(os.WriteFile(filepath.Join(dir, "n.h"), []byte("#define N "+string(n)), 0o600))
			assert.Equal(t, n-'0', run(`#include "n.h"`, `-I "`+dir+`"`))
			assert.Equal(t, n-'0', run("", "-DN="+string(n)))
		}
	})
	assert.Len(t, must(filepath.Glob(filepath.Join(os.Getenv("GFXSIM_CACHE"), "kernels", "*", "*"))), 2)
}

func TestAFailedBuildSaysWhy(t *testing.T) {
	needCompiler(t)
	withRig(t, "mi25", func(r *rig) {
		p := r.CreateProgram(r.context, "kernel void k() {}")
		for _, options := range []string{"-bogus", "-cl-bogus", "-cl-std=CL0.1", "-D"} {
			assert.ErrorIs(t, r.Build(p, nil, options), opencl.ErrInvalidBuildOptions)
			assert.Contains(t, text(p.BuildInfo(r.devices[0], buildLog)), options)
		}
		t.Setenv("GFXSIM_CLANG", "no-such-clang")
		assert.ErrorIs(t, r.Build(p, nil, ""), opencl.ErrCompilerNotAvailable)
		assert.Contains(t, text(p.BuildInfo(r.devices[0], buildLog)), "no-such-clang")
	})
}
