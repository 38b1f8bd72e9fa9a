package akita

import (
	"testing"

	"github.com/sarchlab/akita/v3/mem/idealmemcontroller"
	akita "github.com/sarchlab/akita/v3/sim"
	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/sim"
)

func TestAkitasControllerAnswersAfterItsLatency(t *testing.T) {
	engine := akita.NewSerialEngine()
	controller := idealmemcontroller.MakeBuilder().WithEngine(engine).WithLatency(70).WithNewStorage(capacity).Build("Memory")
	a := newAsker(engine, controller.GetPortByName("Top"))
	for offset := range uint64(3) {
		assert.InDelta(t, float64(70*sim.Nanosecond), float64(a.read(offset<<30)), float64(3*sim.Nanosecond), "the wire takes a cycle each way")
	}
}
