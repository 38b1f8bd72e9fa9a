package script

import (
	"math"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
)

func init() {
	bind("hip.wait_value", func(c *call) (starlark.Value, error) {
		var p pointer
		var value uint32
		var s streamRef
		if err := c.unpack("pointer", &p, "value", &value, "stream??", &s); err != nil {
			return nil, err
		}
		return nil, c.rt.StreamWaitValue(s.value, p.ptr, 4, hip.AtLeast, uint64(value), math.MaxUint32)
	})
	bind("hip.write_value", func(c *call) (starlark.Value, error) {
		var p pointer
		var value uint32
		var s streamRef
		if err := c.unpack("pointer", &p, "value", &value, "stream??", &s); err != nil {
			return nil, err
		}
		return nil, c.rt.StreamWriteValue(s.value, p.ptr, 4, uint64(value))
	})
}
