package memory

import (
	"cmp"

	"github.com/gfxsim/gfxsim/sim"
)

// refreshInterval is about tREFI, and a power of two of picoseconds.
const refreshInterval sim.Time = 1 << 22

// dram is a memory's channels. Each has a data bus, and banks that keep one row open.
type dram struct {
	DRAMConfig
	buses           []bus
	banks           [][]bank // by channel, made on first use
	channel, bank   spread
	interleave, row uint8
	bus, writeBus   pace
	writes          []writeQueue // by channel
	batch           sim.Time     // that a full write queue takes
}

// writeQueue gathers a channel's writes. Whatever meets a batch waits for all
// of it, so latency rises with the load well before the bus is saturated.
type writeQueue struct {
	gathered sim.Time // on the bus
	room     sim.Time // when the last batch has left
}

// add returns when a write is accepted.
func (q *writeQueue) add(bus *sim.Calendar, now, at, busy, batch sim.Time) sim.Time {
	if q.gathered += busy; q.gathered >= batch {
		q.room, q.gathered = bus.Reserve(now, at, q.gathered), 0
	}
	return max(at, q.room)
}

type bank struct {
	activations sim.Calendar
	open        uint64 // the row's number, plus one
}

func newDRAM(c DRAMConfig) *dram {
	d := &dram{
		DRAMConfig: c, banks: make([][]bank, c.Channels),
		channel: newSpread(c.Channels, true), bank: newSpread(c.Banks, true),
		interleave: c.Interleave.Log2(), row: c.Row.Log2(),
		bus: paceOf(float64(c.Bandwidth) * c.Efficiency / float64(c.Channels)),
	}
	d.writeBus = pace(float64(d.bus) / cmp.Or(c.WriteSpeed, 1))
	d.buses = buses(c.Channels, d.bus.time(128))
	d.writes, d.batch = make([]writeQueue, c.Channels), d.writeBus.time(c.WriteBatch)
	for i := range d.writes { // so that the channels do not all send their batches at once
		d.writes[i].gathered = d.batch * sim.Time(uint64(i)*goldenRatio>>56) / 256
	}
	return d
}

// access moves one line and returns when it leaves the bus or, if written, is accepted.
func (d *dram) access(now, at sim.Time, a PAddr, n sim.Bytes, write bool) sim.Time {
	shift := d.interleave & 63
	channel, round := d.channel.of(uint64(a) >> shift)
	row := (round<<shift | uint64(a)&(1<<shift-1)) >> (d.row & 63)
	if d.banks[channel] == nil {
		d.banks[channel] = make([]bank, d.Banks)
		for i := range d.banks[channel] {
			d.banks[channel][i].activations = sim.NewCalendar(d.RowCycle)
		}
	}
	i, _ := d.bank.of(row)
	if b := &d.banks[channel][i]; b.open != row+1 {
		b.open = row + 1
		at = b.activations.Reserve(now, at, d.RowCycle) - d.RowCycle + d.RowMiss
	}
	bus := &d.buses[channel]
	turn := bus.turn(write, d.Turnaround)
	if write {
		return d.writes[channel].add(&bus.Calendar, now, at, turn+d.writeBus.time(n), d.batch)
	}
	at = bus.Reserve(now, at, turn+d.bus.time(n))
	// Efficiency has taken refresh off the throughput. What is left is its delay, at a time that differs by channel.
	if into := (at + sim.Time(channel*channel*channel*goldenRatio>>42)) & (refreshInterval - 1); into < d.Refresh {
		at += d.Refresh - into
	}
	return at
}

// burst moves a contiguous range and returns when the last of it leaves a bus.
// It reads whole rows, whose activations hide behind the transfer, so it books only the buses.
func (d *dram) burst(now, at sim.Time, a PAddr, n sim.Bytes) sim.Time {
	done := at
	if rounds := n / (d.Interleave * sim.Bytes(d.Channels)); rounds > 0 {
		share := rounds * d.Interleave
		for i := range d.buses {
			done = max(done, d.buses[i].Reserve(now, at, d.bus.time(share)))
		}
		a, n = a+PAddr(share)*PAddr(d.Channels), n-share*sim.Bytes(d.Channels)
	}
	for n > 0 {
		piece := min(n, d.Interleave-sim.Bytes(a)&(d.Interleave-1))
		channel, _ := d.channel.of(uint64(a) >> d.interleave)
		done = max(done, d.buses[channel].Reserve(now, at, d.bus.time(piece)))
		a, n = a+PAddr(piece), n-piece
	}
	return done
}
