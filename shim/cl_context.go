//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/opencl"
)

func (r clRoom) check() {
	insist((r.first != nil || r.count != nil) && (r.first == nil || r.room > 0), opencl.ErrInvalidValue, "there is no room for the answer")
}

func clGetPlatformIDs(c *opencl.Call, a *clRoom) error {
	a.check()
	putList(*a, c.Platform)
	return nil
}

func clGetPlatformInfo(c *opencl.Call, a *struct {
	platform clPlatformID
	clQuery
}) error {
	a.platform.optional()
	return a.answer(c.Info(c, a.name))
}

func clGetDeviceIDs(c *opencl.Call, a *struct {
	platform clPlatformID
	types    opencl.DeviceType
	clRoom
}) error {
	a.platform.optional()
	a.check()
	devices, err := c.Devices(a.types)
	putList(a.clRoom, devices...)
	return err
}

// propertyList returns pairs of a name and a value, and the 0 that ends them.
func propertyList(first *uintptr) []uintptr {
	if first == nil {
		return nil
	}
	n := 1
	for unsafe.Slice(first, n)[n-1] != 0 {
		n += 2
	}
	return unsafe.Slice(first, n)
}

func contextProperties(first *uintptr) []uintptr {
	const platform, userSync = 0x1084, 0x1085
	list, seen := propertyList(first), map[uintptr]bool{}
	for pair := list; len(pair) > 1; pair = pair[2:] {
		insist((pair[0] == platform || pair[0] == userSync) && !seen[pair[0]], opencl.ErrInvalidProperty, "a property is unknown or repeated")
		seen[pair[0]] = true
		if pair[0] == platform {
			clPlatformID(pair[1]).get()
		}
	}
	return list
}

func clCreateContext(c *opencl.Call, a *struct {
	properties *uintptr
	devices    clList[*opencl.Device]
	notify     clNotify
}) (*opencl.Context, error) {
	a.notify.check()
	return c.CreateContext(a.devices.get(), contextProperties(a.properties))
}

func clCreateContextFromType(c *opencl.Call, a *struct {
	properties *uintptr
	types      opencl.DeviceType
	notify     clNotify
}) (*opencl.Context, error) {
	a.notify.check()
	properties := contextProperties(a.properties)
	devices, err := c.Devices(a.types)
	if err != nil {
		return nil, err
	}
	return c.CreateContext(devices, properties)
}

func clCreateCommandQueue(c *opencl.Call, a *struct {
	context    clContext
	device     clDeviceID
	properties opencl.QueueProperties
}) (*opencl.Queue, error) {
	return c.CreateQueue(a.context.get(), a.device.get(), a.properties)
}

// clCreateCommandQueueWithProperties is of OpenCL 2.0, but programs built with newer headers call it regardless.
func clCreateCommandQueueWithProperties(c *opencl.Call, a *struct {
	context clContext
	device  clDeviceID
	list    *uintptr
}) (*opencl.Queue, error) {
	const queueProperties = 0x1093
	var properties opencl.QueueProperties
	for pair := propertyList(a.list); len(pair) > 1; pair = pair[2:] {
		insist(pair[0] == queueProperties, opencl.ErrInvalidValue, "a property is unknown")
		properties = opencl.QueueProperties(pair[1])
	}
	return c.CreateQueue(a.context.get(), a.device.get(), properties)
}

func clFinish(c *opencl.Call, queue *clQueue) error { return c.Finish(queue.get()) }
