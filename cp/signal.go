package cp

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The layout of amd_signal_t. A signal's handle is its address. Timestamps are sim.Time values.
const (
	SignalSize  = 64
	SignalValue = 8
	SignalStart = 32
	SignalEnd   = 40
)

// Signal is a view of an amd_signal_t in simulated memory.
type Signal struct {
	Addr  memory.VAddr
	space *memory.Space
	data  *[SignalSize]byte
}

// SignalAt returns the signal at an address in one of the space's regions.
func SignalAt(s *memory.Space, r *memory.Region, a memory.VAddr) Signal {
	return Signal{a, s, (*[SignalSize]byte)(r.Bytes(a, SignalSize))}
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
	return sim.Span{Start: sim.Time(le.Uint64(s.data[SignalStart:])), End: sim.Time(le.Uint64(s.data[SignalEnd:]))}
}

func (s Signal) complete(span sim.Span) {
	le.PutUint64(s.data[SignalStart:], uint64(span.Start))
	le.PutUint64(s.data[SignalEnd:], uint64(span.End))
	s.Store(s.Load() - 1)
}
