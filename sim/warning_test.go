package sim_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/sim"
)

func TestAWarningIsEmittedOnceWhicheverComponentGivesIt(t *testing.T) {
	engine := sim.NewEngine()
	var printed strings.Builder
	engine.Log = &printed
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
	assert.Equal(t, "gfxsim: warning: kernel a overruns\ngfxsim: warning: kernel b overruns\n", printed.String())
}

func TestManyWarningsOfOneKindAreBoundedAndHideNoOtherKind(t *testing.T) {
	engine := sim.NewEngine()
	engine.Log = io.Discard
	c := engine.NewComponent("C")
	for i := range 1000 {
		c.Warn(sim.WarnProgram, "overrun %d", i)
	}
	c.Warn(sim.WarnUntimed, "untimed")

	kept := engine.Warnings()
	assert.Len(t, kept, 22)
	assert.Contains(t, kept[20].Text, "the rest are left out")
	assert.Equal(t, "untimed", kept[21].Text)
}
