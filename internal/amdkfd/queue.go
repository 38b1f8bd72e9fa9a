//go:build linux

package amdkfd

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The types of queue.
const (
	pm4Queue = iota
	sdmaQueue
	aqlQueue
	xgmiQueue
)

const doorbellSize = 8

// errNotSupported is Linux's own ENOTSUPP, which amdkfd lets out.
const errNotSupported = unix.Errno(524)

type queue struct {
	id   int // the driver's
	kind uint32
	gpu  int

	ring     memory.VAddr
	ringSize sim.Bytes
	control  memory.VAddr // an amd_queue_t, or the read pointer of another type of queue
	priority driver.Priority
	inactive bool // its percentage is 0
	client   firmware.Client
	area     saveArea

	doorbell []byte
	// rung is the doorbell's last value: an index for AQL, DWs for PM4, and bytes for SDMA.
	rung uint64

	engine  int        // of an SDMA queue
	copies  []sim.Copy // that it has yet to end
	indexIn *vm.Region // holds the read index of an AQL queue that was lent its amd_queue_t
	carrier *carrier   // of a PM4 queue
}

func (q *queue) isSDMA() bool { return q.kind == sdmaQueue || q.kind == xgmiQueue }

type createQueueArgs struct {
	ring, _, readPointer           memory.VAddr
	doorbell                       sim.Bytes
	ringSize                       uint32
	gpu                            gpuID
	kind, percentage, priority, id uint32
	_                              [3]uint64 // the buffer for the ends of kernels, and the address of the save area
	area                           saveArea
}

func checkShare(percentage, priority uint32) error {
	const full, highest = 100, 15
	if uint8(percentage) > full || priority > highest { // the next byte names an XCD
		return unix.EINVAL
	}
	return nil
}

func (d *Device) createQueue(args *createQueueArgs) error {
	gpu, err := d.gpuOf(args.gpu)
	if err != nil || checkShare(args.percentage, args.priority) != nil {
		return unix.EINVAL
	}
	id := slices.Index(d.queues, nil)
	if id < 0 {
		id = len(d.queues)
		d.queues = append(d.queues, nil)
	}
	if id >= int(doorbellPage/doorbellSize) {
		return unix.ENOMEM
	}
	q := &queue{
		kind: args.kind, gpu: gpu, ring: args.ring, ringSize: sim.Bytes(args.ringSize), control: args.readPointer,
		priority: driver.Priority(args.priority), client: d.client, area: args.area,
	}
	if err := d.start(q); err != nil {
		if errors.Is(err, driver.ErrInvalid) { // an errno would not say why
			d.component.Warn(sim.WarnFailedCall, "AMDKFD_IOC_CREATE_QUEUE failed: %v", err)
		}
		return err
	}
	offset := sim.Bytes(gpu)*doorbellPage + sim.Bytes(id)*doorbellSize
	q.doorbell = d.doorbells[offset:][:doorbellSize]
	le.PutUint64(q.doorbell, q.rung)
	d.queues[id] = q
	args.id, args.doorbell = uint32(id), firstDoorbell+offset
	return d.activate(q, uint8(args.percentage) > 0)
}

// start makes the driver's queue.
func (d *Device) start(q *queue) (err error) {
	args := driver.QueueArgs{GPU: q.gpu, Ring: q.ring, RingSize: q.ringSize, Control: q.control, Priority: q.priority, Client: &q.client}
	switch q.kind {
	case aqlQueue:
		return d.startAQL(q, args)
	case pm4Queue:
		return d.startCarrier(q, args)
	case sdmaQueue, xgmiQueue:
		if q.engine = d.quietestEngine(q); q.engine < 0 {
			return unix.ENOMEM
		}
		args.SDMA, args.Engine = true, q.engine
		q.client.OnMark = func(_ sim.Bytes, span sim.Span) { d.copied(q, span) }
	default:
		return errNotSupported
	}
	q.id, err = d.process.CreateQueue(args)
	return err
}

// startAQL finds the amd_queue_t around the read index. A client that has only the index is lent the rest.
func (d *Device) startAQL(q *queue, args driver.QueueArgs) (err error) {
	index := d.bytes(q.control, 8)
	q.control -= aql.QueueReadIndex
	q.rung = math.MaxUint64
	if index != nil && d.bytes(q.control, aql.QueueSize) == nil {
		if q.control, err = d.process.Allocate(aql.QueueSize, sim.Host); err != nil {
			return err
		}
		q.client.ReadIndex, q.indexIn = index, d.process.Memory.Find(args.Control)
	}
	args.Control = q.control
	if q.id, err = d.process.CreateQueue(args); err != nil {
		return errors.Join(err, q.free(d.process))
	}
	return nil
}

// free returns the memory that the driver has allocated for a queue.
func (q *queue) free(p *driver.Process) error {
	switch {
	case q.carrier != nil:
		return q.carrier.free(p)
	case q.indexIn != nil:
		return p.Free(q.control)
	}
	return nil
}

// quietestEngine returns the first of a queue's type that has fewest queues, or -1 if there is none.
func (d *Device) quietestEngine(q *queue) int {
	c := &d.config.GPU.SDMA
	first, queues := 0, make([]int, c.Engines)
	if q.kind == xgmiQueue {
		first, queues = c.Engines, make([]int, c.XGMIEngines)
	}
	if len(queues) == 0 {
		return -1
	}
	for _, other := range d.queues {
		if other != nil && other.gpu == q.gpu && other.kind == q.kind {
			queues[other.engine-first]++
		}
	}
	return first + slices.Index(queues, slices.Min(queues))
}

// queue finds one by its id. The ioctls differ in their errno for an unknown one.
func (d *Device) queue(id uint32, unknown unix.Errno) (*queue, error) {
	if int(id) >= len(d.queues) || d.queues[id] == nil {
		return nil, unknown
	}
	return d.queues[id], nil
}

func (d *Device) destroyQueue(id *uint32) error {
	q, err := d.queue(*id, unix.EINVAL)
	if err != nil {
		return err
	}
	d.queues[*id] = nil
	if err := d.process.DestroyQueue(q.id); err != nil {
		return err
	}
	return q.free(d.process)
}

func (d *Device) updateQueue(args *struct {
	ring                               memory.VAddr
	id, ringSize, percentage, priority uint32
}) error {
	if checkShare(args.percentage, args.priority) != nil || bits.OnesCount32(args.ringSize) > 1 {
		return unix.EINVAL
	}
	q, err := d.queue(args.id, unix.EFAULT)
	if err != nil {
		return err
	}
	if args.ring != 0 && args.ringSize != 0 && (args.ring != q.ring || sim.Bytes(args.ringSize) != q.ringSize) {
		d.refuse("AMDKFD_IOC_UPDATE_QUEUE with another ring")
		return unix.EINVAL
	}
	if priority := driver.Priority(args.priority); priority != q.priority && !q.isSDMA() {
		q.priority = priority
		if err := d.update(q, driver.QueueUpdate{Change: driver.SetPriority, Priority: priority}); err != nil {
			return err
		}
	}
	return d.activate(q, args.ring != 0 && args.ringSize != 0 && uint8(args.percentage) > 0)
}

// activate puts a queue on the GPU or takes it off. An SDMA queue finishes what it has been given.
func (d *Device) activate(q *queue, active bool) error {
	if q.inactive != active {
		return nil
	}
	q.inactive = !active
	switch {
	case q.isSDMA():
		return nil
	case active:
		return d.update(q, driver.QueueUpdate{Change: driver.Requeue})
	}
	return d.update(q, driver.QueueUpdate{Change: driver.Dequeue})
}

// update returns, as amdkfd does, once any waves have been saved.
func (d *Device) update(q *queue, u firmware.QueueUpdate) error {
	if err := d.process.UpdateQueue(q.id, u); err != nil || d.failure != nil {
		return err
	}
	_, err := d.process.Wait(driver.Wait{For: driver.QueueLeft, Queue: q.id, Yield: true})
	return err
}

func (d *Device) setCUMask(args *struct {
	id, bits uint32
	mask     Pointer
}) error {
	const wordBits = 32
	if args.bits == 0 || args.bits%wordBits != 0 {
		return unix.EINVAL
	}
	q, err := d.queue(args.id, unix.EFAULT)
	if err != nil {
		return err
	}
	cus := d.config.GPU.TotalCUs()
	mask := make(driver.CUMask, min(int(args.bits), cus+wordBits-1)/wordBits)
	if err := copyIn(mask, args.mask); err != nil {
		return err
	}
	if d.config.GPU.Target.Features().WGP && slices.ContainsFunc(mask, splitsWGP) {
		return unix.EINVAL
	}
	return d.update(q, driver.QueueUpdate{Change: driver.SetMask, Mask: mask})
}

// splitsWGP reports whether a word of a mask has only one CU of some pair.
func splitsWGP(word uint32) bool {
	const firstOfEachPair = 0x55555555
	return (word^word>>1)&firstOfEachPair != 0
}

// allocateGWS has nothing to set up: the command processor gives each process its global wave sync.
func (d *Device) allocateGWS(args *struct{ id, count, first uint32 }) error {
	if _, err := d.queue(args.id, unix.EINVAL); err != nil {
		return err
	}
	if !d.config.GPU.Target.Features().Runtime.CooperativeLaunch {
		return unix.ENODEV
	}
	args.first = 0
	return nil
}

// readDoorbell passes on a new value.
func (d *Device) readDoorbell(q *queue) {
	value := le.Uint64(q.doorbell)
	if value == q.rung || q.inactive && q.isSDMA() {
		return
	}
	d.warnOfHostTime()
	d.tellSVM(svm.FindHostFaults)
	switch q.kind {
	case pm4Queue:
		d.carry(q, value)
		return
	case aqlQueue:
		if value+1 < q.rung+1 { // another thread has rung for a later packet already
			return
		}
		d.labelPackets(q, value)
	default:
		d.labelCopies(q, sim.Bytes(value))
	}
	q.rung = value
	_ = d.process.Doorbell(q.id, value) // the queue exists
}
