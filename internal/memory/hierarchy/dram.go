package hierarchy

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// refreshInterval is about tREFI, and a power of two of picoseconds.
const refreshInterval sim.Time = 1 << 22

// dram is a memory's channels. Each has a data bus, and banks that keep one row open.
type dram struct {
	memory.DRAMConfig
	buses []bus
	// These are by channel and then bank, and made on first use.
	open        []uint64 // the open row's number, plus one
	activations [][]Calendar

	channel, bank   spread
	interleave, row uint8
	piece           sim.Bytes // the most of a line that lies in one row of one channel
	bus, writeBus   pace
	writes          []writeQueue // by channel
	batch           sim.Time     // that a full write queue takes

	// These are nil unless asked for.
	mapping *dramExtension[ext.Mapping]
	model   *dramExtension[ext.Memory]
	meter   *meter
}

// writeQueue gathers a channel's writes. Whatever meets a batch waits for all
// of it, so latency rises with the load well before the bus is saturated.
type writeQueue struct {
	bytes    sim.Bytes
	gathered sim.Time // on the bus
	room     sim.Time // when the last batch has left
}

func newDRAM(c memory.DRAMConfig) *dram {
	d := &dram{
		DRAMConfig: c, activations: make([][]Calendar, c.Channels),
		channel: newSpread(c.Channels, true), bank: newSpread(c.Banks, true),
		interleave: c.Interleave.Log2(), row: c.Row.Log2(), piece: min(c.Interleave, c.Row, SectorBlock),
		bus: paceOf(float64(c.Bandwidth) * c.Efficiency / float64(c.Channels)),
	}
	d.writeBus = paceOf(float64(c.Bandwidth) * min(c.Efficiency*cmp.Or(c.WriteSpeed, 1), 1) / float64(c.Channels))
	d.buses = buses(c.Channels, d.bus.time(128))
	d.writes, d.batch = make([]writeQueue, c.Channels), d.writeBus.time(c.WriteBatch)
	for i := range d.writes { // so that the channels do not all send their batches at once
		d.writes[i].gathered = d.batch * sim.Time(uint64(i)*goldenRatio>>56) / 256
	}
	return d
}

// read returns when the data of some sectors is back.
func (d *dram) read(now, at sim.Time, wanted span, count *sim.Counters) sim.Time {
	count[sim.DRAMReadBytes] += uint64(wanted.sectors.bytes())
	if d.meter != nil {
		d.meter.asked(wanted, false)
	}
	if d.model != nil {
		return d.serve(now, at, wanted.first(), wanted.sectors.bytes(), false, count)
	}
	done := at
	for wanted.sectors != 0 {
		part := wanted.next(d.piece)
		channel, open := d.activate(now, at, part, count)
		bus := &d.buses[channel]
		busy := bus.turn(false, d.Turnaround) + d.bus.time(part.sectors.bytes())
		count[sim.DRAMTime] += uint64(busy)
		left := bus.Reserve(now, open, busy)
		if d.meter != nil {
			d.meter.moved(left, left, part.sectors.bytes(), false)
		}
		done = max(done, d.afterRefresh(channel, left))
	}
	return done + d.Latency
}

// afterRefresh delays a read that meets its channel's refresh. Efficiency has taken that off the throughput already.
func (d *dram) afterRefresh(channel uint64, at sim.Time) sim.Time {
	phase := sim.Time(channel * channel * channel * goldenRatio >> 42) // channels refresh at different times
	if into := (at + phase) & (refreshInterval - 1); into < d.Refresh {
		return at + d.Refresh - into
	}
	return at
}

// write returns when some sectors are accepted. They are counted when their batch leaves.
func (d *dram) write(now, at sim.Time, written span, count *sim.Counters) sim.Time {
	if written.sectors == 0 {
		return at
	}
	if d.meter != nil {
		d.meter.asked(written, true)
	}
	if d.model != nil {
		count[sim.DRAMWriteBytes] += uint64(written.sectors.bytes())
		return d.serve(now, at, written.first(), written.sectors.bytes(), true, count)
	}
	accepted := at
	for written.sectors != 0 {
		part := written.next(d.piece)
		channel, open := d.activate(now, at, part, count)
		bus, q, n := &d.buses[channel], &d.writes[channel], part.sectors.bytes()
		q.bytes += n
		q.gathered += bus.turn(true, d.Turnaround) + d.writeBus.time(n)
		if q.gathered >= d.batch {
			count[sim.DRAMWriteBytes] += uint64(q.bytes)
			count[sim.DRAMTime] += uint64(q.gathered)
			left := bus.Reserve(now, open, q.gathered)
			if d.meter != nil {
				d.meter.moved(left-q.gathered, left, q.bytes, true)
			}
			*q = writeQueue{room: left}
		}
		accepted = max(accepted, open, q.room)
	}
	return accepted
}

// activate returns the channel of some sectors, and when their row is open.
func (d *dram) activate(now, at sim.Time, part span, count *sim.Counters) (channel uint64, open sim.Time) {
	a, shift := part.addr, d.interleave&63
	channel, round := d.channel.of(uint64(a) >> shift)
	inChannel := round<<shift | uint64(a)&(1<<shift-1)
	row := inChannel >> (d.row & 63)
	i, _ := d.bank.of(row)
	if d.mapping != nil {
		l := d.mapped(at, part.first(), count)
		channel, row = uint64(l.Channel), l.Row
		i = uint64(l.Bank)
	}
	if d.open == nil {
		d.open = make([]uint64, d.Channels*d.Banks)
	}
	held := &d.open[channel*d.bank.n+i]
	if *held == row+1 {
		return channel, at
	}
	*held = row + 1
	count[sim.DRAMActivations]++
	if d.activations[channel] == nil {
		d.activations[channel] = slices.Repeat([]Calendar{NewCalendar(d.RowCycle)}, d.Banks)
	}
	return channel, d.activations[channel][i].Reserve(now, at, d.RowCycle) - d.RowCycle + d.RowMiss
}

// burst moves a contiguous range and returns when the last of it leaves a bus.
// It reads whole rows, whose activations hide behind the transfer, so it books only the buses.
func (d *dram) burst(now, at sim.Time, a memory.PAddr, n sim.Bytes, write bool) sim.Time {
	if d.meter != nil {
		d.meter.askedRange(a, n, write)
	}
	if d.model != nil {
		done := d.serve(now, at, a, n, write, nil)
		if write {
			return done
		}
		return max(at, done-d.Latency) // which the caller adds
	}
	done := d.bookBuses(now, at, a, n)
	if d.meter != nil {
		d.meter.moved(at, done, n, write)
	}
	return done
}

func (d *dram) bookBuses(now, at sim.Time, a memory.PAddr, n sim.Bytes) sim.Time {
	done := at
	if rounds := n / (d.Interleave * sim.Bytes(d.Channels)); rounds > 0 {
		share := rounds * d.Interleave
		for i := range d.buses {
			done = max(done, d.buses[i].Reserve(now, at, d.bus.time(share)))
		}
		a, n = a+memory.PAddr(share)*memory.PAddr(d.Channels), n-share*sim.Bytes(d.Channels)
	}
	for n > 0 {
		piece := min(n, d.Interleave-sim.Bytes(a)&(d.Interleave-1))
		channel, _ := d.channel.of(uint64(a) >> d.interleave)
		if d.mapping != nil {
			channel = uint64(d.mapped(at, a, nil).Channel)
		}
		done = max(done, d.buses[channel].Reserve(now, at, d.bus.time(piece)))
		a, n = a+memory.PAddr(piece), n-piece
	}
	return done
}
