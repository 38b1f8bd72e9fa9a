package aql

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The layout of amd_signal_t. A signal's handle is its address. Timestamps are sim.Time values.
const (
	SignalSize  = 64
	SignalValue = 8

	signalMailbox = 16
	signalEvent   = 24
	signalStart   = 32
	signalEnd     = 40
	signalSpare   = 56
)

// Signal is a view of an amd_signal_t in simulated memory.
type Signal struct {
	Addr  memory.VAddr
	space *vm.Space
	data  *[SignalSize]byte
}

// SignalAt returns the signal at an address of a space, given its bytes.
func SignalAt(s *vm.Space, a memory.VAddr, data []byte) Signal {
	return Signal{a, s, (*[SignalSize]byte)(data)}
}

// Load returns the value.
func (s Signal) Load() int64 { return int64(le.Uint64(s.data[SignalValue:])) }

// Store sets the value and wakes whatever waits on it.
func (s Signal) Store(v int64) {
	le.PutUint64(s.data[SignalValue:], uint64(v))
	s.space.Wrote(s.Addr+SignalValue, 8)
}

// Span returns when the packet that last completed the signal started and ended.
func (s Signal) Span() sim.Span {
	return sim.Span{Start: sim.Time(le.Uint64(s.data[signalStart:])), End: sim.Time(le.Uint64(s.data[signalEnd:]))}
}

// Complete writes the timestamps and decrements the value.
func (s Signal) Complete(span sim.Span) {
	le.PutUint64(s.data[signalStart:], uint64(span.Start))
	le.PutUint64(s.data[signalEnd:], uint64(span.End))
	s.Store(s.Load() - 1)
}

// Mailbox returns where the GPU writes the signal's event id before it interrupts the host, or 0 for no interrupt.
func (s Signal) Mailbox() (at memory.VAddr, event uint32) {
	return memory.VAddr(le.Uint64(s.data[signalMailbox:])), le.Uint32(s.data[signalEvent:])
}

// SetInterrupt makes a completion interrupt the host with an event id. The mailbox is a spare word of the signal.
func (s Signal) SetInterrupt(event uint32) {
	le.PutUint64(s.data[signalMailbox:], uint64(s.Addr+signalSpare))
	le.PutUint32(s.data[signalEvent:], event)
}

// ClearInterrupt undoes SetInterrupt.
func (s Signal) ClearInterrupt() { le.PutUint64(s.data[signalMailbox:], 0) }
