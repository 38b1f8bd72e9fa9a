package toolchain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

func TestEachClangLinksBuiltinsOfGenericPointers(t *testing.T) {
	const source = `kernel void k(global float *p, global atomic_int *a, global atomic_ulong *b) {
		local float shared[4];
		int expected = 1, exponent;
		ulong wide = 2;
		float4 whole, x = vload4(1, p);
		atomic_compare_exchange_strong_explicit(a, &expected, 2, memory_order_relaxed, memory_order_relaxed);
		atomic_compare_exchange_weak_explicit(b, &wide, 3, memory_order_relaxed, memory_order_relaxed, memory_scope_device);
		vstore4(fract(x, &whole) + whole + frexp(x.x, &exponent) + exponent + atomic_load(a), 0, shared);
		barrier(CLK_LOCAL_MEM_FENCE);
		printf("%f\n", shared[expected]);
	}`
	const mixesPointers = "kernel void k(global int *p) { global short *q = p; *q = 1; }"
	testenv.Need(t, Check(OpenCL))
	for _, version := range []string{llvm.FittedVersion, llvm.Version} {
		tools, err := Open(testenv.Tool(t, "clang-"+version))
		require.NoError(t, err)
		result, err := tools.Compile(t.Context(), Job{Source: source, Language: OpenCL, Targets: []isa.Target{isa.GFX942}})
		require.NoError(t, err, version)
		assert.Empty(t, result.Log, version)
		result, err = tools.Compile(t.Context(), Job{Source: mixesPointers, Language: OpenCL, Targets: []isa.Target{isa.GFX942}})
		require.NoError(t, err, version)
		assert.Contains(t, result.Log, "warning: incompatible pointer types", version)
	}
}

func TestAnOldClangIsRefusedForANewTarget(t *testing.T) {
	tools := &Toolchain{Clang: "clang-19", Version: 19}
	_, err := tools.Compile(t.Context(), Job{Source: "s_endpgm", Language: Assembly, Targets: []isa.Target{isa.GFX950}})
	assert.ErrorContains(t, err, "clang 20 or later, which gfx950 needs")
}
