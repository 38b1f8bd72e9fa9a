//go:build linux

package amdkfd_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	updateQueue, getWaveState = 0x07, 0x1b
	codeAt, dataAt            = 1 << 32, 1 << 30
)

// dispatch returns the packets that run some code, with 16 VGPRs or more, 1 KiB of LDS, and two user SGPRs before the workgroup's id.
func (c *client) dispatch(code []uint32, groups, items, s0, s1 uint32) []uint32 {
	_, bytes := c.memory(codeAt, page)
	_, err := binary.Encode(bytes, le, code)
	require.NoError(c.t, err)
	return []uint32{
		0xc0027600, 0x20c, codeAt >> 8, 0, // SET_SH_REG: COMPUTE_PGM_LO
		0xc0027600, 0x212, 3 | 2<<6, 2<<1 | 1<<7 | 2<<15, // COMPUTE_PGM_RSRC1
		0xc0037600, 0x207, items, 1, 1, // COMPUTE_NUM_THREAD_X
		0xc0027600, 0x240, s0, s1, // COMPUTE_USER_DATA_0
		0xc0031500, groups, 1, 1, 1, // DISPATCH_DIRECT
	}
}

func (c *client) setPercentage(percentage uint64) {
	c.do(updateQueue, ringAt, pair(0, page), pair(percentage, 7))
}

// The reader follows ROCdbgapi's control_stack_iterate and register_address.
func TestAClientReadsItsSavedWavesAsADebuggerWould(t *testing.T) {
	const groups, marker, move = 10, 0xabcd, 0xbe800000
	for name, f := range map[string]struct {
		xcds, vgprs, states, ldsAt, first, last, gap int
		m0, branch                                   uint32
	}{
		"mi50":      {1, 4, 1, 9, 17, 16, 64, 124, 0xbf82ffff},
		"mi300x":    {8, 8, 1, 9, 17, 16, 64, 124, 0xbf82ffff},
		"rx7900xtx": {1, 4, 2, 10, 12, 29, 0, 125, 0xbfa0ffff},
	} {
		c := openOn(t, machine.Options{}, name)
		_, submit := c.pm4Queue(dataAt)
		// v_mov_b32 v1, s2; s_mov_b32 m0, s1; s_mov_b32 vcc_lo, s0; s_branch to itself
		submit(c.dispatch([]uint32{0x7e020202, move | f.m0<<16 | 1, move | 106<<16, f.branch}, groups, 128, marker, marker+1)...)
		require.NoError(t, c.WorkUntil(c.engine.Now()+30*sim.Microsecond))
		_, all := c.memory(1<<33, f.xcds*areaSize)
		_, errno := c.try(getWaveState, addressOf(all), 0, 0)
		assert.Equal(t, unix.EINVAL, errno, "while it runs")
		c.setPercentage(0)
		sizes := c.do(getWaveState, addressOf(all), 0, 0)[1]
		assert.Equal(t, pair(uint64(le.Uint32(all[4:])), uint64(le.Uint32(all[12:]))), sizes)

		waves := map[uint32][]uint32{} // v0 of each, by workgroup
		for xcd := range f.xcds {
			word := func(at int) int { return int(le.Uint32(all[xcd*areaSize+at:])) }
			end, state := word(8), 0
			require.Equal(t, word(0)+word(4), end-word(12), "the stack ends where the waves begin")
			for at := word(0) + 8; at < word(0)+word(4); at += 4 {
				entry := word(at)
				if entry>>31 != 0 {
					state, at = entry, at+4*(f.states-1)
					continue
				}
				first := entry >> f.first & 1
				hw := end - f.gap - first*(state>>f.ldsAt&255)*512 - 128
				count := map[int]int{1: state >> 6 & 7 * 16, 2: 128}[f.states]
				sgprs := hw - 4*count
				end = sgprs - (state&63+1)*f.vgprs*256
				assert.Equal(t, []int{marker + 1, 12, codeAt >> 32, 1<<32 - 1}, []int{word(hw), word(hw + 4), word(hw + 8), word(hw + 12)}, "M0, PC and EXEC")
				assert.Equal(t, marker, word(sgprs+4*(min(count, 108)-2)), "VCC")
				assert.Equal(t, word(sgprs+8), word(end+256+4*63), "s2, and the last lane of v1")
				assert.Equal(t, 1-first, entry>>f.last&1)
				waves[uint32(word(sgprs+8))] = append(waves[uint32(word(sgprs+8))], uint32(word(end)))
			}
			assert.Equal(t, word(8)-word(12), end, "%s has no bytes left over", name)
		}
		for group := range uint32(groups) {
			assert.Equal(t, []uint32{0, 64}, waves[group], name)
		}
	}
}

func TestWavesThatPollOutlastTheHostsSleepsInFunctionalMode(t *testing.T) {
	const groups, rounds = 64, 5
	c := openOn(t, machine.Options{Functional: true}, "mi210")
	var saved []int
	c.engine.Observe(sim.Observer(func(r sim.Record) {
		if p, ok := r.(*sim.Preemption); ok {
			saved = append(saved, p.Waves)
		}
	}))
	data, submit := c.pm4Queue(dataAt)
	// s_load_dword s3, s[0:1], 0 glc; s_waitcnt 0; s_cmp_eq_u32 s3, 0; s_cbranch_scc1 to the start; s_endpgm
	submit(append(c.dispatch([]uint32{0xc00300c0, 0, 0xbf8c0000, 0xbf068003, 0xbf85fffb, 0xbf810000}, groups, 1, dataAt, 0),
		0xc0033700, 5<<8, dataAt+8, 0, 42)...)
	sleep := func() { require.NoError(t, c.WorkUntil(c.engine.Now()+sim.Second)) } // 10^11 instructions, at one a cycle
	for range rounds {
		sleep()
		c.setPercentage(0)
		c.setPercentage(100)
	}
	sleep()
	assert.Zero(t, data[8])
	data[0] = 1
	require.NoError(t, c.WorkUntil(c.engine.Now()+20*sim.Millisecond))
	assert.EqualValues(t, 42, data[8])
	assert.Equal(t, []int{groups, groups, groups, groups, groups}, saved)
}

func TestAWaveSetsAnEventWithItsMessageAndNotWithItsStore(t *testing.T) {
	const sendMessage, nop = 0xbf900001, 0xbf800000
	for _, functional := range []bool{false, true} {
		for last, want := range map[uint32]uint64{sendMessage: complete, nop: timedOut} {
			c := openSmall(t, functional)
			id := c.firstEvent()
			_, submit := c.pm4Queue(dataAt)
			// v_mov_b32 v0, 0; global_store_dword v0, v0, s[0:1]; s_waitcnt 0; s_mov_b32 m0, id; the last; s_endpgm
			code := []uint32{0x7e000280, 0xdc708000, 0, 0xbf8c0000, 0xbefc0080 + uint32(id), last, 0xbf810000}
			submit(c.dispatch(code, 40, 1, eventPage+8*uint32(id), 0)...)
			assert.Equal(t, want, c.wait(id, 0), "%#x, functional: %v", last, functional)
			require.NoError(t, c.fault)
		}
	}
}
