package machine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// Options says how a node is simulated. The zero value times everything, on one thread.
type Options struct {
	// Engine is the timeline, for sharing with other Akita components. Nil makes a new one.
	Engine *sim.Engine
	// Threads is how many host threads simulate compute units. It changes no result.
	Threads int
	// Eager uses them even where one would be faster, which is how to test that.
	Eager bool
	// Window is how many cycles compute units advance at once; 0 is the longest allowed.
	// It changes no result of a race-free program.
	Window sim.Cycles
	// Plain runs the compute units one cycle at a time, with none of the short cuts that make them fast.
	// It changes no result of a race-free program.
	Plain bool
	// Hooks, if set, see every instruction and access, in both modes. They imply Plain.
	Hooks *probe.Hooks
	// Check looks for bugs in kernels, and implies Plain. Node.Findings has them. It cannot go with Sampled or Hooks.
	Check bool
	// Suppress marks findings that are not to be printed, as KIND or KIND:WHERE.
	Suppress []string
	// Profile samples every timed instruction, for the sim.Profile records that Close emits.
	Profile bool
	// WaveTrace, if set, gets every instruction of one CU. It needs Profile.
	WaveTrace *wavetrace.Trace
	// Interval, if set, has a sim.Sample emitted for each stretch of that length. It cannot go with Functional or Sampled.
	Interval sim.Time
	// Trace, if set, is told of each 64 bytes that are asked of a GPU's TraceLevel: "l2", "l3" or "dram".
	// Any one thread at a time calls it. It cannot go with Functional or Sampled.
	Trace      func(gpu sim.Agent, a memory.PAddr, write bool)
	TraceLevel string
	// Functional runs every kernel with no timing model.
	Functional bool
	// Sampled times only some of the work, and estimates the times and counters of the rest. Results stay exact.
	// It cannot go with Functional, Timed or Profile.
	Sampled bool
	// Timed, if set, fast-forwards: a dispatch for which it is false runs with no timing model.
	// It is given the kernel's demangled name and the dispatch's id, which counts from 1.
	Timed func(kernel string, dispatch uint64) bool
}

// Untimed reports whether a dispatch runs with no timing model.
func (o Options) Untimed(kernel string, dispatch uint64) bool {
	return o.Functional || o.Timed != nil && !o.Timed(kernel, dispatch)
}

// Node is the hardware that a Config describes.
type Node struct {
	// Whole is the machine as it was given, and Config is its [Config.Devices]. They differ only if it is partitioned.
	Whole, Config Config
	Options       Options
	Engine        *sim.Engine
	Memory        *hierarchy.System
	CPU           *hierarchy.CPU
	Array         *cu.Array
	GPUs          []*GPU

	checker *check.Checker // or nil
	closed  bool
}

// GPU is one of a node's GPUs, or a partition of one.
type GPU struct {
	Agent  sim.Agent
	Memory *hierarchy.GPU
	CU     *cu.GPU
	CP     *cp.Processor
	SDMA   []*sdma.Engine
}

// New builds a node. Close it when done.
func New(c Config, o Options) (*Node, error) {
	if err := c.Validate(); err != nil {
		return nil, fmt.Errorf("machine %s: %w", c.Name, err)
	}
	if o.Sampled && (o.Functional || o.Timed != nil || o.Profile || o.Hooks != nil) {
		return nil, errors.New("sampled mode chooses for itself what to run and time, so it cannot go with Functional, Timed, Profile or Hooks")
	}
	if o.Engine == nil {
		o.Engine = sim.NewEngine()
	}
	if c.GPU.CU.RealTimeClock == 0 {
		c.GPU.CU.RealTimeClock = sim.Freq(c.GPU.Target.Features().RealTimeMHz) * sim.MHz
	}
	c.GPU.CU.HostFabric = c.GPU.CU.HostFabric || c.GPU.SharedMemory
	whole := c
	c = whole.Devices()
	if err := o.checkWatching(&c); err != nil {
		return nil, err
	}
	n := &Node{Whole: whole, Config: c, Options: o, Engine: o.Engine}
	division := hierarchy.Package{Partitions: whole.GPU.partitions(), Domains: whole.GPU.domains(), XCDs: c.GPU.XCDs}
	clock := sim.NewClock(c.GPU.Clock)
	n.Memory = hierarchy.NewSystem(n.Engine, c.Host.DRAM, hierarchy.NewSharedLinks(whole.GPUs, division.Partitions, c.Links))
	n.setUpWatching()
	if err := n.setUpChecking(&o); err != nil {
		return nil, err
	}
	n.CPU = hierarchy.NewCPU(n.Memory, c.Host)
	n.Array = cu.NewArray(n.Engine, c.GPU.CU, c.GPU.Target, clock, cu.Options{Threads: o.Threads, Eager: o.Eager, Window: o.Window, Profile: o.Profile,
		WaveTrace: o.WaveTrace, Plain: o.Plain, Hooks: o.Hooks})
	var sampler *sampling.Sampler
	if o.Sampled {
		sampler = sampling.New(n.Engine, n.Memory, clock)
	}
	var partitions []*hierarchy.GPU // of the present package
	for i := range c.GPUs {
		place := i % division.Partitions
		if place == 0 {
			partitions = n.Memory.AddPackage(c.GPU.Memory, clock, division)
		}
		g := &GPU{Agent: sim.GPUAgent(i), Memory: partitions[place]}
		if i == 0 && c.GPU.SharedMemory {
			n.Memory.ShareWithHost(g.Memory)
		}
		g.CU = n.Array.AddGPU(g.Memory, c.GPU.Layout)
		g.CP = cp.New(n.Engine, c.GPU.CP, g.CU)
		g.CP.Sampler, g.CP.Checker = sampler, n.checker
		g.SDMA = sdma.New(n.Engine, c.GPU.SDMA, c.GPU.Target, g.Memory)
		n.GPUs = append(n.GPUs, g)
	}
	n.Memory.WatchLinks()
	n.declareExtensionSeries()
	if err := n.Engine.Failure(); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// Diagnose says what each busy queue and its waves wait on, a line each. It is empty if all are idle.
func (n *Node) Diagnose() string {
	var lines []string
	for _, g := range n.GPUs {
		if d := strings.TrimSpace(g.CP.Diagnose()); d != "" {
			lines = append(lines, d)
		}
		for _, e := range g.SDMA {
			lines = append(lines, e.Diagnose()...)
		}
	}
	return strings.Join(lines, "\n")
}

// Close emits the records of what has not ended and stops the node's threads. It may be called again.
func (n *Node) Close() {
	if n.closed {
		return
	}
	n.closed = true
	defer n.Memory.Extensions.Unwatch()
	for _, g := range n.GPUs {
		g.CP.Flush()
	}
	if n.checker != nil {
		n.checker.Flush()
	}
	n.Array.Close()
	if recorder := n.Memory.Watching.Series; recorder != nil {
		recorder.Close(n.Engine.Now())
	}
}
