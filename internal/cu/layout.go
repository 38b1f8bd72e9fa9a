package cu

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// Layout says how a GPU's compute units are arranged.
type Layout struct {
	XCDs    int `yaml:"xcds" range:"1..32" doc:"compute dies, each with its own L2"`
	Engines int `yaml:"shader_engines" range:"1..32" doc:"shader engines in an XCD"`
	Arrays  int `yaml:"arrays" range:"1..4" doc:"shader arrays in an engine"`
	CUs     int `yaml:"cus" range:"1..512" doc:"active compute units in an XCD, dealt evenly to its engines"`
}

func cusPerUnit(t isa.Target) int {
	if t.Features().WGP {
		return 2
	}
	return 1
}

// GPU is one GPU's compute units.
type GPU struct {
	Memory *hierarchy.GPU
	Units  []*Unit // by XCD, then engine, then array
	Config Config
	Layout Layout
	Target isa.Target
	Clock  sim.Clock

	array     *Array
	fences    uint64
	forwarder *forwarder // or nil until it is needed
}

// Invalidate is an acquire fence: each CU drops its vector and scalar caches
// before it starts its next workgroup.
func (g *GPU) Invalidate() { g.fences++ }

// share returns how many of n things the ith of parts gets.
func share(n, parts, i int) int { return (n + parts - 1 - i) / parts }

// AddGPU adds a GPU's compute units. Their caches and SIMDs are built when first used.
func (a *Array) AddGPU(m *hierarchy.GPU, l Layout) *GPU {
	p := a.parameters
	g := &GPU{Memory: m, Config: p.Config, Layout: l, Target: p.target, Clock: p.clock, array: a}
	g.newMeters() // so that the first interval has their series
	m.System().Settle = a.stepper.Settle
	a.links = m.System().Links
	cus := cusPerUnit(p.target)
	sharing := max(p.Sharing/cus, 1)
	for xcd := range l.XCDs {
		for engine := range l.Engines {
			index, inEngine := 0, share(l.CUs/cus, l.Engines, engine)
			for array := range l.Arrays {
				var c *clusterPlan
				for i := range share(inEngine, l.Arrays, array) {
					if i%sharing == 0 {
						c = &clusterPlan{}
					}
					u := &Unit{XCD: xcd, Engine: engine, Array: array, Index: index, CUs: cus,
						gpu: g, inArray: i, plan: c, firstCU: len(c.units) * cus, room: g.emptyRoom()}
					c.units = append(c.units, u)
					g.Units = append(g.Units, u)
					index++
				}
			}
		}
	}
	return g
}

// clusterPlan is the units that share a scalar cache, and their cluster once it is built.
type clusterPlan struct {
	units []*Unit
	built *cluster
}

// Unit is what a workgroup is placed on: a CU, or on RDNA a pair of them (a WGP).
type Unit struct {
	XCD, Engine, Array int
	Index              int // within its engine
	CUs                int

	gpu     *GPU
	inArray int
	plan    *clusterPlan
	firstCU int // in its cluster
	room    room
}

func (u *Unit) cluster() *cluster {
	if u.plan.built == nil {
		u.plan.built = u.gpu.array.addCluster(u.plan.units)
	}
	return u.plan.built
}

func (u *Unit) newPort() *hierarchy.Port {
	l := u.gpu.Layout
	return u.gpu.Memory.NewPort(u.XCD, (u.XCD*l.Engines+u.Engine)*l.Arrays+u.Array)
}

// Port returns where the unit's vector memory traffic leaves it, for saving and restoring waves.
func (u *Unit) Port() *hierarchy.Port { return u.cluster().cus[u.firstCU].port }

// hwIDFields has the lowest bit of each field.
type hwIDFields struct{ simd, unit, array, engine uint8 }

var (
	hwID  = hwIDFields{simd: 4, unit: 8, array: 12, engine: 13}
	hwID1 = hwIDFields{simd: 8, unit: 10, array: 16, engine: 18}
)

// hardwareID is the HW_ID register of a wave, or HW_ID1 on RDNA.
func (u *Unit) hardwareID(p place) uint32 {
	at := &hwID
	if u.gpu.array.parameters.has.WGP {
		at = &hwID1
	}
	const simdMask, unitMask, arrayMask, engineMask = 3, 15, 1, 7
	id := int(p.slot)
	id |= int(p.simd) & simdMask << at.simd
	id |= u.inArray & unitMask << at.unit
	id |= u.Array & arrayMask << at.array
	id |= u.Engine & engineMask << at.engine
	return uint32(id)
}
