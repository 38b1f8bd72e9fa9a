package sim

import (
	"fmt"

	akita "github.com/sarchlab/akita/v3/sim"
)

// HookPosRecord is where a component hands a Record to its hooks.
var HookPosRecord = &akita.HookPos{Name: "Record"}

// Component is a named Akita component. A hardware block embeds one.
type Component struct {
	*akita.ComponentBase
	Engine *Engine
	rank   int32
}

// NewComponent adds a component with an Akita name such as "GPU[0].SDMA[1]".
// Events at one time fire in the order that their components were added.
func (e *Engine) NewComponent(name string) *Component {
	c := &Component{ComponentBase: akita.NewComponentBase(name), Engine: e, rank: int32(len(e.components))}
	for _, hook := range e.observers {
		c.AcceptHook(hook)
	}
	e.components = append(e.components, c)
	return c
}

// NewEvent returns an unscheduled event that calls fire.
func (c *Component) NewEvent(fire func()) *Event {
	return &Event{owner: c, fire: fire, rank: c.rank, index: -1}
}

// Now returns the current time.
func (c *Component) Now() Time { return c.Engine.now }

// Handle fires one of the component's events.
func (c *Component) Handle(e akita.Event) error {
	ev, ok := e.(*Event)
	if !ok {
		return fmt.Errorf("%s cannot handle a %T", c.Name(), e)
	}
	ev.fire()
	c.Engine.fireMore()
	return nil
}

// Observed reports whether a hook listens. Build a Record only if one does.
func (c *Component) Observed() bool { return c.NumHooks() > 0 }

// Emit hands r to the hooks, which must copy what they keep.
func (c *Component) Emit(r Record) {
	c.InvokeHook(akita.HookCtx{Domain: c, Pos: HookPosRecord, Item: r})
}

// NotifyRecv completes akita.Component. Blocks book calendars, and have no ports.
func (c *Component) NotifyRecv(akita.VTimeInSec, akita.Port) {}

// NotifyPortFree completes akita.Component.
func (c *Component) NotifyPortFree(akita.VTimeInSec, akita.Port) {}

type observer struct{ see func(Record) }

// Observer adapts a function to an Akita hook that receives records.
func Observer(see func(Record)) akita.Hook { return &observer{see} }

func (o *observer) Func(ctx akita.HookCtx) {
	if r, ok := ctx.Item.(Record); ok {
		o.see(r)
	}
}
