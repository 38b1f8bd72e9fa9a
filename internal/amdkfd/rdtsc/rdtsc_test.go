package rdtsc_test

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/amdkfd/rdtsc"
)

func TestOnlyRealReadsOfTheCounterAreReplaced(t *testing.T) {
	code, err := hex.DecodeString("750f31c0c3" + // jne; xor; ret
		"0f31" + "4c8d2d10000000" + "48c1e220") // rdtsc; lea 16(%rip), %r13; shl
	require.NoError(t, err)
	assert.Equal(t, 1, rdtsc.ReplaceReads(code, 0x100))
	assert.Equal(t, "750f31c0c3"+"ff15f5000000"+"4c8d2d0c000000", hex.EncodeToString(code))
}
