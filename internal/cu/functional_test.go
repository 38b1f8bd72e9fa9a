package cu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// everyWay calls run for each way in which a host may execute functional mode.
func everyWay(run func(o machine.Options)) {
	defer func(avx2, avx512 bool) { lanes.AVX2, lanes.AVX512 = avx2, avx512 }(lanes.AVX2, lanes.AVX512)
	for threads := 1; threads <= 3; threads++ {
		run(machine.Options{Functional: true, Threads: threads, Eager: true})
	}
	lanes.AVX512 = false
	run(machine.Options{Functional: true, Threads: 2, Eager: true})
	lanes.AVX2 = false
	run(machine.Options{Functional: true})
}

func (r *rig) words(p hip.Ptr, n int) []uint32 {
	words, err := hip.FromDevice[uint32](r.Runtime, p, n)
	require.NoError(r.t, err)
	return words
}

func TestRacesEndTheSameWayHoweverTheHostRunsThem(t *testing.T) {
	const groups, items, sharedWords = 100, 256, 1025
	for _, preset := range []string{"mi300x", "rx7900xtx"} {
		var first []uint32
		var firstRecord sim.Dispatch
		everyWay(func(o machine.Options) {
			r := newRig(t, preset, o, smallGPU...).load("races")
			shared, seen := r.malloc(4*sharedWords), r.malloc(4*groups*items)
			r.cycles("races", shape{groups: groups, items: items}, shared, seen, 3)
			r.cycles("races", shape{groups: groups / 4, items: items}, shared, seen, 100) // for several turns
			got := append(r.words(shared, sharedWords), r.words(seen, groups*items)...)
			if first == nil {
				first, firstRecord = got, r.last
			}
			require.True(t, assert.ObjectsAreEqual(first, got), "%s with %+v", preset, o)
			require.Equal(t, firstRecord, r.last)
		})
	}
}

func TestAWorkgroupInABatchSeesItsOwnStores(t *testing.T) {
	const groups, items, rounds = 24, 256, 6
	everyWay(func(o machine.Options) {
		r := newRig(t, "mi300x", o).load("races")
		data := r.malloc(2 * 4 * groups * items)
		r.cycles("rereads", shape{groups: groups, items: items}, data, data, rounds)
		for id, sum := range r.words(data+4*groups*items, groups*items) {
			require.EqualValues(t, rounds*(id+2*(id^128))+3*rounds*(rounds-1)/2, sum, "item %d with %+v", id, o)
		}
	})
}
