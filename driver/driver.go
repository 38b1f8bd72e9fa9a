package driver

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// Driver serves all processes of one node.
type Driver struct {
	*device
	host Host

	events    []Event
	delivered int         // of events
	unread    func() bool // hasEvent, made once

	// Without a Host there is one wait at a time, which is kept here to spare the heap.
	lone       waiter
	loneIsOver func() bool
}

// device is what the connections to a node share.
type device struct {
	node      *machine.Node
	engine    *sim.Engine
	component *sim.Component
	pages     vm.Pool
	svm       *svm.Manager
	// attention does nothing. Hardware that runs on within one event must stop for it, and so a wait can end.
	attention *sim.Event

	// Each of these numbers its kind across the node.
	processCount, computeQueueCount, sdmaQueueCount int
	dispatchCount                                   uint64
}

// Host blocks the calling thread until over holds or a time comes, which may be sim.Forever. It runs the node's
// engine meanwhile, and may let other threads run. Unless the wait yields, none of those may use this Driver.
type Host func(over func() bool, until sim.Time, yield bool) error

// New returns the driver of a node. A node has only one.
func New(node *machine.Node) *Driver {
	d := Driver{device: &device{node: node, engine: node.Engine, component: node.Engine.NewComponent("Driver")}}
	d.attention = d.component.NewEvent(func() {})
	var engines []*sdma.Engine
	for _, gpu := range node.GPUs {
		engines = append(engines, gpu.SDMA[0])
	}
	warnOfPartitions(node)
	d.svm = svm.New(node.Engine, node.Config.Paging, node.Memory, engines, node.Config.GPU.SharedMemory)
	return d.Connect()
}

// Connect returns the same driver for another runtime, with events and a Host of its own.
func (d *Driver) Connect() *Driver {
	other := &Driver{device: d.device}
	other.unread = other.hasEvent
	other.loneIsOver = other.lone.over
	return other
}

// SetHost says how threads wait. With none there is one thread, which runs the engine itself.
func (d *Driver) SetHost(host Host) { d.host = host }

// Now returns the simulated time.
func (d *Driver) Now() sim.Time { return d.engine.Now() }

// Busy reports whether anything in the node will happen without a further call.
func (d *Driver) Busy() bool { return d.hasEvent() || d.engine.NextEvent() != sim.Forever }
