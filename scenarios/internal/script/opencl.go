package script

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/opencl"
)

// What lies under OpenCL: counted resources, kernel hints and device queries.
func init() {
	bind("hip.resource", func(c *call) (starlark.Value, error) {
		var n size
		if err := c.unpack("size", &n); err != nil {
			return nil, err
		}
		resource, err := c.rt.CreateResource(n.Bytes, hip.Device)
		return wrap(c, "resource", resource, err)
	})
	bind("resource.view", func(c *call) (starlark.Value, error) {
		var offset, n size
		if err := c.unpack("offset", &offset, "size", &n); err != nil {
			return nil, err
		}
		view, err := c.rt.CreateView(receiver[*hip.Resource](c), offset.Bytes, n.Bytes)
		return wrap(c, "resource", view, err)
	})
	bind("resource.pointer", plain(func(c *call) (starlark.Value, error) {
		resource := receiver[*hip.Resource](c)
		return c.newPointer(resource.Ptr(), resource.Size(), nil)
	}))
	bind("resource.release", action((*hip.Runtime).ReleaseResource))
	bind("hip.usage", plain(func(c *call) (starlark.Value, error) {
		u := c.rt.Usage()
		return record(starlark.StringDict{"live": byteCount(u.Live), "cached": byteCount(u.Cached), "commands": byteCount(u.Commands),
			"resources": starlark.MakeInt(u.Resources), "printf_held": starlark.MakeInt(u.PrintfHeld), "printf_allocated": starlark.MakeInt(u.PrintfAllocated)}), nil
	}))
	bind("kernel.attributes", plain(func(c *call) (starlark.Value, error) { return starlark.String(receiver[*kernel](c).Attributes()), nil }))
	bind("kernel.hint", queryHint)
	bind("hip.opencl_info", deviceQuery)
}

func lookUp[T any](what, name string, table map[string]T) (T, error) {
	value, ok := table[name]
	if !ok {
		return value, suggest.Unknown(what, name, slices.Sorted(maps.Keys(table)))
	}
	return value, nil
}

// queryHint asks for a hint's size and then its data, and returns both.
func queryHint(c *call) (starlark.Value, error) {
	var name string
	if err := c.unpack("name", &name); err != nil {
		return nil, err
	}
	hint, err := lookUp("hint", name, map[string]hip.Hint{"work_group_size_hint": hip.WorkGroupSizeHint, "vec_type_hint": hip.VecTypeHint})
	if err != nil {
		return nil, err
	}
	k := receiver[*kernel](c)
	n, sizeErr := k.QueryHint(hint, nil)
	data := make([]byte, n)
	_, err = k.QueryHint(hint, data)
	var value starlark.Value = starlark.String(data)
	if hint == hip.WorkGroupSizeHint {
		value = integers(data, 4)
	}
	return record(starlark.StringDict{"size": starlark.MakeInt(n), "value": value}), errors.Join(sizeErr, err)
}

func integers(data []byte, width int) (all starlark.Tuple) {
	for one := range slices.Chunk(data, width) {
		var word [8]byte
		copy(word[:], one)
		all = append(all, starlark.MakeUint64(binary.LittleEndian.Uint64(word[:])))
	}
	return all
}

// deviceQuery is clGetDeviceInfo on the current device. It returns None for a query that the device refuses.
func deviceQuery(c *call) (starlark.Value, error) {
	var name int
	var text bool
	if err := c.unpack("query", &name, "text?", &text); err != nil {
		return nil, err
	}
	platform, err := opencl.New(c.rt)
	if err != nil {
		return nil, err
	}
	var answer opencl.Answer
	err = platform.Do(c.rt, "clGetDeviceInfo", func(call *opencl.Call) error {
		devices, err := call.Devices(opencl.GPU)
		if err == nil {
			answer, err = devices[c.rt.Device()].Info(call, opencl.Query(name))
		}
		return err
	})
	switch numbers := integers(answer.Data, 8); {
	case errors.Is(err, opencl.ErrInvalidValue):
		return nil, nil
	case text:
		return starlark.String(strings.TrimSuffix(string(answer.Data), "\x00")), err
	case len(numbers) == 1:
		return numbers[0], err
	default:
		return numbers, err
	}
}
