package cu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

func TestAPhaseLastsAsLongAsItsBusiestBank(t *testing.T) {
	const all = ^lanes.Mask(0)
	stride := func(bytes uint32) func(uint32) uint32 { return func(lane uint32) uint32 { return lane * bytes } }
	// Lanes 0-3 and 4-7 fall in the same banks, but 0-3 and 20-23 do not.
	halves := func(l uint32) uint32 { return l%4*16 + l%16/4*128 + l/16%2*64 }
	for i, c := range []struct {
		kind           shader.AccessKind
		size           uint32
		address        func(lane uint32) uint32
		mask           lanes.Mask
		cycles, phases int
	}{
		{shader.Load, 4, stride(4), all, 2, 2},
		{shader.Load, 4, stride(0), all, 2, 2},
		{shader.Load, 4, stride(8), all, 4, 2},
		{shader.Load, 4, stride(128), all, 64, 2},
		{shader.Load, 4, stride(128), 0xf, 5, 2}, // inactive lanes conflict with nothing
		{shader.Load, 4, stride(1024), all, 64, 2},
		{shader.Load, 4, stride(132), all, 2, 2},
		{shader.Load, 4, func(l uint32) uint32 { return l % 2 * 8192 }, all, 4, 2},
		{shader.Load, 4, func(l uint32) uint32 { return 4*l + 1 }, all, 4, 2}, // 33 dwords for 32 lanes
		{shader.Load, 1, stride(1), all, 2, 2},
		{shader.Store, 4, stride(64), all, 32, 2},
		{shader.Atomic, 4, stride(4), all, 2, 2},
		{shader.Atomic, 4, stride(0), all, 64, 2},
		{shader.Load, 8, stride(8), all, 4, 4},
		{shader.Load, 8, stride(128), all, 64, 4},
		{shader.Load, 12, stride(16), all, 8, 8},
		{shader.Load, 16, stride(16), all, 8, 8},
		{shader.Load, 16, halves, all, 8, 8},
		{shader.Store, 16, halves, all, 16, 8},
	} {
		var addresses lanes.Reg
		for lane := range addresses {
			addresses[lane] = c.address(uint32(lane))
		}
		p := &shader.LDSPattern{Kind: c.kind}
		p.Scan(&addresses, 0, c.mask, c.size)
		banks := ldsBanks{count: 32, crossedReads: true}
		assert.Equal(t, c.cycles, banks.patternCycles(p, 64), "case %d", i)
		assert.Equal(t, c.phases, banks.phases(p, 64), "case %d", i)
	}
}

// HipKittens measured which lanes an MI355X serves together, and with how many banks.
func TestCDNA4ReadsWithTwiceTheBanks(t *testing.T) {
	banks := ldsBanks{count: 32, crossedReads: true, forReads: 64}
	for _, c := range []struct {
		kind   shader.AccessKind
		size   uint32
		phases int
	}{{shader.Load, 8, 2}, {shader.Load, 12, 8}, {shader.Load, 16, 4}, {shader.Store, 8, 4}} {
		p := &shader.LDSPattern{Kind: c.kind}
		p.Size = c.size
		assert.Equal(t, c.phases, banks.serving(p).phases(p, 64), "%+v", c)
	}
	const first = 0xf<<0 | 0xf<<12 | 0xff<<20
	const second = 0xff<<4 | 0xf<<16 | 0xf<<28
	for i, want := range []lanes.Mask{first, second, first << 32, second << 32} {
		assert.Equal(t, want, crossedPhase(16*i, 16))
	}
}
