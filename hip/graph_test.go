package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestCapturedBranchesOverlapAndJoin(t *testing.T) {
	r := newRig(t, "mi210")
	main, side, fork, join, log := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.event(), r.event(), r.digitLog()
	r.ok(r.BeginCapture(main))
	log.append(main, 1, slow)
	r.ok(r.EventRecord(fork, main))
	r.ok(r.StreamWaitEvent(side, fork))
	log.append(main, 3, 3*slow)
	log.append(side, 2, quick)
	r.ok(r.EventRecord(join, side))
	r.ok(r.StreamWaitEvent(main, join))
	log.append(main, 4, quick)
	graph, err := r.EndCapture(main)
	r.ok(err)
	assert.Zero(t, log.read(), "capturing runs nothing")
	exec, err := graph.Instantiate()
	r.ok(err)
	r.ok(r.GraphLaunch(exec, main))
	r.ok(r.GraphLaunch(exec, main))
	assert.Equal(t, 12341234, log.read())
}

func TestOnlyAGraphWithoutBranchesHasItsArgumentsOnTheDevice(t *testing.T) {
	usesDevice := func(branches int, settings ...string) bool {
		r := newRig(t, "mi210", settings...)
		log, s := r.digitLog(), r.stream(hip.StreamOptions{})
		log.append(s, 1, quick)
		r.ok(r.BeginCapture(s))
		log.append(s, 1, quick)
		captured, err := r.EndCapture(s)
		r.ok(err)
		graph := &hip.Graph{}
		for range branches {
			_, err := graph.Add(captured.Nodes[0].Work)
			r.ok(err)
		}
		exec, err := graph.Instantiate()
		r.ok(err)
		before, _ := r.Node().Memory.Capacity(sim.GPUAgent(0))
		r.ok(r.GraphLaunch(exec, s))
		after, _ := r.Node().Memory.Capacity(sim.GPUAgent(0))
		return after < before
	}
	assert.True(t, usesDevice(1))
	assert.False(t, usesDevice(2))
	assert.False(t, usesDevice(1, "links.large_bar=false"))
}

func TestBuiltGraphCanBeChanged(t *testing.T) {
	r := newRig(t, "mi210")
	log, graph := r.digitLog(), &hip.Graph{}
	work := func(digit, naps int) hip.Work {
		w, err := r.Record(func(s *hip.Stream) error { log.append(s, digit, naps); return nil })
		r.ok(err)
		return w
	}
	last, err := graph.Add(work(2, quick))
	r.ok(err)
	first, err := graph.Add(work(1, slow))
	r.ok(err)
	r.ok(graph.Link(first, last))
	exec, err := graph.Instantiate()
	r.ok(err)
	r.ok(r.GraphLaunch(exec, nil))
	r.ok(graph.Set(first, work(3, slow)))
	r.ok(r.GraphLaunch(exec, nil))
	_, _, err = exec.Update(graph)
	r.ok(err)
	disabled, err := exec.Disabled(last)
	r.ok(err)
	*disabled = true
	r.ok(r.GraphLaunch(exec, nil))
	assert.Equal(t, 12123, log.read())

	r.ok(graph.Link(last, first))
	_, err = graph.Instantiate()
	require.ErrorContains(t, err, "cycle")
	r.ok(graph.Remove(last))
	_, why, err := exec.Update(graph)
	require.ErrorIs(t, err, hip.ErrGraphExecUpdateFailure)
	assert.Equal(t, hip.UpdateTopologyChanged, why)
}

func TestCaptureRefusesWhatItCannotRecord(t *testing.T) {
	r := newRig(t, "mi210")
	main, side, fork, log := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.event(), r.digitLog()
	require.ErrorIs(t, r.BeginCapture(nil), hip.ErrCaptureUnsupported)

	r.ok(r.BeginCapture(main))
	require.ErrorIs(t, r.StreamSynchronize(main), hip.ErrCaptureUnsupported)
	_, err := r.EndCapture(main)
	require.ErrorIs(t, err, hip.ErrCaptureInvalidated)

	r.ok(r.BeginCapture(main))
	r.ok(r.EventRecord(fork, main))
	r.ok(r.StreamWaitEvent(side, fork))
	log.append(side, 1, quick)
	_, err = r.EndCapture(main)
	require.ErrorIs(t, err, hip.ErrCaptureUnjoined)

	log.append(side, 2, quick)
	assert.Equal(t, 2, log.read())
}
