package shader

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// scatterPages gives every other page of the rig's buffer a frame far from its neighbours'.
func (r *memRig) scatterPages() {
	for at := sim.Bytes(0); at < memRigBytes; at += 2 * memory.PageSize {
		require.NoError(r, r.Program.Space.Migrate(r.buffer.Base.Add(at), 1, sim.Host))
	}
}

func TestAnAccessDoesTheSameWhereverItsPagesAreAndAfterARetry(t *testing.T) {
	texts := slices.DeleteFunc(slices.Sorted(maps.Keys(memSized)), func(s string) bool { return s[0] == 's' })
	plain, paged := newMemRig(t, isa.GFX942, 64, texts...), newMemRig(t, isa.GFX942, 64, texts...)
	paged.scatterPages()
	space := paged.Program.Space
	for i := range 600 {
		text := texts[i%len(texts)]
		plain.randomAccess(text)
		offset := paged.randomAccess(text)
		plain.run(text)

		require.NoError(t, space.SetPresent(paged.buffer.Base, memRigBytes, vm.Everyone, false))
		registers, bytes := slices.Clone(paged.V), slices.Clone(paged.buffer.Data)
		a := paged.issue(text)
		for ; paged.Fault != nil; a = paged.issue(text) {
			var fault *vm.PageFault
			require.ErrorAs(t, paged.Fault, &fault)
			require.True(t, fault.Retry)
			a.Perform(paged.Wave)
			require.True(t, slices.Equal(registers, paged.V) && slices.Equal(bytes, paged.buffer.Data), "a fault had an effect")
			require.NoError(t, space.SetPresent(fault.Addr, 1, vm.Everyone, true))
		}

		want := map[memory.PAddr]hierarchy.VirtualPage{}
		for l := range lanes.Max {
			for b := range memSized[text] * int(paged.Exec()>>l&1) {
				at := uint64(offset(l) + b)
				want[paged.buffer.Physical(paged.buffer.Base+memory.VAddr(at))&^63] = paged.buffer.Page(at)
			}
		}
		lines := a.Lines(nil, 6)
		a.SetPages(lines, 6)
		require.Len(t, lines, len(want))
		for _, line := range lines {
			require.Equal(t, want[line.Addr], line.Page)
		}
		a.Perform(paged.Wave)
		require.True(t, slices.Equal(plain.V, paged.V) && slices.Equal(plain.buffer.Data, paged.buffer.Data), text)
	}
}

func TestAScalarLoadCrossesPagesThatAreApart(t *testing.T) {
	const load = "s_load_dwordx8 s[8:15], s[0:1], 0"
	r := newMemRig(t, isa.GFX942, 64, load)
	r.scatterPages()
	at := r.buffer.Base.Add(memory.PageSize - 12)
	r.setPair(0, at)
	r.run(load)
	assert.Equal(t, r.buffer.Bytes(at, 32), asBytes(r.S[8:16]))
}

func TestCacheBitsMeanWhatEachManualSays(t *testing.T) {
	type hints = hierarchy.Hints
	const stream, bypass, evict, noAllocate = hierarchy.Stream, hierarchy.Bypass, hierarchy.Evict, hierarchy.NoAllocate
	const load, store = "global_load_dword v0, v[2:3], off ", "global_store_dword v[2:3], v0, off "
	const load11 = "global_load_b32 v0, v[2:3], off "
	for target, cases := range map[isa.Target]map[string]hints{
		isa.GFX90A: {load: {}, load + "slc": {L2: stream}, load + "glc slc": {L1: bypass, GL1: bypass, L2: stream}},
		isa.GFX942: {
			load + "sc0": {}, load + "sc1": {L1: bypass, GL1: bypass},
			load + "nt": {L1: bypass, L2: stream, L3: evict}, store + "nt": {L1: bypass, L2: stream, L3: evict},
		},
		isa.GFX1030: {
			load + "glc": {L1: bypass}, load + "dlc": {GL1: bypass}, load + "slc": {L2: stream},
			load + "slc dlc": {GL1: bypass, L2: noAllocate}, store + "dlc": {GL1: bypass, L2: bypass},
		},
		isa.GFX1100: {
			load11 + "glc": {L1: bypass, GL1: bypass}, load11 + "dlc": {L3: noAllocate},
			load11 + "slc": {GL1: evict, L2: stream}, load11 + "glc slc": {L1: bypass, GL1: bypass, L2: stream},
		},
		isa.GFX1200: {
			load11: {}, load11 + "scope:SCOPE_DEV": {L1: bypass, GL1: bypass}, load11 + "th:TH_LOAD_NT": {L2: stream, L3: evict},
			load11 + "th:TH_LOAD_HT": {}, load11 + "th:TH_LOAD_NT_RT": {L2: stream}, load11 + "th:TH_LOAD_RT_NT": {L3: evict},
		},
	} {
		r := newMemRig(t, target, 64, slices.Sorted(maps.Keys(cases))...)
		r.setAddresses(2, r.buffer.Base, memStride(4))
		for text, want := range cases {
			assert.Equal(t, want, r.issue(text).Hints, "%v: %s", target, text)
		}
	}
}
