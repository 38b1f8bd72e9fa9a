package cu

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// class is an issue port. In its turn a SIMD issues at most one instruction to each.
type class uint8

const (
	noUnit class = iota // waitcnt, nop and barrier, which any number of waves may pass at once
	vectorALU
	sideALU // entered through the vector port, then busy by itself: MFMA, and RDNA's transcendentals
	scalarUnit
	branchUnit
	vectorMemory
	ldsUnit

	// inward marks, in simd.class, an instruction that the other SIMDs cannot notice.
	inward class = 8

	numClasses = 8
	maxSlots   = 16
)

// simd holds waves in the order that they get to issue: by priority, then by age.
type simd struct {
	free      [numClasses]sim.Cycles
	class     [maxSlots]class
	count     uint8
	index     uint8 // in its group
	atBarrier uint8 // waves
	moved     bool  // a wave left or changed priority
	ranked    bool  // its waves may differ in priority
	priority  int32 // of them all, if not
	phase     sim.Cycles
	cu        *computeUnit
	ready     [maxSlots]sim.Cycles
	waves     [maxSlots]*wave
	// A full queue behind a port holds its waves, which counts as waiting, not as issuing.
	held      [numClasses]bool
	heldUntil [numClasses]sim.Cycles
}

// add puts a wave behind those of its priority.
func (s *simd) add(w *wave) {
	s.put(s.count, w, unknown, noUnit)
	s.count++
	if s.ranked = s.ranked || s.count > 1 && w.priority != s.priority; s.ranked {
		s.reorder()
	}
	s.priority = w.priority
}

// reorder drops the waves that have left and sorts the rest, stably, by priority.
func (s *simd) reorder() {
	n := uint8(0)
	for i, w := range s.waves[:s.count] {
		if w == nil {
			continue
		}
		ready, class, at := s.ready[i], s.class[i], n
		for ; s.ranked && at > 0 && s.waves[at-1].priority < w.priority; at-- {
			s.put(at, s.waves[at-1], s.ready[at-1], s.class[at-1])
		}
		if int(at) != i {
			s.put(at, w, ready, class)
		}
		n++
	}
	s.count, s.moved, s.ranked = n, false, s.ranked && n > 0
}

func (s *simd) put(at uint8, w *wave, ready sim.Cycles, c class) {
	s.waves[at], s.ready[at], s.class[at], w.position = w, ready, c, at
}

// prices is the configuration in the form that issue looks things up in.
type prices struct {
	Config
	class     [shader.NumRows]class
	busy      [shader.NumRows]sim.Cycles // of the VALU instructions
	limit     [shader.NumCounters]uint8  // operations in flight at which a wave stalls
	banks     shader.Banks
	lds       ldsBanks
	has       *isa.Features
	window    sim.Cycles
	stores    shader.Counter
	codeShift uint8

	wave32, interlocks, matrixOnVALU bool // as in isa.Features
}

func newPrices(c Config, t isa.Target, window sim.Cycles) *prices {
	alu := c.ALU
	p := &prices{Config: c, window: window, stores: shader.VMCnt, codeShift: c.Code.Line.Log2()}
	features := t.Features()
	p.wave32, p.interlocks, p.matrixOnVALU = features.Wave32, features.ALU.Interlocks, features.Matrix.OnVALU
	p.has = features
	p.lds = ldsBanks{count: features.LDS.Banks, crossedReads: features.LDS.CrossedReads}
	p.banks = shader.Banks{Pass: c.L1.Pass, Coalesced: 1 << (bits.Len(uint(c.L1.Lanes)) - 1),
		Width:     1 << (bits.Len64(uint64(min(c.L1.Width, 128))) - 1),
		LineShift: c.L1.Line.Log2(), Scattered: int(4*c.L1.Scattered + 0.5)}
	for cost, busy := range [shader.NumCosts]sim.Cycles{
		shader.CostPlain: alu.Plain, shader.CostFMA16: alu.FMA16, shader.CostFMA32: alu.FMA32, shader.CostPacked32: alu.Packed32,
		shader.CostMul32: alu.Mul32, shader.CostInt64: alu.Int64, shader.CostTrans: alu.Trans,
		shader.CostAdd64: alu.Add64, shader.CostMul64: alu.Mul64, shader.CostTrans64: alu.Trans64,
		shader.CostDual: alu.Plain, shader.CostSlowScalar: alu.SlowScalar,
	} {
		port := vectorALU
		if p.interlocks && shader.Cost(cost) == shader.CostTrans {
			port = sideALU
		}
		for _, flops := range []bool{false, true} {
			row := shader.RowOf(shader.VALU, shader.Cost(cost), flops)
			p.class[row], p.busy[row] = port, busy
		}
	}
	copy(p.class[:shader.NumKinds], []class{
		shader.Matrix: sideALU,
		shader.SALU:   scalarUnit, shader.System: scalarUnit, shader.SMEM: scalarUnit, shader.Branch: branchUnit,
		shader.VMEM: vectorMemory, shader.Flat: vectorMemory, shader.Cache: vectorMemory, shader.LDS: ldsUnit,
	})
	// A counter saturates at the largest value that s_waitcnt can name.
	counters := features.Counters
	p.limit = [shader.NumCounters]uint8{shader.VMCnt: counters.VM, shader.LGKMCnt: counters.LGKM, shader.VSCnt: counters.VS}
	if counters.VS != 0 {
		p.stores = shader.VSCnt
	}
	return p
}
