package script

import (
	"slices"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// choice returns the index of a name, for an argument that is one of a few.
func choice(argument, name string, names ...string) (int, error) {
	i := slices.Index(names, name)
	if i < 0 {
		return 0, suggest.Unknown(argument, name, names)
	}
	return i, nil
}

func init() {
	bind("stream.begin_capture", func(c *call) (starlark.Value, error) {
		name := "global"
		if err := c.unpack("mode?", &name); err != nil {
			return nil, err
		}
		mode, err := choice("mode", name, "global", "thread-local", "relaxed")
		if err != nil {
			return nil, err
		}
		return nil, c.rt.BeginCaptureToGraph(receiver[*hip.Stream](c), hip.CaptureMode(mode), &hip.Graph{})
	})
	bind("stream.end_capture", plain(func(c *call) (starlark.Value, error) {
		g, err := c.rt.EndCapture(receiver[*hip.Stream](c))
		return wrap(c, "graph", g, err)
	}))
	bind("hip.graph", plain(func(c *call) (starlark.Value, error) { return wrap(c, "graph", &hip.Graph{}, nil) }))
	bind("graph.add", addNode)
	bind("graph.nodes", plain(func(c *call) (starlark.Value, error) {
		var all []starlark.Value
		for _, n := range receiver[*hip.Graph](c).Nodes {
			node, _ := wrap(c, "node", n, nil)
			all = append(all, node)
		}
		return starlark.NewList(all), nil
	}))
	bind("graph.destroy", action((*hip.Runtime).GraphDestroy))
	bind("graph.instantiate", func(c *call) (starlark.Value, error) {
		var autoFree bool
		if err := c.unpack("auto_free?", &autoFree); err != nil {
			return nil, err
		}
		x, err := receiver[*hip.Graph](c).Instantiate()
		if err == nil {
			x.AutoFree = autoFree
		}
		return wrap(c, "executable", x, err)
	})
	bind("executable.launch", func(c *call) (starlark.Value, error) {
		var s streamRef
		if err := c.unpack("stream??", &s); err != nil {
			return nil, err
		}
		return nil, c.rt.GraphLaunch(receiver[*hip.GraphExec](c), s.value)
	})
	bind("executable.update", func(c *call) (starlark.Value, error) {
		var g ref[*hip.Graph]
		if err := c.unpack("graph", &g); err != nil {
			return nil, err
		}
		_, _, err := receiver[*hip.GraphExec](c).Update(g.value)
		return nil, err
	})
	bind("executable.enable", func(c *call) (starlark.Value, error) {
		var n ref[*hip.GraphNode]
		var enabled bool
		if err := c.unpack("node", &n, "enabled", &enabled); err != nil {
			return nil, err
		}
		disabled, err := receiver[*hip.GraphExec](c).Disabled(n.value)
		if err == nil {
			*disabled = !enabled
		}
		return nil, err
	})
	bind("executable.destroy", action((*hip.Runtime).GraphExecDestroy))
}

// addNode takes a child graph, or a function that queues the node's work on the stream that it is given.
func addNode(c *call) (starlark.Value, error) {
	var source starlark.Value
	after := starlark.NewList(nil)
	if err := c.unpack("work", &source, "after?", &after); err != nil {
		return nil, err
	}
	var earlier []*hip.GraphNode
	for item := range after.Elements() {
		var n ref[*hip.GraphNode]
		if err := n.Unpack(item); err != nil {
			return nil, err
		}
		earlier = append(earlier, n.value)
	}
	work, err := c.workOf(source)
	if err != nil {
		return nil, err
	}
	n, err := receiver[*hip.Graph](c).Add(work, earlier...)
	return wrap(c, "node", n, err)
}

func (c *call) workOf(source starlark.Value) (hip.Work, error) {
	if child, ok := source.(*handle[*hip.Graph]); ok {
		return hip.Work{Child: child.value}, nil
	}
	return c.rt.Record(func(s *hip.Stream) error {
		stream, _ := wrap(c, "stream", s, nil)
		_, err := starlark.Call(c.thread, source, starlark.Tuple{stream}, nil)
		return err
	})
}
