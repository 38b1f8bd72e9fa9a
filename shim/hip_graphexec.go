//go:build linux && cgo

package main

import (
	"sync"

	"github.com/gfxsim/gfxsim/hip"
)

var (
	execs = table[*hip.GraphExec]{stale: hip.ErrInvalidValue}
	// execFlags has what each was instantiated with, by handle.
	execFlags sync.Map
)

// The values of hipGraphInstantiateFlags.
const autoFreeOnLaunch, uploadGraph, deviceLaunch, useNodePriority = 1, 2, 4, 8

func instantiate(out *handle, graph handle, flags, allowed uint64) error {
	if flags&^allowed != 0 || flags&(flags-1) != 0 {
		return hip.ErrInvalidValue.Because("the flags %#x are unknown here, or more than one", flags)
	}
	return graphs.with(graph, func(g *hip.Graph) error {
		x, err := g.Instantiate()
		if err != nil {
			return err
		}
		x.AutoFree = flags == autoFreeOnLaunch
		*out = execs.handleOf(x)
		execFlags.Store(*out, flags)
		return nil
	})
}

func hipGraphInstantiate(_ *thread, out *handle, graph handle, _, _ uintptr, _ sizeT) error {
	return instantiate(out, graph, 0, 0)
}

func hipGraphInstantiateWithFlags(_ *thread, out *handle, graph handle, flags uint64) error {
	return instantiate(out, graph, flags, autoFreeOnLaunch|useNodePriority)
}

// instantiateParams is hipGraphInstantiateParams.
type instantiateParams struct {
	culprit handle
	flags   uint64
	failed  int32
	stream  handle
}

func hipGraphInstantiateWithParams(t *thread, out *handle, graph handle, outParams *instantiateParams) error {
	err := instantiate(out, graph, outParams.flags, autoFreeOnLaunch|uploadGraph|deviceLaunch|useNodePriority)
	outParams.culprit, outParams.failed = 0, flag(err != nil)
	if err != nil || outParams.flags != uploadGraph {
		return err
	}
	return hipGraphUpload(t, *out, outParams.stream)
}

func hipGraphExecGetFlags(_ *thread, exec handle, out *uint64) error {
	flags, _ := execFlags.Load(exec)
	return execs.with(exec, func(*hip.GraphExec) error { return put(out, flags.(uint64)) })
}

func hipGraphExecDestroy(t *thread, exec handle) error {
	execFlags.Delete(exec)
	return execs.destroy(exec, t.GraphExecDestroy)
}

func hipGraphExecUpdate(_ *thread, exec, graph handle, outCulprit *handle, outResult *int32) error {
	return execs.with(exec, func(x *hip.GraphExec) error {
		return graphs.with(graph, func(g *hip.Graph) error {
			culprit, why, err := x.Update(g)
			*outCulprit, *outResult = 0, int32(why)
			if culprit != nil {
				*outCulprit = nodes.handleOf(culprit)
			}
			return err
		})
	})
}

func withExecNode(exec, node handle, f func(*hip.GraphExec, *hip.GraphNode) error) error {
	return execs.with(exec, func(x *hip.GraphExec) error {
		return nodes.with(node, func(n *hip.GraphNode) error { return f(x, n) })
	})
}

func withSwitch(exec, node handle, f func(disabled *bool)) error {
	return withExecNode(exec, node, func(x *hip.GraphExec, n *hip.GraphNode) error {
		disabled, err := x.Disabled(n)
		if err == nil {
			f(disabled)
		}
		return err
	})
}

func hipGraphNodeSetEnabled(_ *thread, exec, node handle, enabled uint32) error {
	return withSwitch(exec, node, func(disabled *bool) { *disabled = enabled == 0 })
}

func hipGraphNodeGetEnabled(_ *thread, exec, node handle, out *int32) error {
	return withSwitch(exec, node, func(disabled *bool) { *out = flag(!*disabled) })
}

func hipGraphLaunch(t *thread, exec, stream handle) error {
	return failsRun(execs.with(exec, func(x *hip.GraphExec) error {
		return t.onStream(stream, func(s *hip.Stream) error { return t.GraphLaunch(x, s) })
	}))
}

// hipGraphUpload has nothing to prepare.
func hipGraphUpload(t *thread, exec, stream handle) error {
	return execs.with(exec, func(*hip.GraphExec) error { return t.checkStream(stream) })
}
