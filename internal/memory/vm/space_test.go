package vm

import (
	"testing"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var testClock = sim.NewClock(1000 * sim.MHz) // a cycle is a nanosecond

func oneGPU(c memory.Config, xcds int) *hierarchy.GPU {
	e := sim.NewEngine()
	return hierarchy.NewSystem(e, memory.DefaultHostConfig().DRAM, hierarchy.NewLinks(1, memory.DefaultLinksConfig())).AddGPU(c, testClock, xcds)
}

func TestResolveNamesWhyAnAccessFaults(t *testing.T) {
	g := oneGPU(memory.DefaultConfig(), 1)
	s := NewSpace(g.System())
	defer s.Close()
	alloc := func() *Region {
		r, err := s.Alloc(4000, g.Agent, Simulated)
		require.NoError(t, err)
		return r
	}
	freed, plain, constant, hidden := alloc(), alloc(), alloc(), alloc()
	s.Free(freed)
	constant.ReadOnly, hidden.Visible = true, Only(sim.Host)

	got, err := s.Resolve(g.Agent, plain.Base+4092, 4, true)
	require.NoError(t, err)
	assert.Same(t, plain, got)
	for want, a := range map[string]memory.VAddr{
		"96 bytes past the end of the 4000-byte allocation": plain.Base + 4094,
		"freed":                     freed.Base,
		"read-only":                 constant.Base,
		"not mapped on this device": hidden.Base,
		"0x0, which is not mapped":  0,
		"0xfffffffffffffffe":        ^memory.VAddr(1),
	} {
		_, err := s.Resolve(g.Agent, a, 4, true)
		assert.ErrorContains(t, err, want)
	}
}

func TestPinnedBytesAreTheHostsOwn(t *testing.T) {
	s := NewSpace(oneGPU(memory.DefaultConfig(), 1).System())
	defer s.Close()
	data := make([]byte, 100)
	r, err := s.Pin(data[10:], Native)
	require.NoError(t, err)
	r.Bytes(r.Base+5, 1)[0] = 42
	assert.EqualValues(t, 42, data[15])
	assert.False(t, r.Holds(r.Base+89, 2), "a GPU must not reach the bytes around them")
	_, err = s.Pin(data[:11], Native)
	assert.ErrorIs(t, err, ErrOverlap)
}

func TestAllocationsNeverOverlapAndFreeingReturnsEverything(t *testing.T) {
	c := memory.DefaultConfig()
	c.DRAM.Size = 64 * sim.MiB
	rapid.Check(t, func(t *rapid.T) {
		g := oneGPU(c, 1)
		s := NewSpace(g.System())
		var live []*Region
		for range 40 {
			r, err := s.Alloc(sim.Bytes(rapid.IntRange(1, 20<<20).Draw(t, "size")), g.Agent, Simulated)
			if err != nil {
				require.ErrorIs(t, err, memory.ErrOutOfMemory)
			} else {
				for _, other := range live {
					require.True(t, other.Data == nil || r.PA >= other.PA+memory.PAddr(other.Size) || other.PA >= r.PA+memory.PAddr(r.Size))
				}
				require.Same(t, r, s.Find(r.Base.Add(r.Size-1)))
				live = append(live, r)
			}
			if rapid.Bool().Draw(t, "free") {
				s.Free(rapid.SampledFrom(live).Draw(t, "which"))
			}
		}
		s.Close()
		_, err := s.Alloc(c.DRAM.Size, g.Agent, Simulated)
		require.NoError(t, err)
		s.Close()
	})
}

func TestAWatchWakesOnceForAWriteToItsWord(t *testing.T) {
	s, woken := NewSpace(oneGPU(memory.DefaultConfig(), 1).System()), 0
	w := Watch{Wake: func() { woken++ }}
	w.Start(s, 64)
	s.Wrote(56, 8)
	s.Wrote(72, 8)
	assert.Zero(t, woken)
	s.Wrote(68, 4)
	s.Wrote(64, 8)
	assert.Equal(t, 1, woken)
}
