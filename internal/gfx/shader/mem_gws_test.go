package shader

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

const (
	gwsInit, gwsBarrier = "ds_gws_init v4 offset:2 gds", "ds_gws_barrier v4 offset:2 gds"
	gwsP, gwsV          = "ds_gws_sema_p offset:2 gds", "ds_gws_sema_v offset:2 gds"
	gwsBulk, gwsAll     = "ds_gws_sema_br v4 offset:2 gds", "ds_gws_sema_release_all offset:2 gds"
)

// gwsWaves returns a function that gives one of four waves a few turns at an instruction, and reports whether it got past.
func gwsWaves(t *testing.T, target isa.Target) (r *memRig, passes func(wave int, text string, data uint32) bool) {
	r = newMemRig(t, target, 64, gwsInit, gwsBarrier, gwsP, gwsV, gwsBulk, gwsAll)
	r.S[M0] = 3 << 16
	r.setExec(0xf0)
	waves := []Wave{*r.Wave, *r.Wave, *r.Wave, *r.Wave}
	return r, func(wave int, text string, data uint32) bool {
		w, op := &waves[wave], r.code[text]
		w.V[4][4] = data
		for range 4 {
			w.PC = nil
			op.Run(w, op)
			require.NoError(t, w.Fault)
			if w.Env.Access.Perform(w); w.PC == nil {
				return true
			}
			require.Equal(t, Op{Kind: Waitcnt, Row: Row(Waitcnt), Addr: op.Addr, Next: op, Wait: [NumCounters]uint8{255, 0, 255}}, *w.PC)
		}
		return false
	}
}

func TestGWSBarrier(t *testing.T) {
	for _, target := range memGenerations {
		r, passes := gwsWaves(t, target)
		require.True(t, passes(0, gwsInit, 2))
		require.EqualValues(t, 2, memDword(r.buffer.Data, 8*(3+2)))
		require.False(t, passes(0, gwsBarrier, 1))
		require.False(t, passes(1, gwsBarrier, 1))
		require.False(t, passes(0, gwsBarrier, 1), "trying again is not arriving again")
		require.True(t, passes(2, gwsBarrier, 1))
		require.False(t, passes(2, gwsBarrier, 1), "the next barrier is for two waves")
		require.True(t, passes(0, gwsBarrier, 1))
		require.True(t, passes(0, gwsBarrier, 1))
		require.True(t, passes(1, gwsBarrier, 1))
		require.True(t, passes(2, gwsBarrier, 1))
	}
}

func TestGWSSemaphore(t *testing.T) {
	_, passes := gwsWaves(t, isa.GFX900)
	require.True(t, passes(0, gwsInit, 1))
	require.True(t, passes(0, gwsP, 0))
	require.False(t, passes(1, gwsP, 0))
	require.False(t, passes(2, gwsP, 0))
	require.True(t, passes(0, gwsV, 0))
	require.True(t, passes(2, gwsP, 0))
	require.False(t, passes(1, gwsP, 0))
	require.True(t, passes(0, gwsBulk, 2))
	require.True(t, passes(1, gwsP, 0))
	require.True(t, passes(2, gwsP, 0))
	require.False(t, passes(2, gwsP, 0))
	require.False(t, passes(3, gwsP, 0))
	require.True(t, passes(0, gwsAll, 0))
	require.False(t, passes(1, gwsP, 0), "only those that were waiting are released")
	require.True(t, passes(2, gwsP, 0))
	require.True(t, passes(3, gwsP, 0))
}
