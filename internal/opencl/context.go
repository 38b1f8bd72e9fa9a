package opencl

import "slices"

// Context is a set of devices that share buffers, programs and events.
type Context struct {
	counted
	devices    []*Device
	properties []uintptr
}

// CreateContext makes a context. It keeps properties only to report them.
func (c *Call) CreateContext(devices []*Device, properties []uintptr) (*Context, error) {
	if len(devices) == 0 {
		return nil, ErrInvalidValue.Because("a context needs a device")
	}
	x := &Context{counted: holding(func(*Call) error { return nil }), properties: slices.Clone(properties)}
	for _, d := range devices {
		if !slices.Contains(x.devices, d) {
			x.devices = append(x.devices, d)
		}
	}
	return x, nil
}

// among returns the chosen devices, or all if none is chosen.
func among(all []*Device, chosen ...*Device) ([]*Device, error) {
	if len(chosen) == 0 {
		return all, nil
	}
	for _, d := range chosen {
		if !slices.Contains(all, d) {
			return nil, ErrInvalidDevice.Because("the device is not one of the context's or program's")
		}
	}
	return chosen, nil
}

// Info is clGetContextInfo.
func (x *Context) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x1080: // CL_CONTEXT_REFERENCE_COUNT
		return values(x.references)
	case 0x1081: // CL_CONTEXT_DEVICES
		return handles(x.devices...)
	case 0x1082: // CL_CONTEXT_PROPERTIES
		return values(x.properties...)
	case 0x1083: // CL_CONTEXT_NUM_DEVICES
		return clUint(len(x.devices))
	}
	return unknown(name)
}
