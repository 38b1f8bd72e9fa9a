package script

import (
	gojson "encoding/json"
	"fmt"
	"slices"

	"go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// priority is an argument: "high", "normal" or "low", or HIP's -1, 0 or 1.
type priority struct{ hip.Priority }

func (p *priority) Unpack(v starlark.Value) error {
	if _, isText := v.(starlark.String); !isText {
		return starlark.AsInt(v, (*int)(&p.Priority))
	}
	names := []string{"high", "normal", "low"}
	i := slices.Index(names, plainText(v))
	if i < 0 {
		return suggest.Unknown("priority", plainText(v), names)
	}
	p.Priority = hip.PriorityHigh + hip.Priority(i)
	return nil
}

// cuMask is an argument: the numbers of the mask bits to set, such as range(30).
type cuMask cp.CUMask

func (m *cuMask) Unpack(v starlark.Value) error {
	const bits = 1 << 16
	numbers, ok := v.(starlark.Iterable)
	if !ok {
		return fmt.Errorf("got %s, want a list of CU numbers", v.Type())
	}
	var cus []int
	for item := range starlark.Elements(numbers) {
		n, err := whole(item)
		if err != nil || n < 0 || n >= bits {
			return fmt.Errorf("%v is not the number of a CU", item)
		}
		cus = append(cus, n)
	}
	*m = cuMask(cp.MaskOf(cus...))
	return nil
}

func init() {
	bind("hip.device_count", plain(func(c *call) (starlark.Value, error) { return starlark.MakeInt(c.rt.DeviceCount()), nil }))
	bind("hip.device", plain(func(c *call) (starlark.Value, error) { return starlark.MakeInt(c.rt.Device()), nil }))
	bind("hip.set_device", func(c *call) (starlark.Value, error) {
		var device int
		if err := c.unpack("device", &device); err != nil {
			return nil, err
		}
		return nil, c.rt.SetDevice(device)
	})
	bind("hip.reset", plain(func(c *call) (starlark.Value, error) { return nil, c.rt.DeviceReset() }))
	bind("hip.properties", properties)
	bind("hip.synchronize", func(c *call) (starlark.Value, error) {
		var s streamRef
		if err := c.unpack("stream??", &s); err != nil {
			return nil, err
		}
		if s.value == nil {
			return nil, c.rt.DeviceSynchronize()
		}
		return nil, c.rt.StreamSynchronize(s.value)
	})

	bind("hip.stream", func(c *call) (starlark.Value, error) {
		var o hip.StreamOptions
		var p priority
		err := c.unpack("non_blocking?", &o.NonBlocking, "priority?", &p, "cus??", (*cuMask)(&o.CUMask), "own_queue?", &o.OwnQueue)
		if err != nil {
			return nil, err
		}
		o.Priority = p.Priority
		s, err := c.rt.StreamCreate(o)
		return wrap(c, "stream", s, err)
	})
	bind("stream.id", plain(func(c *call) (starlark.Value, error) { return starlark.MakeInt(receiver[*hip.Stream](c).ID()), nil }))
	bind("stream.synchronize", action((*hip.Runtime).StreamSynchronize))
	bind("stream.destroy", action((*hip.Runtime).StreamDestroy))
	bind("stream.done", question((*hip.Runtime).StreamQuery))
	bind("hip.wait_event", func(c *call) (starlark.Value, error) {
		var e eventRef
		var s streamRef
		if err := c.unpack("event", &e, "stream??", &s); err != nil {
			return nil, err
		}
		return nil, c.rt.StreamWaitEvent(s.value, e.value)
	})

	bind("hip.event", plain(func(c *call) (starlark.Value, error) {
		e, err := c.rt.EventCreate(0)
		return wrap(c, "event", e, err)
	}))
	bind("event.record", func(c *call) (starlark.Value, error) {
		var s streamRef
		if err := c.unpack("stream??", &s); err != nil {
			return nil, err
		}
		return c.self, c.rt.EventRecord(receiver[*hip.Event](c), s.value)
	})
	bind("event.synchronize", action((*hip.Runtime).EventSynchronize))
	bind("event.destroy", action((*hip.Runtime).EventDestroy))
	bind("event.done", question((*hip.Runtime).EventQuery))
	bind("event.time", plain(func(c *call) (starlark.Value, error) {
		t, err := c.rt.EventTime(receiver[*hip.Event](c))
		return nanoseconds(t), err
	}))
	bind("hip.elapsed", func(c *call) (starlark.Value, error) {
		var start, stop eventRef
		if err := c.unpack("start", &start, "stop", &stop); err != nil {
			return nil, err
		}
		t, err := c.rt.EventElapsed(start.value, stop.value)
		return nanoseconds(t), err
	})
}

// action binds a method that takes no arguments and returns nothing.
func action[T any](f func(*hip.Runtime, T) error) binding {
	return plain(func(c *call) (starlark.Value, error) { return nil, f(c.rt, receiver[T](c)) })
}

// question binds a method that takes no arguments and returns a bool.
func question[T any](f func(*hip.Runtime, T) (bool, error)) binding {
	return plain(func(c *call) (starlark.Value, error) {
		answer, err := f(c.rt, receiver[T](c))
		return starlark.Bool(answer), err
	})
}

// properties returns the fields that `gfxsim info --json` prints.
func properties(c *call) (starlark.Value, error) {
	device := c.rt.Device()
	if err := c.unpack("device?", &device); err != nil {
		return nil, err
	}
	p, err := c.rt.Properties(device)
	if err != nil {
		return nil, err
	}
	return structOf(c, p)
}

// structOf returns a Go struct as a Starlark one, with its fields' JSON names.
func structOf[T any](c *call, value T) (starlark.Value, error) {
	text, err := gojson.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoded, err := starlark.Call(c.thread, json.Module.Members["decode"], starlark.Tuple{starlark.String(text)}, nil)
	if err != nil {
		return nil, err
	}
	fields := starlark.StringDict{}
	for key, v := range decoded.(*starlark.Dict).Entries() {
		fields[plainText(key)] = v
	}
	return record(fields), nil
}
