package cu

import (
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/sim"
)

// Demand is what a kernel needs of a compute unit.
type Demand struct {
	WaveSize  int
	Registers int // VGPRs and AGPRs of a lane
	SGPRs     int
	LDS       sim.Bytes // for each workgroup
	// WGPMode says that a workgroup uses both CUs of its pair as one. It is RDNA's default.
	WGPMode bool
}

// Limit names the resource that caps occupancy.
type Limit string

// The limits.
const (
	LimitSlots    Limit = "wave slots"
	LimitVGPRs    Limit = "VGPRs"
	LimitSGPRs    Limit = "SGPRs"
	LimitLDS      Limit = "LDS"
	LimitBarriers Limit = "barriers"
)

const (
	sgprGrant    = 16
	maxUnitSIMDs = 8 // two CUs of four
)

// grant is a Demand rounded up to what hardware hands out.
type grant struct {
	vgprBytes, sgprs int32 // for each wave
	lds              int32
}

func (g *GPU) grant(d Demand) grant {
	return grant{
		vgprBytes: int32(sim.Bytes(dwordBytes * d.WaveSize * max(d.Registers, 1)).RoundUp(g.Config.VGPRGrant)),
		sgprs:     int32(max(d.SGPRs, 1)+sgprGrant-1) / sgprGrant * sgprGrant,
		lds:       int32(min(d.LDS.RoundUp(g.Config.LDS.Grant), math.MaxInt32)),
	}
}

// Occupancy returns how many workgroups of so many waves a unit holds, and what stops it holding more.
func (g *GPU) Occupancy(d Demand, waves int) (groupsPerUnit int, limit Limit) {
	need, empty := g.grant(d), g.emptyRoom()
	simd, simds := empty.simds[0], int(empty.count)
	groupsPerUnit = math.MaxInt
	atMost := func(n int, why Limit) {
		if n < groupsPerUnit {
			groupsPerUnit, limit = n, why
		}
	}
	atMost(g.Config.Slots*simds/waves, LimitSlots)
	atMost(int(simd.vgprBytes/need.vgprBytes)*simds/waves, LimitVGPRs)
	atMost(int(simd.sgprs/need.sgprs)*simds/waves, LimitSGPRs)
	if need.lds > 0 {
		atMost(int(empty.lds/need.lds), LimitLDS)
	}
	if waves > 1 {
		atMost(int(empty.barriers), LimitBarriers)
	}
	return groupsPerUnit, limit
}

// room is what a unit has free, as the dispatcher knows it.
type room struct {
	simds       [maxUnitSIMDs]simdRoom
	count, next uint8 // SIMDs; the one whose turn it is to take a wave
	waves       int32 // free slots in all
	lds         int32
	barriers    int32
}

type simdRoom struct {
	vgprBytes, sgprs int32
	slots            uint16 // a bit for each that is free
}

// place is a wave's slot in a unit.
type place struct{ simd, slot uint8 }

func (g *GPU) emptyRoom() room {
	c, cus := &g.Config, cusPerUnit(g.Target)
	r := room{count: uint8(c.SIMDs * cus), waves: int32(c.SIMDs * cus * c.Slots),
		lds: int32(c.LDS.Size) * int32(cus), barriers: int32(c.Workgroups * cus)}
	for i := range r.count {
		r.simds[i] = simdRoom{int32(c.VGPRFile), int32(c.SGPRs), 1<<c.Slots - 1}
	}
	return r
}

// mayHold is the quick part of take.
func (r *room) mayHold(need grant, waves int) bool {
	return int32(waves) <= r.waves && need.lds <= r.lds && (waves == 1 || r.barriers > 0)
}

// take deals a workgroup's waves to the SIMDs in turn, or changes nothing if they do not all fit.
func (r *room) take(need grant, places []place) bool {
	next := r.next
	for i := range places {
		for tried := uint8(0); ; tried++ {
			if tried == r.count {
				for _, p := range places[:i] {
					r.giveWave(need, p)
				}
				return false
			}
			at := next
			next++
			if next == r.count {
				next = 0
			}
			if s := &r.simds[at]; s.slots != 0 && need.vgprBytes <= s.vgprBytes && need.sgprs <= s.sgprs {
				places[i] = place{at, uint8(bits.TrailingZeros16(s.slots))}
				s.vgprBytes -= need.vgprBytes
				s.sgprs -= need.sgprs
				s.slots &^= 1 << places[i].slot
				r.waves--
				break
			}
		}
	}
	r.next = next
	r.lds -= need.lds
	if len(places) > 1 {
		r.barriers--
	}
	return true
}

func (r *room) giveWave(need grant, p place) {
	s := &r.simds[p.simd]
	s.vgprBytes += need.vgprBytes
	s.sgprs += need.sgprs
	s.slots |= 1 << p.slot
	r.waves++
}

func (r *room) giveWorkgroup(need grant, waves int) {
	r.lds += need.lds
	if waves > 1 {
		r.barriers++
	}
}
