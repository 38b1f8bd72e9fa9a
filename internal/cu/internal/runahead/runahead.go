// Package runahead gives the SIMDs of a cluster their turns, faster than the plain loop in package
// cu and with the same result. It models no hardware, and knows nothing of how waves are ordered:
// it relies only on a scoreboard keeping its order until it is marked stale.
//
// The plain loop visits every SIMD in every cycle and executes each instruction as it issues, so
// the host spends its time moving between waves. This package takes three short cuts.
//
//  1. A SIMD issues one instruction after another, ahead of its neighbours, while they could not notice.
//  2. A wave that is sure to win the vector port again issues a series of instructions in one call.
//  3. ALU instructions, whose cost depends on no value, execute only when something needs their results.
package runahead

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	simdBits = 4
	// MaxSIMDs is the most that a cluster can have.
	MaxSIMDs = 1 << simdBits

	// local marks, in Table.Needs, an instruction that the other SIMDs cannot notice.
	local scoreboard.Port = scoreboard.NumPorts

	positionBits = 4
	// unsought is a position that has yet to be looked for.
	unsought = scoreboard.MaxWaves
)

// Cluster is the hardware that this package drives.
type Cluster interface {
	// Arrive takes in the next thing that comes from outside, and returns when the one after it does.
	Arrive() sim.Cycles
	// Issue offers a turn to a wave that is ready, and whose port is free.
	Issue(simd, position uint8, now sim.Cycles)
	// IssueVector does so for the vector port. The wave then keeps the port, for as long
	// as it has local instructions that can issue back to back before the cycle until.
	IssueVector(simd, position uint8, now, until sim.Cycles)
	// Reorder deals a stale scoreboard's positions anew.
	Reorder(simd uint8)
}

// Turns knows when each SIMD of a cluster next has a wave to issue.
type Turns struct {
	count    int
	due      [MaxSIMDs]sim.Cycles
	position [MaxSIMDs]uint8 // of the wave that issues then, or unsought
	tables   [MaxSIMDs]*scoreboard.Table
}

// Add adds the cluster's next SIMD.
func (t *Turns) Add(table *scoreboard.Table) {
	for i := t.count; i < MaxSIMDs; i++ {
		t.due[i] = scoreboard.Unknown
	}
	t.tables[t.count] = table
	t.count++
}

// Due returns when a SIMD next needs a turn.
func (t *Turns) Due(simd int) sim.Cycles { return t.due[simd] }

// Wake is told that a SIMD needs a turn, because of something other than its own last turn.
func (t *Turns) Wake(simd uint8, turn sim.Cycles) {
	due := &t.due[simd%MaxSIMDs]
	*due = min(*due, turn)
	t.position[simd%MaxSIMDs] = unsought
}

// Mark adds to a port what this package needs to know of the instruction.
// An instruction is local if it needs no memory and no barrier, and the next one no fetch.
func Mark(port scoreboard.Port, op *shader.Op, codeLineShift uint8) scoreboard.Port {
	if op.Kind < shader.Barrier && op.Carry <= codeLineShift {
		port |= local
	}
	return port
}

// LocalVector is what Mark gives for a local instruction of the vector ALU.
const LocalVector = scoreboard.VectorALU | local

// Run takes all turns and arrivals before end, and returns the next cycle at which the cluster has work.
func (t *Turns) Run(c Cluster, arrival, end sim.Cycles) sim.Cycles {
	for {
		simd, now := t.first()
		switch next := min(now, arrival); {
		case next >= end:
			return next
		case arrival <= now:
			arrival = c.Arrive()
		default:
			t.take(c, simd, now, min(arrival, end))
		}
	}
}

// first returns the SIMD that is due soonest, and of several the lowest. If it were inlined, Go would compile min to a branch.
//
//go:noinline
func (t *Turns) first() (simd uint8, due sim.Cycles) {
	// The SIMD's number rides in the low bits, which breaks ties without a branch.
	// Taking four at a time shortens the chain of comparisons that wait for each other.
	least := scoreboard.Unknown << simdBits
	for i := 0; i < t.count; i += 4 {
		due := (*[4]sim.Cycles)(t.due[i&(MaxSIMDs-4):])
		low := min(due[0]<<simdBits, due[1]<<simdBits|1)
		high := min(due[2]<<simdBits|2, due[3]<<simdBits|3)
		least = min(least, min(low, high)|sim.Cycles(i))
	}
	return uint8(least & (MaxSIMDs - 1)), least >> simdBits
}

// take gives a SIMD its turn, and then goes on until the horizon while it issues only local instructions.
// It may thus stop in the middle of a turn.
func (t *Turns) take(c Cluster, simd uint8, now, horizon sim.Cycles) {
	simd %= MaxSIMDs
	table := t.tables[simd]
	own := now // no other SIMD is due before this turn
	position, turn := t.position[simd], now
	if position == unsought {
		position, turn = next(table)
	}
	for {
		if turn != now && table.Stale {
			c.Reorder(simd)
			position, turn = next(table)
		}
		// Another SIMD may open a barrier at any time.
		if turn != own && (turn >= horizon || table.Needs[position%scoreboard.MaxWaves]&local == 0 || table.AtBarrier > 0) {
			t.due[simd], t.position[simd] = min(turn, scoreboard.Unknown), position
			return
		}
		now = turn
		switch {
		case table.Port(position) != scoreboard.VectorALU:
			c.Issue(simd, position, now)
		case table.Count == 1: // it has no rival
			c.IssueVector(simd, position, now, horizon)
		default:
			c.IssueVector(simd, position, now, now)
			if followsAtOnce(table, position) {
				keepVectorPort(c, table, simd, position, horizon)
			}
		}
		if table.Count == 1 {
			turn = table.TurnAt(table.Earliest(0))
		} else {
			position, turn = next(table)
		}
	}
}

// next returns the wave that issues next, and in which turn.
//
//go:noinline
func next(table *scoreboard.Table) (position uint8, turn sim.Cycles) {
	// It works as first does. Adding toLast puts each turn on the last cycle of a period, so that an OR rounds up to one.
	last := table.Period - 1
	toLast := last - table.Phase
	least := (scoreboard.Unknown + last) << positionBits
	for i := range int(min(table.Count, scoreboard.MaxWaves)) {
		earliest := max(table.Ready[i], table.Free[table.Needs[i]%scoreboard.NumPorts])
		least = min(least, (earliest+toLast|last)<<positionBits|sim.Cycles(i))
	}
	return uint8(least & (scoreboard.MaxWaves - 1)), least>>positionBits - toLast
}

// followsAtOnce reports whether a wave has another local vector instruction that is ready as soon as the port is.
func followsAtOnce(table *scoreboard.Table, position uint8) bool {
	position %= scoreboard.MaxWaves
	return table.Needs[position] == LocalVector && table.Ready[position] == table.Free[scoreboard.VectorALU]
}

// keepVectorPort lets a wave go on issuing until another could take the port from it, or come to outrank it.
func keepVectorPort(c Cluster, table *scoreboard.Table, simd, position uint8, horizon sim.Cycles) {
	next := table.Free[scoreboard.VectorALU]
	// Another SIMD may open a barrier at any time.
	if table.Stale || table.AtBarrier > 0 || table.TurnAt(next) != next {
		return
	}
	until := horizon
	for other := range table.Count {
		port := table.Port(other)
		queuesBehind := other >= position && (port == scoreboard.VectorALU || port == scoreboard.SideALU)
		if !queuesBehind {
			until = min(until, table.Ready[other%scoreboard.MaxWaves])
		}
	}
	if next < until {
		c.IssueVector(simd, position, next, until)
	}
}
