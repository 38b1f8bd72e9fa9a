package hip

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// hostcall serves the requests that HIP kernels make of the host while they run: printf, assert and malloc.
//
// A wave pops a packet from the buffer's free stack, fills it, pushes it on the ready
// stack, adds to the doorbell signal, and polls until the host clears the packet's control word.
type hostcall struct {
	device            *device
	buffer            *vm.Region
	packets           uint64
	headers, payloads sim.Bytes         // offsets in the buffer
	alarm             uint64            // on the doorbell
	messages          map[uint64][]byte // that lanes have begun, by id
	messageCount      uint64
}

// The layouts that the device library expects.
const (
	hostcallHeaders  = 0
	hostcallPayloads = 8
	hostcallDoorbell = 16
	hostcallFree     = 24
	hostcallReady    = 32
	hostcallMask     = 40
	hostcallSignal   = 64

	headerNext    = 0
	headerLanes   = 8
	headerService = 16
	headerControl = 20
	headerSize    = 24

	laneSize    = 8 * 8
	payloadSize = 64 * laneSize

	servicePrintf, serviceMemory = 2, 3
)

// hostcallBuffer returns the device's buffer. It has a packet for every wave that can be resident.
func (r *Runtime) hostcallBuffer(d *device) (memory.VAddr, error) {
	if h := d.services.hostcall; h != nil {
		return h.buffer.Base, nil
	}
	waves := uint64(d.config.TotalCUs() * d.config.CU.SIMDs * d.config.CU.Slots)
	h := &hostcall{device: d, packets: 1 << bits.Len64(waves), headers: hostcallSignal + aql.SignalSize, messages: map[uint64][]byte{}}
	h.payloads = (h.headers + sim.Bytes(h.packets)*headerSize).RoundUp(memory.PageSize)
	a, err := r.allocateOwn(d, Pinned, h.payloads+sim.Bytes(h.packets)*payloadSize)
	if err != nil {
		return 0, err
	}
	h.buffer = a.region
	base, data := h.buffer.Base, h.buffer.Data
	le.PutUint64(data[hostcallHeaders:], uint64(base.Add(h.headers)))
	le.PutUint64(data[hostcallPayloads:], uint64(base.Add(h.payloads)))
	le.PutUint64(data[hostcallDoorbell:], uint64(base+hostcallSignal))
	le.PutUint64(data[hostcallMask:], h.packets-1)
	// A link is an index under a tag, and 0 ends a stack; so packet 0 starts with tag 1.
	next := h.packets
	for i := uint64(1); i < h.packets; i++ {
		le.PutUint64(h.header(i)[headerNext:], next)
		next = i
	}
	le.PutUint64(data[hostcallFree:], next)
	h.listen()
	d.services.hostcall = h
	return base, nil
}

func (h *hostcall) listen() {
	h.alarm = h.device.process.wake(h.buffer.Base+hostcallSignal+aql.SignalValue, h.serve)
}

func (h *hostcall) header(index uint64) []byte {
	return h.buffer.Data[h.headers+sim.Bytes(index)*headerSize:][:headerSize]
}

// serve answers the ready packets, oldest first.
func (h *hostcall) serve() {
	p, data := h.device.process, h.buffer.Data
	var ready []uint64
	for link := le.Uint64(data[hostcallReady:]); link != 0 && uint64(len(ready)) < h.packets; {
		ready = append(ready, link%h.packets)
		link = le.Uint64(h.header(link % h.packets)[headerNext:])
	}
	le.PutUint64(data[hostcallReady:], 0)
	for _, index := range slices.Backward(ready) {
		header := h.header(index)
		for lanes := le.Uint64(header[headerLanes:]); lanes != 0; lanes &= lanes - 1 {
			slots := data[h.payloads+sim.Bytes(index)*payloadSize:][bits.TrailingZeros64(lanes)*laneSize:][:laneSize]
			switch service := le.Uint32(header[headerService:]); service {
			case servicePrintf:
				h.appendMessage(slots)
			case serviceMemory:
				h.deviceMemory(slots)
			default:
				p.kfd.Halt(fmt.Errorf("a kernel asked the host for service %d, but only printf (2) and memory (3) are modelled", service))
				return
			}
		}
		le.PutUint32(header[headerControl:], 0)
		p.space.Wrote(h.buffer.Base.Add(h.headers+sim.Bytes(index)*headerSize+headerControl), 4)
	}
	h.listen()
}

// appendMessage takes up to seven words of a lane's message, and prints it after the last.
func (h *hostcall) appendMessage(slots []byte) {
	const (
		begins  = 1
		ends    = 2
		idShift = 8
	)
	descriptor := le.Uint64(slots)
	if descriptor&begins != 0 {
		h.messageCount++
		descriptor = h.messageCount<<idShift | descriptor&0xff&^begins
		le.PutUint64(slots, descriptor)
	}
	id, words := descriptor>>idShift, descriptor>>5&7
	message := h.messages[id]
	message = append(message, slots[8:][:8*words]...)
	h.messages[id] = message
	if descriptor&ends == 0 {
		return
	}
	delete(h.messages, id)
	if len(message) >= 8 { // it opens with a control word, whose bit 0 means standard error
		le.PutUint64(slots, uint64(h.device.process.printMessage(message[0]&1 != 0, message[8:])))
	}
}

// deviceMemory frees the address in the first slot or, if that is 0, allocates the size in the second.
func (h *hostcall) deviceMemory(slots []byte) {
	const owner = "a kernel's heap"
	p := h.device.process
	if ptr := Ptr(le.Uint64(slots)); ptr != 0 {
		if a := p.find(ptr); a != nil && a.owner == owner {
			p.release(a)
		}
	} else if a, err := p.allocateFor(vm.OtherUse, h.device, Device, sim.Bytes(le.Uint64(slots[8:])), 0); err == nil {
		a.owner = owner
		le.PutUint64(slots, uint64(a.region.Base))
	}
}
