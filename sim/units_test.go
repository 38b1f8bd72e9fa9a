package sim_test

import (
	"encoding"
	"fmt"
	"testing"

	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestQuantitiesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]sim.Bytes{"8MiB": 8 << 20, " 8 mib ": 8 << 20, "8388608": 8 << 20, "8_388_608": 8 << 20, "1.5KiB": 1536, "0": 0} {
		var got sim.Bytes
		require.NoError(t, got.UnmarshalText([]byte(text)))
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]sim.Time{"10ms": 1e10, "1.5 µs": 1.5e6, "1e3ns": 1e6, "0": 0} {
		var got sim.Time
		require.NoError(t, got.UnmarshalText([]byte(text)))
		assert.Equal(t, want, got, text)
	}
	var f sim.Freq
	require.NoError(t, f.UnmarshalText([]byte("2.1GHz")))
	assert.Equal(t, "2100MHz", f.String())
	var r sim.Rate
	require.NoError(t, r.UnmarshalText([]byte("5.3 TB/s")))
	assert.Equal(t, "5300GB/s", r.String())
}

func TestUnclearQuantitiesAreRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		into       encoding.TextUnmarshaler
		text, want string
	}{
		{new(sim.Bytes), "8 MB", "write 8MiB"},
		{new(sim.Bytes), "0.5", "whole number"},
		{new(sim.Bytes), "-1", "not a size"},
		{new(sim.Bytes), "1e30", "too large"},
		{new(sim.Time), "10", "not a duration"},
		{new(sim.Rate), "64Gb/s", "not a bandwidth"},
	} {
		assert.ErrorContains(t, c.into.UnmarshalText([]byte(c.text)), c.want, c.text)
	}
}

func TestSizesSurviveBeingWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := sim.Bytes(rapid.Uint32().Draw(t, "n")) << rapid.IntRange(0, 20).Draw(t, "shift")
		var got sim.Bytes
		require.NoError(t, got.UnmarshalText(fmt.Append(nil, want)))
		require.Equal(t, want, got)
	})
}

func TestAClockConvertsBothWays(t *testing.T) {
	assert.Equal(t, sim.Second, sim.NewClock(2100*sim.MHz).Time(2_100_000_000))
	rapid.Check(t, func(t *rapid.T) {
		c := sim.NewClock(sim.Freq(rapid.IntRange(1, 10_000).Draw(t, "MHz")) * sim.MHz)
		n := sim.Cycles(rapid.Int64Range(0, 1<<40).Draw(t, "cycle"))
		require.Equal(t, n, c.Cycle(c.Time(n)))
		require.Equal(t, n+1, c.Cycle(c.Time(n)+1))
	})
}
