// Package akita puts one of Akita's memory controllers behind the last cache. It is apart because those take minutes to compile.
package akita

import (
	"github.com/sarchlab/akita/v3/mem/dram"
	"github.com/sarchlab/akita/v3/mem/idealmemcontroller"
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	ext.Register("akita", "one of Akita's controllers gives each read its latency", akitaMemory{Controller: "ideal", Cycles: 100})
}

const line = 128

// akitaMemory asks a real Akita component, through its port. That gets one read at a time, so a calendar stands for its bus.
type akitaMemory struct {
	Controller string      `yaml:"controller" choices:"ideal,dram" doc:"Akita's ideal controller at 1 GHz, or its DDR3"`
	Cycles     int         `yaml:"cycles" range:"1..100000" doc:"latency of the ideal one"`
	Events     ext.Counter `counter:"events" doc:"events that Akita's engine handled"`

	asker *asker
	rate  sim.Rate
	bus   ext.Calendar
}

func (m *akitaMemory) Init(s ext.Site) {
	engine := akita.NewSerialEngine()
	engine.AcceptHook(m)
	var controller akita.Component
	if m.Controller == "dram" {
		controller = dram.MakeBuilder().WithEngine(engine).Build("Memory")
	} else {
		controller = idealmemcontroller.MakeBuilder().WithEngine(engine).WithLatency(m.Cycles).WithNewStorage(capacity).Build("Memory")
	}
	m.asker = newAsker(engine, controller.GetPortByName("Top"))
	m.rate = sim.Rate(float64(s.DRAM.Bandwidth) * s.DRAM.Efficiency)
	m.bus = s.NewCalendar(m.rate.Time(line))
}

// Func counts the engine's events.
func (m *akitaMemory) Func(ctx akita.HookCtx) {
	if ctx.Pos == akita.HookPosBeforeEvent {
		m.Events++
	}
}

func (m *akitaMemory) Serve(r ext.Request) sim.Time {
	moved := m.bus.Reserve(r.Now, r.At, m.rate.Time(r.Bytes))
	if r.Write {
		return moved
	}
	return moved + m.asker.read(r.Offset)
}
