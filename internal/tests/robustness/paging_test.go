package robustness

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// FuzzPagingSoak is the soak on mostly managed memory, so that faults and moves meet preemption, resets, frees and exits.
func FuzzPagingSoak(f *testing.F) {
	addSeeds(f, 4)
	f.Fuzz(func(t *testing.T, seed uint64) { newPagingSoak(t, seed).run(soakSteps) })
}

func newPagingSoak(t *testing.T, seed uint64) *soak {
	d := newDice(^seed)
	settings := pickSettings(d,
		"runtime.xnack true true true false", "paging.granularity 4KiB 16KiB 2MiB", "paging.block 0 32KiB", "paging.fault_pause 0 30us",
		"paging.restore_delay 0 50us", "paging.migration amdkfd amdkfd first-touch in-place", "paging.prefetcher none none range")
	if d.oneIn(3) {
		settings = append(settings, "gpu.xcds=2", "gpu.partition=cpx")
	}
	s := newSoak(t, seed, settings...)
	s.paging = true
	return s
}

// page takes one of the steps that only managed memory has.
func (p *tenant) page() {
	b := p.anyBuffer()
	if b.kind != hip.Managed {
		return
	}
	n := 1 + p.IntN(len(b.want))
	want, ptr := p.span(b, n)
	size, device := sim.Bytes(4*n), p.IntN(p.DeviceCount()+1)-1
	switch p.IntN(3) {
	case 0:
		do(p.MemAdvise(ptr, size, hip.Advice(1+p.IntN(6)), device))
	case 1:
		do(p.MemPrefetchAsync(ptr, size, device, p.anyStream()))
	default: // the host's own accesses
		if b.last != nil {
			do(p.StreamSynchronize(b.last))
		}
		view := get(hip.Slice[uint32](p.Runtime, ptr, n))
		require.True(p.t, slices.Equal(want, view), "the host sees wrong words")
		view[0]++
		want[0]++
	}
}
