package hip_test

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const legacy = "runtime.profile=hcc-2016"

// copyRig is a runtime and the records of its copies.
type copyRig struct {
	*hip.Runtime
	t        simtest.T
	log      bytes.Buffer
	steps    []sim.Transfer
	copies   []sim.Copy
	launched []sim.Dispatch
}

func newCopyRig(t simtest.T, preset string, settings ...string) *copyRig {
	return newCopyRigWith(t, machine.Options{}, preset, settings...)
}

func newCopyRigWith(t simtest.T, options machine.Options, preset string, settings ...string) *copyRig {
	node := simtest.Node(t, options, preset, settings...)
	g := &copyRig{t: t}
	node.Engine.Observe(sim.Observer(func(r sim.Record) {
		switch r := r.(type) {
		case *sim.Transfer:
			g.steps = append(g.steps, *r)
		case *sim.Copy:
			g.copies = append(g.copies, *r)
		case *sim.Dispatch:
			g.launched = append(g.launched, *r)
		}
	}))
	g.Runtime = simtest.Runtime(t, node, hip.Options{Debug: hip.DebugCopy, Log: &g.log})
	return g
}

func (g *copyRig) ok(err error) { require.NoError(g.t, err) }

// on allocates on a device, and leaves device 0 current.
func (g *copyRig) on(device int, n sim.Bytes) hip.Ptr {
	g.ok(g.SetDevice(device))
	p, err := g.Malloc(n)
	g.ok(err)
	g.ok(g.SetDevice(0))
	return p
}

func (g *copyRig) pinned(n sim.Bytes) hip.Ptr {
	p, err := g.HostMalloc(n, 0)
	g.ok(err)
	return p
}

func (g *copyRig) stream() *hip.Stream {
	s, err := g.StreamCreate(hip.StreamOptions{})
	g.ok(err)
	return s
}

func (g *copyRig) read(p hip.Ptr, n sim.Bytes) []byte {
	data, err := hip.FromDevice[byte](g.Runtime, p, int(n))
	g.ok(err)
	return data
}

// during returns the steps of the work that f queues, in the order that they start, and how long it all took.
func (g *copyRig) during(f func()) ([]sim.Transfer, sim.Time) {
	g.ok(g.DeviceSynchronize())
	g.steps, g.copies, g.launched = nil, nil, nil
	start := g.Now()
	f()
	g.ok(g.DeviceSynchronize())
	slices.SortStableFunc(g.steps, func(a, b sim.Transfer) int { return int(a.Start - b.Start) })
	return g.steps, g.Now() - start
}

func (g *copyRig) copy(dst, src hip.Memory, n sim.Bytes) ([]sim.Transfer, sim.Time) {
	return g.during(func() { g.ok(g.Memcpy(dst, src, n, hip.MemcpyDefault)) })
}

func dmas(steps []sim.Transfer) []sim.Transfer {
	return slices.DeleteFunc(slices.Clone(steps), func(t sim.Transfer) bool { return t.Engine == "cpu" })
}

func noise(n sim.Bytes, seed byte) hip.Host {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}
