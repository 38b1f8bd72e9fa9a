package akita

import (
	"math"

	"github.com/sarchlab/akita/v3/mem/mem"
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/sim"
)

// capacity is as far as reads go before they wrap. A controller keeps data for each page that it is asked for.
const capacity = 256 * mem.MB

// asker is the Akita component at the other end of a controller's port.
type asker struct {
	*akita.ComponentBase
	engine           akita.Engine
	port, controller akita.Port
	answered         akita.VTimeInSec
}

func newAsker(engine akita.Engine, controller akita.Port) *asker {
	a := &asker{ComponentBase: akita.NewComponentBase("Asker"), engine: engine, controller: controller}
	a.port = akita.NewLimitNumMsgPort(a, 1, "Asker.Port")
	wire := akita.NewDirectConnection("Wire", engine, akita.GHz)
	wire.PlugIn(a.port, 1)
	wire.PlugIn(controller, 1)
	return a
}

// read sends a request, runs the controller's own engine until all is quiet, and returns how long the answer took.
func (a *asker) read(offset uint64) sim.Time {
	const burst = 64
	sent := akita.GHz.NextTick(a.engine.CurrentTime())
	request := mem.ReadReqBuilder{}.WithSendTime(sent).WithSrc(a.port).WithDst(a.controller).
		WithAddress(offset % capacity / burst * burst).WithByteSize(burst).Build()
	if a.port.Send(request) != nil || a.engine.Run() != nil || a.answered < sent {
		panic("the controller gave no answer")
	}
	return sim.Time(math.Round(float64(a.answered-sent) * float64(sim.Second)))
}

func (a *asker) NotifyRecv(now akita.VTimeInSec, port akita.Port) {
	port.Retrieve(now)
	a.answered = now
}

func (a *asker) NotifyPortFree(akita.VTimeInSec, akita.Port) {}

func (a *asker) Handle(akita.Event) error { return nil }
