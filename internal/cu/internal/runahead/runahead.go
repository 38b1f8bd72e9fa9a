// Package runahead gives the SIMDs of a cluster their turns, faster than the plain loop in package
// cu and with the same result. It models no hardware, and knows nothing of how waves are ordered:
// it relies only on a scoreboard keeping its order until it is marked stale.
//
// The plain loop visits every SIMD in every cycle and executes each instruction as it issues, so
// the host spends its time moving between waves. This package takes three short cuts.
//
//  1. A SIMD issues one instruction after another, ahead of its neighbours, while they could not notice.
//  2. A wave that is sure to win its port again issues a series of instructions in one call.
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

	// These flag an instruction in Table.Needs.
	local  scoreboard.Port = scoreboard.NumPorts // the other SIMDs cannot notice it
	alu                    = local << 1          // IssueALU takes it
	series                 = alu << 1            // several more such follow it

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
	// IssueALU does so for an instruction of the vector or scalar ALU, s_nop or s_waitcnt.
	IssueALU(simd, position uint8, now sim.Cycles)
	// IssueSeries is IssueALU, after which the wave goes on with such instructions as are local: with any
	// before the cycle alone, and with those that use the vector port back to back before the cycle keeps.
	IssueSeries(simd, position uint8, now, alone, keeps sim.Cycles)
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

// Mark adds to a port what this package needs to know of a kind of instruction.
// An instruction is local if it needs no memory and no barrier, and the next one no fetch.
func Mark(port scoreboard.Port, kind shader.Kind) scoreboard.Port {
	switch {
	case kind == shader.VALU, kind == shader.SALU, kind == shader.Waitcnt, kind == shader.Nop:
		return port | local | alu
	case kind < shader.Barrier:
		return port | local
	}
	return port
}

// Fetching corrects a mark for an instruction whose successor needs a fetch.
func Fetching(mark scoreboard.Port) scoreboard.Port { return mark &^ local }

// Unmark does so for all of a SIMD's waves.
func Unmark(table *scoreboard.Table) {
	for i, mark := range table.Needs {
		table.Needs[i] = Fetching(mark)
	}
}

// Series returns a flag to add to the mark of an instruction, if enough ALU instructions follow it to look for rivals.
func Series(op *shader.Op) scoreboard.Port {
	const shortest = 6
	if op.Straight >= shortest {
		return series
	}
	return 0
}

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
		if table.Stale && turn != now {
			c.Reorder(simd)
			position, turn = next(table)
		}
		if table.AtBarrier > 0 { // which another SIMD may open at any time
			horizon = own
		}
		needs := table.Needs[position%scoreboard.MaxWaves]
		if turn != own && (turn >= horizon || needs&local == 0) {
			t.due[simd], t.position[simd] = min(turn, scoreboard.Unknown), position
			return
		}
		now = turn
		switch {
		case needs&alu == 0:
			c.Issue(simd, position, now)
		case table.Count == 1:
			c.IssueSeries(simd, position, now, horizon, horizon)
		case needs&series == 0:
			c.IssueALU(simd, position, now)
		default:
			alone, keeps := rivals(table, position, now, horizon)
			c.IssueSeries(simd, position, now, alone, keeps)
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

// rivals returns the first cycle at which any other wave could issue. It also returns the first at which one could
// take the vector port from a wave that uses it back to back, or come to outrank it. It gives up once that is the next turn.
func rivals(table *scoreboard.Table, position uint8, now, horizon sim.Cycles) (alone, keeps sim.Cycles) {
	if table.Stale {
		return now, now
	}
	alone, keeps = horizon, horizon
	for other := range table.Count {
		if other == position {
			continue
		}
		earliest, port := table.Earliest(other), table.Port(other)
		alone = min(alone, earliest)
		if queuesBehind := other > position && (port == scoreboard.VectorALU || port == scoreboard.SideALU); !queuesBehind {
			keeps = min(keeps, earliest)
		}
		if keeps <= now+table.Period {
			return now, now
		}
	}
	return alone, keeps
}
