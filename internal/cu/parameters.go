package cu

import (
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/cu/internal/runahead"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// parameters is a Config and a target's features, in the form that the model looks things up in.
type parameters struct {
	Config
	target isa.Target
	has    *isa.Features
	clock  sim.Clock
	// usesHistory says that the wave scheduler hears of each instruction.
	usesHistory bool

	// These are by shader.Row.
	ports           [shader.NumRows]scoreboard.Port
	aluCycles       [shader.NumRows]sim.Cycles
	waitsOnCounters [shader.NumRows]bool
	marks           [shader.NumRows]scoreboard.Port // the ports, with package runahead's flags

	aluTimings [2]aluTimings // by passShift

	counterLimits [shader.NumCounters]uint8 // operations in flight at which a wave stalls
	scalarCounter shader.Counter
	storeCounter  shader.Counter
	l1Banks       shader.Banks
	ldsBanks      ldsBanks
	codeLineShift uint8
	interlocks    bool // as in isa.Features

	host hostSettings
}

// portOfKind has the port of each kind of instruction. The others need none.
var portOfKind = [shader.NumKinds]scoreboard.Port{
	shader.Matrix: scoreboard.SideALU,
	shader.SALU:   scoreboard.Scalar,
	shader.System: scoreboard.Scalar,
	shader.Signal: scoreboard.Scalar,
	shader.SMEM:   scoreboard.Scalar,
	shader.Branch: scoreboard.Branch,
	shader.VMEM:   scoreboard.VectorMemory,
	shader.Flat:   scoreboard.VectorMemory,
	shader.Cache:  scoreboard.VectorMemory,
	shader.LDS:    scoreboard.LDS,
}

func newParameters(c Config, target isa.Target, clock sim.Clock) *parameters {
	has := target.Features()
	p := &parameters{
		Config: c, target: target, has: has, clock: clock,
		ldsBanks:      newLDSBanks(has, c.LDS.Banks),
		l1Banks:       l1Banks(&c),
		codeLineShift: c.Code.Line.Log2(),
		interlocks:    has.ALU.Interlocks,
	}
	p.usesHistory = usesHistory(c.WaveScheduler)

	copy(p.ports[:], portOfKind[:])
	p.ports[shader.SlowScalarRow] = scoreboard.Scalar
	for cost, cycles := range aluCycles(&c) {
		port := scoreboard.VectorALU
		if has.ALU.Interlocks && shader.Cost(cost) == shader.CostTrans {
			port = scoreboard.SideALU
		}
		for _, flops := range []bool{false, true} {
			row := shader.RowOf(shader.VALU, shader.Cost(cost), flops)
			p.ports[row] = port
			p.aluCycles[row] = cycles
		}
	}
	p.aluTimings = [2]aluTimings{p.newALUTimings(0), p.newALUTimings(1)}
	for row, port := range p.ports {
		kind := shader.Row(row).Kind()
		p.marks[row] = runahead.Mark(port, kind)
		p.waitsOnCounters[row] = kind == shader.Waitcnt || kind == shader.End || kind >= shader.SMEM
	}

	// A counter saturates at the largest value that s_waitcnt can name.
	p.counterLimits = [shader.NumCounters]uint8{
		shader.VMCnt:   has.Counters.VM,
		shader.LGKMCnt: has.Counters.LGKM,
		shader.VSCnt:   has.Counters.VS,
		shader.KMCnt:   has.Counters.KM,
	}
	p.scalarCounter = shader.LGKMCnt
	if has.Counters.KM != 0 {
		p.scalarCounter = shader.KMCnt
	}
	p.storeCounter = shader.VMCnt
	if has.Counters.VS != 0 {
		p.storeCounter = shader.VSCnt
	}
	return p
}

// aluCycles returns how long each class of vector instructions occupies its unit.
func aluCycles(c *Config) [shader.NumCosts]sim.Cycles {
	return [shader.NumCosts]sim.Cycles{
		shader.CostPlain:      c.ALU.Plain,
		shader.CostDual:       c.ALU.Plain,
		shader.CostFMA16:      c.ALU.FMA16,
		shader.CostFMA32:      c.ALU.FMA32,
		shader.CostPacked32:   c.ALU.Packed32,
		shader.CostMul32:      c.ALU.Mul32,
		shader.CostInt64:      c.ALU.Int64,
		shader.CostTrans:      c.ALU.Trans,
		shader.CostAdd64:      c.ALU.Add64,
		shader.CostMul64:      c.ALU.Mul64,
		shader.CostTrans64:    c.ALU.Trans64,
		shader.CostSlowScalar: c.ALU.SlowScalar,
	}
}

func l1Banks(c *Config) shader.Banks {
	const widestBanks, quarters = 128, 4
	return shader.Banks{
		Pass:      c.L1.Pass,
		Coalesced: powerOfTwoBelow(c.L1.Lanes),
		Width:     uint32(powerOfTwoBelow(int(min(c.L1.Width, widestBanks)))),
		LineShift: c.L1.Line.Log2(),
		Scattered: int(math.Round(quarters * c.L1.Scattered)),
	}
}

// powerOfTwoBelow returns the largest that is at most n.
func powerOfTwoBelow(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// portOf returns the port that an instruction issues to.
func (p *parameters) portOf(op *shader.Op) scoreboard.Port { return p.ports[op.Row%shader.NumRows] }

// codeLineOf returns the number of the line that an instruction begins in.
func (p *parameters) codeLineOf(op *shader.Op) uint64 {
	return uint64(op.Addr) >> (p.codeLineShift % 64)
}

// passShift returns the log2 of the passes that a vector instruction takes: 1 for a wave of 64 on RDNA, and otherwise 0.
func (p *parameters) passShift(d *Dispatch) uint8 {
	if p.has.Wave32 && d.WaveSize == 64 {
		return 1
	}
	return 0
}

// cyclesFor returns how long n things take at so many a cycle.
func cyclesFor[T int | sim.Bytes](n, width T) sim.Cycles {
	return sim.Cycles((uint32(n) + uint32(width) - 1) / uint32(width))
}
