package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/sim"
)

func TestAWarningIsEmittedOnceWhicheverComponentGivesIt(t *testing.T) {
	engine := sim.NewEngine()
	var seen []sim.Warning
	engine.Observe(sim.Observer(func(r sim.Record) { seen = append(seen, *r.(*sim.Warning)) }))
	first, second := engine.NewComponent("First"), engine.NewComponent("Second")

	first.Warn(sim.WarnProgram, "kernel %s overruns", "a")
	second.Warn(sim.WarnProgram, "kernel %s overruns", "a")
	second.Warn(sim.WarnProgram, "kernel %s overruns", "b")

	assert.Equal(t, []sim.Warning{
		{Kind: sim.WarnProgram, Text: "kernel a overruns"},
		{Kind: sim.WarnProgram, Text: "kernel b overruns"},
	}, seen)
}
