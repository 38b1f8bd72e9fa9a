// Package scoreboard is the table that a SIMD issues from: when each of its waves is ready, which
// port each needs, and when each port is free. Package cu fills it in.
package scoreboard

import (
	"math"

	"github.com/gfxsim/gfxsim/sim"
)

// Unknown is a cycle that has not been decided: memory has yet to answer, or a barrier to open.
// Its top UnknownSpareBits bits are clear, so that it can be added to and shifted.
const Unknown sim.Cycles = math.MaxInt64 >> UnknownSpareBits

// UnknownSpareBits is explained at Unknown.
const UnknownSpareBits = 8

// MaxWaves is the most waves that a SIMD can hold.
const MaxWaves = 16

// Port is where an instruction issues to. In its turn a SIMD issues at most one instruction to each.
type Port uint8

// The ports.
const (
	NoPort Port = iota // for s_waitcnt, s_nop and s_barrier, which any number of waves may pass at once
	VectorALU
	SideALU // entered through the vector port, then busy by itself: MFMA, and RDNA's transcendentals
	Scalar
	Branch
	VectorMemory // this and LDS have a queue behind them
	LDS

	// NumPorts is a power of two, so that a Port has room for flags above it.
	NumPorts = 8
)

// Table has a position for each wave of a SIMD. Where two are ready for one port, the lower position wins.
type Table struct {
	Free [NumPorts]sim.Cycles
	// Needs is the port of each wave's next instruction, with any flags.
	Needs     [MaxWaves]Port
	Count     uint8 // positions in use
	AtBarrier uint8 // waves that wait at one
	// Stale says that the positions must be dealt anew once this turn is over.
	Stale bool
	// The SIMD has a turn whenever the cycle, modulo Period, is Phase. Period is a power of two.
	Phase, Period sim.Cycles
	// Ready is when each wave's next instruction could issue, were its port free.
	Ready [MaxWaves]sim.Cycles
}

// Port returns the port that a wave needs.
func (t *Table) Port(position uint8) Port { return t.Needs[position%MaxWaves] % NumPorts }

// Set describes a wave's next instruction.
func (t *Table) Set(position uint8, ready sim.Cycles, needs Port) {
	t.Ready[position%MaxWaves] = ready
	t.Needs[position%MaxWaves] = needs
}

// Earliest returns when both a wave and its port are ready.
func (t *Table) Earliest(position uint8) sim.Cycles {
	return max(t.Ready[position%MaxWaves], t.Free[t.Port(position)])
}

// TurnAt returns the SIMD's first turn at or after a cycle.
func (t *Table) TurnAt(cycle sim.Cycles) sim.Cycles { return cycle + (t.Phase-cycle)&(t.Period-1) }
