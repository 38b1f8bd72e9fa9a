package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// Checker checks all the kernels and copies of a node. It runs on the engine's thread.
type Checker struct {
	findings
	order

	programs map[*shader.Program]*program
	sites    []*inst // the memory instructions, by number
	waves    []*wave // by shader.Wave.Tag
	spare    []*group
	regions  map[*vm.Region]*shadow
	added    uint64 // see dropFreedRegions

	scanned  sim.Bytes // see Host.Look
	suspects []suspect

	access  access         // the one being checked
	earlier access         // see keepDeferred
	twins   [2]shader.Wave // see evaluate
	stores  sameCycleStores
}

// New returns a checker that emits its findings from a component of the engine.
// It fails if a suppression is not one that docs/checking.md describes.
func New(engine *sim.Engine, suppress []string) (*Checker, error) {
	rules, err := parseSuppressions(suppress)
	if err != nil {
		return nil, err
	}
	c := &Checker{
		programs: map[*shader.Program]*program{},
		sites:    make([]*inst, 1), // 0 is no instruction
		regions:  map[*vm.Region]*shadow{},
	}
	c.findings = findings{
		component: engine.NewComponent("Check"), rules: rules,
		byCause: map[cause]*finding{}, byPlace: map[place]*finding{},
	}
	c.order = order{now: 1, nextSerial: 1}
	for i := range c.twins {
		c.twins[i].V = make([]lanes.Reg, vectorRegisters)
	}
	return c, nil
}
