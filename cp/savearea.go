package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/packet/pm4"
	"github.com/gfxsim/gfxsim/sim"
)

// The records of context.go have one format for all targets. This file gives a client of /dev/kfd
// the target's own, as AMD's debugger library (ROCdbgapi, architecture.cpp) reads it.

// stackFormat is where a target's control stack has its fields, as bit numbers, and how its records differ.
type stackFormat struct {
	lds                          int // in a state word
	engine, scratch, first, last int // in a wave's word
	stateWords                   int
	gap                          int // bytes after a record
	modeAt                       int // among the hardware registers
}

var (
	gcnStack  = stackFormat{lds: 9, engine: 11, scratch: 15, first: 17, last: 16, stateWords: 1, gap: 64, modeAt: 9}
	rdnaStack = stackFormat{lds: 10, engine: 24, scratch: 11, first: 12, last: 29, stateWords: 2, modeAt: 8}
)

func stackFormatOf(has *isa.Features) stackFormat {
	const unifiedEngine = 9
	if has.WGP {
		return rdnaStack
	}
	f := gcnStack
	if has.Registers.Unified {
		f.engine = unifiedEngine
	}
	return f
}

// ldsGranule is the unit in which registers count a workgroup's LDS.
func ldsGranule(has *isa.Features) sim.Bytes {
	const granules = 128
	return sim.Bytes(has.LDS.Limit / granules)
}

// savedOn returns what an XCD has saved. The stack's first wave has the highest record.
func (q *queue) savedOn(xcd int) (s firmware.SavedContext) {
	has := q.cp.gpu.Target.Features()
	f := stackFormatOf(has)
	var records [][]byte
	var last *job
	for a := range q.groups(saved) {
		c := a.group().context
		if c.unit.XCD != xcd {
			continue
		}
		if last == nil {
			s.Stack = pm4.New(pm4.OpNOP, 0) // readers skip two DWs of PM4
		}
		if a.job != last {
			s.Stack, last = append(s.Stack, f.state(has, a.job)...), a.job
		}
		for i := range c.waves {
			s.Stack = append(s.Stack, uint32(c.unit.Engine)<<f.engine|flag(a.job.abi.scratchBytes > 0, 1<<f.scratch)|
				flag(i == 0, 1<<f.first)|flag(i == len(c.waves)-1, 1<<f.last))
			records = append(records, f.record(has, a, i))
		}
	}
	slices.Reverse(records)
	s.Waves = slices.Concat(records...)
	return s
}

// state returns the words that give the sizes of a kernel's records.
func (f stackFormat) state(has *isa.Features, j *job) []uint32 {
	const isState, vgprMask, sgprShift, sgprBlock, wave32, accumShift, accumBlock = 1 << 31, 63, 6, 16, 1 << 24, 24, 4
	granule := ldsGranule(has)
	word := isState | j.kernel.Rsrc1&vgprMask | uint32((j.dispatch.LDS+granule-1)/granule)<<f.lds
	if has.WGP {
		word |= flag(j.dispatch.WaveSize == 32, wave32)
	} else {
		word |= uint32(savedSGPRs(has, j)/sgprBlock) << sgprShift
	}
	if has.Registers.Unified {
		word |= uint32(j.record.VGPRs/accumBlock-1) << accumShift
	}
	return []uint32{word, 0}[:f.stateWords]
}

// savedSGPRs leaves out what a descriptor asks for beyond a wave's registers.
func savedSGPRs(has *isa.Features, j *job) int {
	const mostOnGCN = 112
	if has.WGP {
		return j.dispatch.SGPRs
	}
	return min(j.dispatch.SGPRs, mostOnGCN)
}

// record returns a context's ith wave: VGPRs, SGPRs, hardware registers, trap temporaries, and LDS if it is the first.
func (f stackFormat) record(has *isa.Features, a address, i int) []byte {
	const (
		aliasedEnd            = shader.VCC + 2 // VCC and, on GCN, FLAT_SCRATCH are the last of the SGPRs
		rdnaScratch           = 9
		ttmpGroup, ttmpWave   = savedTTMP + 8, savedTTMP + 11
		privSCC, privPriority = 9, 12 // gfx12 has these in STATE_PRIV, which takes the place of STATUS
	)
	g, j := a.group(), a.job
	vgprs, sgprs, lds := j.recordSizes()
	own := j.queue.area.Data[g.context.recordAt(&j.launch, i):]
	scalars := make([]uint32, savedSGPRs(has, j))
	var was, hw [hardwareBytes / 4]uint32
	getWords(scalars, own[vgprs:])
	ownLDS := getWords(was[:], own[vgprs+sgprs:])

	copy(hw[:savedStatus], was[:])
	copy(hw[savedTTMP:], was[savedTTMP:])
	scc, priority := was[savedStatus]&1, was[savedStatus]>>statusPriority&3
	hw[savedStatus], hw[f.modeAt] = scc|priority<<statusPriority, was[savedMode]
	if has.Registers.StatePriv {
		hw[savedStatus] = scc<<privSCC | priority<<privPriority
	}
	if has.WGP {
		copy(hw[rdnaScratch:], was[savedScratch:savedTTMP])
	} else {
		copy(scalars[min(len(scalars), aliasedEnd)-(savedScratch-savedSpecial):], was[savedSpecial:savedScratch])
	}
	if !has.Launch.IDsInTTMPs {
		copy(hw[ttmpGroup:], g.id[:])
		hw[ttmpWave] = uint32(g.context.waves[i])
	}
	padding := f.gap
	if i == 0 {
		granule := ldsGranule(has)
		padding += int((granule - lds%granule) % granule)
	} else {
		lds = 0
	}
	return slices.Concat(own[:vgprs], raw.Bytes(scalars), raw.Bytes(hw[:]), ownLDS[:lds], make([]byte, padding))
}
