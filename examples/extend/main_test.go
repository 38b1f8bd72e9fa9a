package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/sim"
)

func counters(t *testing.T, experiment func(string) (*tally, error), policy string) sim.Counters {
	t.Chdir(t.TempDir())
	tally, err := experiment(policy)
	require.NoError(t, err)
	return tally.counters
}

func TestMRUMissesLessOnALoopThatDoesNotFit(t *testing.T) {
	assert.Less(t, counters(t, loop, "mru")[sim.L2Misses], counters(t, loop, "lru")[sim.L2Misses])
}

func TestLeastServedPreemptsWhereHardwareDoesNot(t *testing.T) {
	assert.Greater(t, counters(t, share, "least-served")[sim.WavesSaved], counters(t, share, "hardware")[sim.WavesSaved])
}
