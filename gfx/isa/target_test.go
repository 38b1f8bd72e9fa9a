package isa_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

func TestTargetNamesRoundTrip(t *testing.T) {
	for _, target := range isa.Targets() {
		text, err := target.MarshalText()
		require.NoError(t, err)
		major, minor, stepping := target.Version()
		assert.Equal(t, fmt.Sprintf("gfx%d%x%x", major, minor, stepping), string(text))

		var parsed isa.Target
		require.NoError(t, parsed.UnmarshalText(text))
		assert.Equal(t, target, parsed)
	}
}

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]isa.Target{" GFX90A ": isa.GFX90A, "gfx942:sramecc+:xnack-": isa.GFX942, "gfx702": isa.GFX701} {
		got, err := isa.ParseTarget(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := isa.ParseTarget("gfx1250")
	assert.ErrorContains(t, err, `unknown target "gfx1250"; the targets are gfx700, gfx701`)
}

// The flags are those of objects that LLVM wrote.
func TestTargetOfELF(t *testing.T) {
	for flags, want := range map[uint32]isa.Target{0x22: isa.GFX700, 0x23: isa.GFX701, 0x24: isa.GFX701, 0x2a: isa.GFX803,
		0x12c: isa.GFX900, 0x52f: isa.GFX906, 0x530: isa.GFX908, 0x53f: isa.GFX90A, 0x54c: isa.GFX942,
		0x36: isa.GFX1030, 0x41: isa.GFX1100, 0x54f: isa.GFX950, 0x48: isa.GFX1200, 0x4e: isa.GFX1201} {
		got, ok := isa.TargetOfELF(flags)
		assert.True(t, ok)
		assert.Equal(t, want, got)
	}
	_, ok := isa.TargetOfELF(0)
	assert.False(t, ok)
}

func ExampleDecode() {
	in, err := isa.Decode(isa.GFX803, 64, []byte{0x02, 0x06, 0x02, 0x32})
	if err != nil {
		panic(err)
	}
	fmt.Println(in)
	fmt.Println(in.Op.Semantic, in.SDst.Reg == isa.VCC)
	// Output:
	// v_add_u32_e32 v1, vcc, s2, v3
	// v_add_co_u32 true
}
