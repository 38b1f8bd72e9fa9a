package opencl

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// QueueProperties is a cl_command_queue_properties.
type QueueProperties uint64

// The properties. A queue that may run out of order is accepted, with a warning, and keeps its order.
const (
	OutOfOrder QueueProperties = 1 << iota
	Profiling
)

// Queue is a command queue: a stream, and before it the commands that wait for a user event.
type Queue struct {
	counted
	context    *Context
	device     *Device
	properties QueueProperties
	stream     *hip.Stream
	held       []*Event
}

// CreateQueue makes a command queue.
func (c *Call) CreateQueue(x *Context, d *Device, properties QueueProperties) (*Queue, error) {
	if _, err := among(x.devices, d); err != nil {
		return nil, err
	}
	if properties&^(OutOfOrder|Profiling) != 0 {
		return nil, ErrInvalidValue.Because("unknown queue properties %#x", uint64(properties))
	}
	if properties&OutOfOrder != 0 {
		c.rt.Warn(sim.WarnNotModelled, "an OpenCL queue is out of order, but keeps its order here, so its independent kernels do not overlap as they may on hardware")
	}
	q := &Queue{context: x, device: d, properties: properties}
	err := c.on(d, func() (err error) {
		q.stream, err = c.rt.StreamCreate(hip.StreamOptions{NonBlocking: true})
		return err
	})
	if err != nil {
		return nil, err
	}
	retain(x)
	q.counted = holding(func(c *Call) error { return cmp.Or(c.rt.StreamDestroy(q.stream), c.Release(x)) })
	return q, nil
}

// Info is clGetCommandQueueInfo.
func (q *Queue) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x1090: // CL_QUEUE_CONTEXT
		return handles(q.context)
	case 0x1091: // CL_QUEUE_DEVICE
		return handles(q.device)
	case 0x1092: // CL_QUEUE_REFERENCE_COUNT
		return values(q.references)
	case 0x1093: // CL_QUEUE_PROPERTIES
		return values(q.properties)
	}
	return unknown(name)
}

// Order says where a command goes and what it follows. Every command takes one.
type Order struct {
	Queue *Queue
	After []*Event
	// Blocking makes the call wait until the command has ended.
	Blocking bool
	// Event, if set, receives the command's event, which the caller must release.
	Event **Event
}

// CommandType is a cl_command_type.
type CommandType uint32

// The commands.
const (
	CommandNDRange   CommandType = 0x11F0
	CommandTask      CommandType = 0x11F1
	CommandRead      CommandType = 0x11F3
	CommandWrite     CommandType = 0x11F4
	CommandCopy      CommandType = 0x11F5
	CommandMap       CommandType = 0x11FB
	CommandUnmap     CommandType = 0x11FD
	CommandMarker    CommandType = 0x11FE
	CommandReadRect  CommandType = 0x1201
	CommandWriteRect CommandType = 0x1202
	CommandCopyRect  CommandType = 0x1203
	CommandUser      CommandType = 0x1204
	CommandBarrier   CommandType = 0x1205
	CommandMigrate   CommandType = 0x1206
	CommandFill      CommandType = 0x1207
)

// command is work that has not reached its stream yet.
type command struct {
	after []*Event
	// uses stay alive until then. From then on the runtime itself waits before it frees them.
	uses []Object
	// run puts the work on the stream. If it is a kernel, it also records the event's marks.
	run func(c *Call, e *Event) error
}

// enqueue submits a command, or holds it back if it follows a user event that is not set.
func (c *Call) enqueue(o Order, kind CommandType, run func(*Call, *Event) error, uses ...Object) error {
	q := o.Queue
	for _, earlier := range o.After {
		if earlier.context != q.context {
			return ErrInvalidContext.Because("an event to wait for is of another context than the queue")
		}
	}
	e := &Event{context: q.context, queue: q, kind: kind, status: Queued, wanted: o.Event != nil, command: command{o.After, uses, run}}
	if e.timed() {
		e.queued = c.rt.Now()
	}
	if len(q.held) == 0 && e.submittable() {
		if err := c.submit(e); err != nil {
			return err
		}
	} else {
		c.hold(e)
	}
	if o.Blocking {
		if err := c.await(e); err != nil {
			return err
		}
	}
	if e.wanted {
		retain(q)
		e.counted, *o.Event = holding(func(c *Call) error { return c.Release(q) }), e
	}
	return nil
}

func (c *Call) hold(e *Event) {
	q := e.queue
	e.uses = append(e.uses, q)
	for _, o := range e.uses {
		retain(o)
	}
	q.held = append(q.held, e)
	if len(q.held) == 1 {
		c.blocked = append(c.blocked, q)
	}
}

func (e *Event) submittable() bool {
	return !slices.ContainsFunc(e.after, func(earlier *Event) bool { return earlier.pending() })
}

// submit hands a command to its stream, unless one that it follows has failed.
func (c *Call) submit(e *Event) (err error) {
	work, stream := e.command, e.queue.stream
	e.command, e.status = command{}, Submitted
	defer func() {
		if err != nil {
			e.status = Status(CodeOf(err))
		}
	}()
	for _, earlier := range work.after {
		if earlier.status < Complete {
			e.status = Status(ErrFailedDependency)
			return nil
		}
		if earlier.status != Complete && earlier.queue != e.queue {
			if err := c.rt.StreamWaitEvent(stream, earlier.end); err != nil {
				return err
			}
		}
	}
	if e.wanted {
		if e.end, err = c.rt.EventCreate(0); err != nil {
			return err
		}
	}
	if e.timed() {
		e.submitted = c.rt.Now()
		if e.start, err = c.rt.EventCreate(0); err != nil {
			return err
		}
	}
	if e.kind == CommandNDRange || e.kind == CommandTask {
		return work.run(c, e)
	}
	record := func(mark *hip.Event) error {
		if mark == nil {
			return nil
		}
		return c.rt.EventRecord(mark, stream)
	}
	if err := record(e.start); err != nil {
		return err
	}
	if work.run != nil {
		if err := work.run(c, e); err != nil {
			return err
		}
	}
	return record(e.end)
}

// unblock submits the commands that no longer wait for a user event. A failure of one shows in its event.
func (c *Call) unblock() (err error) {
	for {
		i := slices.IndexFunc(c.blocked, func(q *Queue) bool { return q.held[0].submittable() })
		if i < 0 {
			return err
		}
		q := c.blocked[i]
		e, uses := q.held[0], q.held[0].uses
		q.held = q.held[1:]
		if len(q.held) == 0 {
			c.blocked = slices.Delete(c.blocked, i, i+1)
		}
		if failure := c.submit(e); hip.Stopped(failure) {
			err = failure
		}
		for _, o := range uses {
			err = cmp.Or(err, c.Release(o))
		}
	}
}

// Marker enqueues a command that does nothing: CommandMarker or CommandBarrier.
func (c *Call) Marker(o Order, kind CommandType) error { return c.enqueue(o, kind, nil) }

// Finish waits for all of a queue's commands.
func (c *Call) Finish(q *Queue) (err error) {
	if n := len(q.held); n > 0 {
		if err := c.awaitSubmission(q.held[n-1]); err != nil {
			return err
		}
	}
	c.unlocked(func() { err = c.rt.StreamSynchronize(q.stream) })
	return err
}
