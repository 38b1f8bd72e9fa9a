package cp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/sim"
)

// CUMask has a bit for each CU, as amdkfd takes it. Consecutive bits go
// across the XCDs first, then the shader engines, then the arrays. On RDNA a pair of bits is a
// workgroup processor, which either enables. An empty slice enables all.
type CUMask = firmware.CUMask

// MaskOf returns the mask that enables the given CUs, none of which may be negative.
func MaskOf(cus ...int) CUMask {
	m := make(CUMask, 1)
	for _, i := range cus {
		for len(m) <= i/32 {
			m = append(m, 0)
		}
		m[i/32] |= 1 << (i % 32)
	}
	return m
}

func enables(m CUMask, i int) bool { return len(m) == 0 || i/32 < len(m) && m[i/32]>>(i%32)&1 != 0 }

// placement is where a mask lets workgroups go.
type placement struct {
	allowed [][]bool // by engine, then unit
	// rounds has, for each XCD with an enabled unit, its engines in the order in which they are dealt
	// to. An engine appears once for each unit that it has, enabled or not, unless none is.
	rounds [][]int
}

// masked is a mask and its placement.
type masked struct {
	mask      CUMask
	placement *placement
}

// narrow returns the placement of those of the queue's CUs that a mask enables, or nil if there is none.
func (q *queue) narrow(m CUMask) *placement {
	if len(m) == 0 {
		return q.own.placement
	}
	if !slices.Equal(m, q.narrowed.mask) {
		both := slices.Clone(m)
		if own := q.own.mask; len(own) > 0 {
			both = both[:min(len(both), len(own))]
			for i := range both {
				both[i] &= own[i]
			}
		}
		placement, _ := q.cp.placementOf(both) // nil if it enables nothing
		q.narrowed = masked{slices.Clone(m), placement}
	}
	return q.narrowed.placement
}

func (p *Processor) engineOf(u *cu.Unit) int { return u.XCD*p.gpu.Layout.Engines + u.Engine }

func (p *Processor) placementOf(m CUMask) (*placement, error) {
	if len(m) == 0 {
		return p.everyUnit, nil
	}
	if slices.ContainsFunc(m, splitsAPair) && p.gpu.Units[0].CUs > 1 {
		p.Warn(sim.WarnNotModelled, "a CU mask enables only one CU of a workgroup processor, which ROCm refuses; here both CUs run")
	}
	pl := p.place(m)
	if len(pl.rounds) == 0 {
		return nil, fmt.Errorf("the CU mask enables none of the %d CUs", p.gpu.Layout.XCDs*p.gpu.Layout.CUs)
	}
	return pl, nil
}

// splitsAPair reports whether a word of a mask has an even bit and the odd one after it unequal.
func splitsAPair(word uint32) bool {
	const evenBits = 0x55555555
	return (word^word>>1)&evenBits != 0
}

func (p *Processor) place(m CUMask) *placement {
	pl := &placement{allowed: make([][]bool, len(p.engines))}
	for e := range p.engines {
		pl.allowed[e] = make([]bool, len(p.engines[e].units))
	}
	units := p.gpu.Units
	if len(m) > 0 {
		units = p.maskOrder()
	}
	for i, u := range units {
		pl.allowed[p.engineOf(u)][u.Index] = enables(m, i*u.CUs) || enables(m, (i+1)*u.CUs-1)
	}
	engines := p.gpu.Layout.Engines
	for first := 0; first < len(p.engines); first += engines {
		var round []int
		for row := range p.engines[first].units { // the first engine is the largest
			for e := first; e < first+engines; e++ {
				if row < len(pl.allowed[e]) && slices.Contains(pl.allowed[e], true) {
					round = append(round, e)
				}
			}
		}
		if round != nil {
			pl.rounds = append(pl.rounds, round)
		}
	}
	return pl
}

// maskOrder lists the units in the order of a mask's bits.
func (p *Processor) maskOrder() []*cu.Unit {
	row := func(u *cu.Unit) int {
		return u.Index - slices.IndexFunc(p.engines[p.engineOf(u)].units, func(v *cu.Unit) bool { return v.Array == u.Array })
	}
	return slices.SortedFunc(slices.Values(p.gpu.Units), func(a, b *cu.Unit) int {
		return cmp.Or(row(a)-row(b), a.Array-b.Array, a.Engine-b.Engine, a.XCD-b.XCD)
	})
}
