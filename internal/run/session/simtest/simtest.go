// Package simtest builds nodes and runtimes for tests, and closes them when the test ends.
package simtest

import (
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
)

// T is a test, a benchmark or a property.
type T interface {
	require.TestingT
	Cleanup(func())
}

// Node builds a preset, with settings as for --set.
func Node(t T, o machine.Options, preset string, settings ...string) *machine.Node {
	config, err := machine.Load(preset, settings...)
	require.NoError(t, err)
	node, err := machine.New(config, o)
	require.NoError(t, err)
	t.Cleanup(node.Close)
	return node
}

// Runtime starts a process on a node.
func Runtime(t T, node *machine.Node, o hip.Options) *hip.Runtime {
	rt, err := hip.New(node, o)
	require.NoError(t, err)
	t.Cleanup(rt.Close)
	return rt
}
