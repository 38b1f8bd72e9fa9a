package script

import (
	"cmp"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
)

func init() {
	bind("hip.malloc_async", func(c *call) (starlark.Value, error) {
		var n size
		var s streamRef
		var pool ref[*hip.Pool]
		if err := c.unpack("size", &n, "stream??", &s, "pool??", &pool); err != nil {
			return nil, err
		}
		ptr, err := c.rt.MallocAsync(n.Bytes, pool.value, s.value)
		return c.newPointer(ptr, n.Bytes, err)
	})
	bind("hip.free_async", func(c *call) (starlark.Value, error) {
		var p pointer
		var s streamRef
		if err := c.unpack("pointer", &p, "stream??", &s); err != nil {
			return nil, err
		}
		return nil, c.rt.FreeAsync(p.ptr, s.value)
	})
	bind("hip.pool", newPool)
	bind("pool.sizes", plain(func(c *call) (starlark.Value, error) {
		a, err := c.rt.PoolAttributes(receiver[*hip.Pool](c))
		return record(starlark.StringDict{"used": byteCount(a.Used), "reserved": byteCount(a.Reserved),
			"used_peak": byteCount(a.UsedPeak), "reserved_peak": byteCount(a.ReservedPeak)}), err
	}))
	bind("pool.trim", func(c *call) (starlark.Value, error) {
		var keep size
		if err := c.unpack("keep?", &keep); err != nil {
			return nil, err
		}
		return nil, c.rt.PoolTrim(receiver[*hip.Pool](c), keep.Bytes)
	})
	bind("pool.destroy", action((*hip.Runtime).PoolDestroy))
}

func newPool(c *call) (starlark.Value, error) {
	var most, threshold size
	if err := c.unpack("release_threshold?", &threshold, "max_size?", &most); err != nil {
		return nil, err
	}
	pool, err := c.rt.PoolCreate(c.rt.Device(), most.Bytes)
	if err != nil {
		return nil, err
	}
	a, err := c.rt.PoolAttributes(pool)
	a.ReleaseThreshold = threshold.Bytes
	return wrap(c, "pool", pool, cmp.Or(err, c.rt.SetPoolAttributes(pool, a)))
}
