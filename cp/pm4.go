package cp

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/packet/pm4"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// commands runs the PM4 buffer of a vendor packet. Its packets run one at a time, each to its
// end, and the queue takes nothing else meanwhile.
type commands struct {
	job     *job
	scope   memory.Scope // of the vendor packet's release fence
	buffers []buffer     // the last is running, and the others have jumped to it
	current pm4.Opcode
	// finish is what the current packet does once its time has passed, or nil.
	finish func() error
}

// buffer is what is left of an indirect buffer.
type buffer struct {
	next, end memory.VAddr
}

// registers are a queue's compute registers, from pm4.FirstRegister on.
type registers [pm4.EndOfRegister - pm4.FirstRegister]uint32

func (r *registers) from(number int) []uint32 { return r[number-pm4.FirstRegister:] }

// errBlocked leaves a packet in its buffer, to be tried again.
var errBlocked = errors.New("blocked")

// command is one packet's definition.
type command struct {
	dws     int // that it has at least
	execute func(*commands, pm4.Packet) error
}

func commandOf(op pm4.Opcode) command {
	switch op {
	case pm4.OpNOP, pm4.OpPredExec, pm4.OpEventWrite: // one processor stands for those of all XCDs, and no earlier dispatch is left to flush
		return command{1, func(*commands, pm4.Packet) error { return nil }}
	case pm4.OpIndirectBuffer:
		return command{4, (*commands).jump}
	case pm4.OpAcquireMem:
		return command{7, (*commands).acquireMem}
	case pm4.OpReleaseMem:
		return command{8, (*commands).releaseMem}
	case pm4.OpWriteData:
		return command{5, (*commands).writeData}
	case pm4.OpWaitRegMem:
		return command{7, (*commands).waitRegMem}
	case pm4.OpSetShReg:
		return command{3, (*commands).setShReg}
	case pm4.OpDispatchDirect:
		return command{5, (*commands).dispatchDirect}
	}
	return command{}
}

// pauseUntil ends a step that takes time.
func (j *job) pauseUntil(t sim.Time) {
	j.stage = commanding
	j.event.At(t)
}

// run executes packets until one takes time or must wait.
func (c *commands) run() {
	j, q := c.job, c.job.queue
	for j.stage == waiting && q.state == mapped {
		if len(c.buffers) == 0 && c.finish == nil {
			q.commands = nil
			j.packet.Release = c.scope
			j.release(q.cp.Now())
			return
		}
		if err := c.step(); errors.Is(err, errBlocked) {
			return
		} else if err != nil {
			q.process.halt(j.fault(fmt.Errorf("PM4 packet %v: %w", c.current, err)))
			return
		}
	}
}

func (c *commands) step() error {
	if finish := c.finish; finish != nil {
		c.finish = nil
		return finish()
	}
	depth := len(c.buffers) - 1
	b := c.buffers[depth]
	if b.next == b.end {
		c.buffers = c.buffers[:depth]
		return nil
	}
	p, err := c.read(b)
	if err != nil {
		return err
	}
	c.current = p.Opcode()
	kind := commandOf(c.current)
	switch {
	case kind.execute == nil:
		return fmt.Errorf("%w: it is not modelled", ErrBadPacket)
	case len(p) < kind.dws:
		return fmt.Errorf("%w: it has %d DWs, and needs %d", ErrBadPacket, len(p), kind.dws)
	}
	if err := kind.execute(c, p); err != nil {
		return err
	}
	c.buffers[depth].next = b.next.Add(sim.Bytes(4 * len(p)))
	return nil
}

func (c *commands) read(b buffer) (pm4.Packet, error) {
	data, _, err := c.job.queue.process.bytes(b.next, sim.Bytes(b.end-b.next), false)
	if err != nil {
		return nil, err
	}
	n, ok := pm4.Length(le.Uint32(data))
	if !ok || 4*n > len(data) {
		return nil, fmt.Errorf("%w: the header %#08x that follows is not of type 3, or runs past its buffer", ErrBadPacket, le.Uint32(data))
	}
	p := make(pm4.Packet, n)
	getWords(p, data)
	return p, nil
}

func (c *commands) jump(p pm4.Packet) error {
	const deepest = 3 // the ring of a PM4 queue, and hardware's two levels
	j, cp := c.job, c.job.queue.cp
	start, size := p.Address(1), 4*sim.Bytes(p.Bits(3, 19, 0))
	if len(c.buffers) == deepest {
		return fmt.Errorf("%w: indirect buffers are nested too deeply", ErrBadPacket)
	}
	_, pa, err := j.queue.process.bytes(start, size, false)
	if err != nil {
		return err
	}
	c.buffers = append(c.buffers, buffer{start, start.Add(size)})
	if j.stage == waiting {
		j.pauseUntil(cp.system.Read(cp.Now(), cp.agent, pa, size))
	}
	return nil
}

// acquireMem drops every cache, whichever the packet names.
func (c *commands) acquireMem(pm4.Packet) error {
	j, cp := c.job, c.job.queue.cp
	var unattributed sim.Counters
	j.queue.process.ForgetCode()
	cp.gpu.Invalidate()
	j.pauseUntil(cp.gpu.Memory.Acquire(cp.Now(), memory.ScopeSystem, &unattributed))
	return nil
}

// store makes the packet end by writing some DWs, when they reach memory.
func (c *commands) store(at sim.Time, a memory.VAddr, dws []uint32, then func()) error {
	pr, size := c.job.queue.process, sim.Bytes(4*len(dws))
	_, pa, err := pr.bytes(a, size, true)
	if err != nil {
		return err
	}
	c.job.pauseUntil(pr.cp.system.Write(at, pr.cp.agent, pa, size))
	c.finish = func() error {
		data, _, err := pr.bytes(a, size, true)
		if err == nil {
			putWords(data, dws)
			pr.space.Wrote(a, size)
			then()
		}
		return err
	}
	return nil
}

func (c *commands) writeData(p pm4.Packet) error {
	const throughL2 = 2
	if to := p.Bits(1, 11, 8); to != pm4.ToMemory && to != throughL2 {
		return fmt.Errorf("%w: its destination is %d, and only memory is modelled", ErrBadPacket, to)
	}
	return c.store(c.job.queue.cp.Now(), p.Address(2), p[4:], func() {})
}

func (c *commands) releaseMem(p pm4.Packet) error {
	const (
		noData, data32, data64, clock = 0, 1, 2, 3
		noInterrupt, onlyConfirm      = 0, 3
	)
	q := c.job.queue
	var unattributed sim.Counters
	at := q.cp.gpu.Memory.Release(q.cp.Now(), memory.ScopeSystem, &unattributed)
	interrupt := func() {
		if how := p.Bits(2, 26, 24); how != noInterrupt && how != onlyConfirm {
			q.onInterrupt(p[7])
		}
	}
	switch data := p.Bits(2, 31, 29); data {
	case noData:
		c.job.pauseUntil(at)
		c.finish = func() error {
			interrupt()
			return nil
		}
		return nil
	case data32, data64:
		return c.store(at, p.Address(3), p[5:][:data], interrupt)
	case clock:
		ticks := q.client.Ticks(at)
		return c.store(at, p.Address(3), []uint32{uint32(ticks), uint32(ticks >> 32)}, interrupt)
	default:
		return fmt.Errorf("%w: its data selector %d is not modelled", ErrBadPacket, data)
	}
}

func (c *commands) waitRegMem(p pm4.Packet) error {
	const inMemory, writeThenPoll = 1, 1
	q, a, how := c.job.queue, p.Address(2), sdmapkt.Comparison(p.Bits(1, 2, 0))
	switch space := p.Bits(1, 5, 4); {
	case space != inMemory && p.Bits(1, 7, 6) == writeThenPoll: // a flush of the CPU's writes, which have landed by the time that it rings
		return nil
	case space != inMemory || how > sdmapkt.Greater:
		return fmt.Errorf("%w: only a comparison with memory is modelled", ErrBadPacket)
	}
	data, pa, err := q.process.bytes(a, 4, false)
	if err != nil {
		return err
	}
	if !how.Holds(le.Uint32(data)&p[5], p[4]) {
		q.blocked = true
		q.watches[0].Start(q.process.space, a&^7)
		return errBlocked
	}
	c.job.pauseUntil(q.cp.system.Read(q.cp.Now(), q.cp.agent, pa, 4))
	return nil
}

func (c *commands) setShReg(p pm4.Packet) error {
	q, first := c.job.queue, int(p.Bits(1, 15, 0))
	if first < pm4.FirstRegister || first+len(p[2:]) > pm4.EndOfRegister {
		return fmt.Errorf("%w: the registers from %#x on are not those of a dispatch", ErrBadPacket, first)
	}
	copy(q.registers.from(first), p[2:])
	return nil
}

// dispatchDirect makes a dispatch packet of the registers, and runs the job as that until the kernel ends.
func (c *commands) dispatchDirect(p pm4.Packet) error {
	const (
		inWorkItems = 1 << 5
		wave32      = 1 << 15
	)
	j, q, r := c.job, c.job.queue, &c.job.queue.registers
	rsrc2 := pm4.Packet(r.from(pm4.PgmRsrc2))
	if [3]uint32(r.from(pm4.StartX)) != [3]uint32{} {
		return fmt.Errorf("%w: a grid that does not start at 0 is not modelled", ErrBadPacket)
	}
	q.cp.Warn(sim.WarnNotModelled, "kernels were dispatched in PM4; each runs to its end before the next packet starts, though hardware would overlap them")
	packet := &j.packet
	packet.Type, packet.Acquire, packet.Release = aql.KernelDispatch, memory.ScopeNone, memory.ScopeNone
	packet.LDS = rsrc2.Bits(0, 23, 15) * uint32(ldsGranule(q.cp.gpu.Target.Features()))
	packet.Descriptor = (memory.VAddr(r.from(pm4.PgmLo)[0]) | memory.VAddr(uint8(r.from(pm4.PgmHi)[0]))<<32) << 8
	for i := range packet.Grid {
		packet.Workgroup[i] = uint16(r.from(pm4.NumThreadX)[i])
		packet.Grid[i] = p[1+i]
		if p[4]&inWorkItems == 0 {
			packet.Grid[i] *= uint32(packet.Workgroup[i])
		}
	}
	rsrc3 := r.from(pm4.PgmRsrc3CDNA)[0]
	if q.cp.gpu.Target.Features().WGP {
		rsrc3 = r.from(pm4.PgmRsrc3)[0]
	}
	q.direct = descriptorOf(r.from(pm4.PgmRsrc1)[0], rsrc2[0], rsrc3, p[4]&wave32 != 0)
	j.stage = starting
	j.record = sim.Dispatch{Agent: q.cp.agent, Queue: q.id, Priority: int(q.priority), Queued: q.entry(j.index).rung}
	j.record.Start = q.cp.Now() + q.cp.config.PacketLatency
	if err := j.decode(); err != nil {
		return err
	}
	copy(j.abi.user[:], r.from(pm4.UserData))
	return nil
}

// scratchFromRegisters gives a launch the scratch that COMPUTE_TMPRING_SIZE describes.
func (j *job) scratchFromRegisters() error {
	const baseShift, smallGranule = 8, 256
	q, a, gpu := j.queue, &j.abi, j.queue.cp.gpu
	has, ring, base := gpu.Target.Features(), pm4.Packet(q.registers.from(pm4.TmpringSize)), q.registers.from(pm4.ScratchBase)
	waves, granule := int(ring.Bits(0, 11, 0)), scratchGranule
	if has.WGP && has.Scratch.Architected { // from gfx11 on, it counts the waves of an engine
		waves, granule = waves*gpu.Layout.Engines, smallGranule
	}
	a.scratchBytes = sim.Bytes(ring.Bits(0, 29, 12)) * granule
	a.scratchBase = (memory.VAddr(base[0]) | memory.VAddr(uint8(base[1]))<<32) << baseShift
	j.record.Scratch = a.scratchBytes / sim.Bytes(j.kernel.WaveSize())
	if j.maxGroups = waves / len(j.shapes[0].waves); j.maxGroups == 0 {
		return fmt.Errorf("%w: COMPUTE_TMPRING_SIZE has scratch for %d waves, and a workgroup has %d", ErrNoRoom, waves, len(j.shapes[0].waves))
	}
	return nil
}

// descriptorOf returns the kernel descriptor that would set the same registers, if it lay at the kernel's entry.
func descriptorOf(rsrc1, rsrc2, rsrc3 uint32, wave32 bool) (raw [codeobject.DescriptorSize]byte) {
	const firstRegister, wave32Property = 44, 1 << 10
	putWords(raw[firstRegister:], []uint32{rsrc3, rsrc1, rsrc2, flag(wave32, wave32Property)})
	return raw
}

// afterDispatch goes back to the buffer when its kernel has ended.
func (c *commands) afterDispatch() {
	j, q := c.job, c.job.queue
	j.emit()
	q.profiler.End(j.index, j.record.Span)
	q.advance() // which stops dealing it
	j.packet.Type = aql.VendorSpecific
	j.sampled, j.log = nil, nil
	j.stage, q.front = waiting, j
	q.advance()
}
