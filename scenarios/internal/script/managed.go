package script

import (
	"cmp"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
)

func init() {
	bind("hip.prefetch", prefetch)
	bind("hip.advise", advise)
}

func prefetch(c *call) (starlark.Value, error) {
	var p pointer
	var n size
	var s streamRef
	device := c.rt.Device()
	if err := c.unpack("pointer", &p, "device?", &device, "size?", &n, "stream??", &s); err != nil {
		return nil, err
	}
	return nil, c.rt.MemPrefetchAsync(p.ptr, cmp.Or(n.Bytes, p.size()), device, s.value)
}

func advise(c *call) (starlark.Value, error) {
	var p pointer
	var name string
	var n size
	device, on := c.rt.Device(), true
	if err := c.unpack("pointer", &p, "advice", &name, "on?", &on, "device?", &device, "size?", &n); err != nil {
		return nil, err
	}
	i, err := choice("advice", name, "read-mostly", "preferred-location", "accessed-by", "coarse-grain")
	if err != nil {
		return nil, err
	}
	advice := []hip.Advice{hip.SetReadMostly, hip.SetPreferredLocation, hip.SetAccessedBy, hip.SetCoarseGrain}[i]
	if !on {
		advice++ // each Unset follows its Set
	}
	return nil, c.rt.MemAdvise(p.ptr, cmp.Or(n.Bytes, p.size()), advice, device)
}
