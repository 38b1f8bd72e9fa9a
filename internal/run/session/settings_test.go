package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFastForwardChooses(t *testing.T) {
	o, err := Settings{TimeKernels: []string{"gemm", "reduce_*", "f(int)"}, TimeDispatches: []string{"3", "5-6", "100-"}}.options()
	require.NoError(t, err)
	for kernel, want := range map[string]bool{
		"gemm": true, "gemm(float*)": true, "void blas::gemm<16, std::pair<int, int> >(float*)": true, "reduce_max": true, "f(int)": true,
		"(anonymous namespace)::gemm(float*)": true, "gemm2": false, "sgemm(float*)": false, "g(blas::gemm)": false, "f(long)": false,
	} {
		assert.Equal(t, want, o.Timed(kernel, 3), kernel)
	}
	for dispatch, want := range map[uint64]bool{2: false, 3: true, 4: false, 6: true, 99: false, 1 << 40: true} {
		assert.Equal(t, want, o.Timed("gemm", dispatch), dispatch)
	}
}
