//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/opencl"
)

// clOrder is the last three arguments of every clEnqueue...
type clOrder struct {
	after clList[*opencl.Event]
	event *clHandle
}

// enqueue resolves the arguments for a command, and stores its event.
func (a clOrder) enqueue(queue clQueue, blocking uint32, command func(opencl.Order) error) error {
	o := opencl.Order{Queue: queue.get(), Blocking: blocking != 0}
	insist((a.after.count == 0) == (a.after.first == nil), opencl.ErrInvalidWaitList, "the wait list and its length disagree")
	for _, h := range unsafe.Slice(a.after.first, a.after.count) {
		e, ok := clHandles.objects[clHandle(h)].(*opencl.Event)
		insist(ok, opencl.ErrInvalidWaitList, "the wait list holds what is not an event")
		o.After = append(o.After, e)
	}
	if a.event != nil {
		o.Event = new(*opencl.Event)
	}
	err := command(o)
	if err == nil && a.event != nil {
		*a.event = clHandles.of(*o.Event)
	}
	return err
}

func (a clOrder) mark(c *opencl.Call, queue clQueue, kind opencl.CommandType) error {
	return a.enqueue(queue, 0, func(o opencl.Order) error { return c.Marker(o, kind) })
}

func marksWithWaitList(name string, kind opencl.CommandType) clEntry {
	return does(name, func(c *opencl.Call, a *struct {
		queue clQueue
		clOrder
	}) error {
		return a.mark(c, a.queue, kind)
	})
}

func clEnqueueMarker(c *opencl.Call, a *struct {
	queue clQueue
	event *clHandle
}) error {
	insist(a.event != nil, opencl.ErrInvalidValue, "there is no room for the event")
	return clOrder{event: a.event}.mark(c, a.queue, opencl.CommandMarker)
}

func clEnqueueWaitForEvents(c *opencl.Call, a *struct {
	queue  clQueue
	events clList[*opencl.Event]
}) error {
	return c.Marker(opencl.Order{Queue: a.queue.get(), After: a.events.nonEmpty()}, opencl.CommandBarrier)
}

func clWaitForEvents(c *opencl.Call, events *clList[*opencl.Event]) error {
	return c.Wait(events.get())
}

func clGetEventProfilingInfo(c *opencl.Call, a *struct {
	event clEvent
	clQuery
}) error {
	return a.answer(a.event.get().ProfilingInfo(c, a.name))
}

func clCreateUserEvent(c *opencl.Call, context *clContext) (*opencl.Event, error) {
	return c.CreateUserEvent(context.get()), nil
}

func clSetUserEventStatus(c *opencl.Call, a *struct {
	event  clEvent
	status opencl.Status
}) error {
	return c.SetUserEvent(a.event.get(), a.status)
}

func clSetEventCallback(c *opencl.Call, a *struct {
	event  clEvent
	status opencl.Status
	notify clNotify
}) error {
	e := a.event.get()
	h := a.event
	notify := a.notify
	insist(notify.function != 0, opencl.ErrInvalidValue, "the callback is null")
	current.Load().expectCallback()
	return c.OnStatus(e, a.status, func(status opencl.Status) { callback(notify.function, uintptr(h), uintptr(status), notify.data)() })
}
