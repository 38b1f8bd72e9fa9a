package driver

import (
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Driver serves all processes of one node.
type Driver struct {
	node      *machine.Node
	engine    *sim.Engine
	component *sim.Component
	threads   threads

	events    []Event
	delivered int // of events
	// attention does nothing. Hardware that runs on within one event must stop for it, and so a wait can end.
	attention *sim.Event

	// Each of these numbers its kind across the node.
	processCount, computeQueueCount, sdmaQueueCount int
	dispatchCount                                   uint64
}

// New returns the driver of a node. A node has only one.
func New(node *machine.Node) *Driver {
	d := &Driver{node: node, engine: node.Engine, component: node.Engine.NewComponent("Driver")}
	d.threads.turn.L = &d.threads.mutex
	d.attention = d.component.NewEvent(func() {})
	return d
}

// Now returns the simulated time.
func (d *Driver) Now() sim.Time { return d.engine.Now() }

// Busy reports whether anything in the node will happen without a further call.
func (d *Driver) Busy() bool { return d.hasEvent() || d.engine.NextEvent() != sim.Forever }
