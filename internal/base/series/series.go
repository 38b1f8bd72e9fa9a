// Package series sums what happens in a node over equal intervals of simulated time.
//
// Blocks add each thing at its own time, which may lie ahead of the engine's. So the sums
// depend on no window and no thread, and recording them needs no event.
package series

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// Shortest is the shortest interval. It is about the grain at which memory is booked.
const Shortest = 10 * sim.Nanosecond

// Unit turns an interval's sum into the value that is written.
type Unit func(sum float64, length sim.Time) float64

// Count is the sum itself.
func Count(sum float64, _ sim.Time) float64 { return sum }

// GBps is for a sum of bytes.
func GBps(sum float64, length sim.Time) float64 { return sum / length.Seconds() / float64(sim.GBps) }

// Recorder holds the sums of the intervals that have not been emitted. A nil one gives nil lanes.
type Recorder struct {
	interval sim.Time
	owner    *sim.Component
	tracks   []*track
	next     int64 // the first interval that has not been emitted
	sample   sim.Sample
}

// track is one named series of one agent.
type track struct {
	agent sim.Agent
	name  string
	unit  Unit
	lanes []*Lane
	// sums and steps are by interval. A step changes the level from the start of its interval.
	sums, steps map[int64]int64
	level       int64
}

// NewRecorder returns a recorder that emits sim.Sample records through a component.
func NewRecorder(owner *sim.Component, interval sim.Time) *Recorder {
	return &Recorder{owner: owner, interval: interval}
}

// Lane returns a new way to add to a series. Ask for each series before the run begins, so that every interval has it.
func (r *Recorder) Lane(agent sim.Agent, name string, unit Unit) *Lane {
	if r == nil {
		return nil
	}
	i := slices.IndexFunc(r.tracks, func(t *track) bool { return t.agent == agent && t.name == name })
	if i < 0 {
		i = len(r.tracks)
		r.tracks = append(r.tracks, &track{agent: agent, name: name, unit: unit, sums: map[int64]int64{}, steps: map[int64]int64{}})
	}
	l := &Lane{interval: r.interval}
	r.tracks[i].lanes = append(r.tracks[i].lanes, l)
	return l
}

// IsDue reports whether enough intervals have passed to be worth a call of Emit.
func (r *Recorder) IsDue(now sim.Time) bool {
	const batch = 32
	return int64(now/r.interval) >= r.next+batch
}

// Emit emits the intervals that have ended by now. No lane may be in use, or be given an earlier time afterwards.
func (r *Recorder) Emit(now sim.Time) { r.emitBefore(int64(now / r.interval)) }

// Close also emits the interval in which the run ends. What was booked beyond that never happened.
func (r *Recorder) Close(now sim.Time) { r.emitBefore(int64((now + r.interval - 1) / r.interval)) }

func (r *Recorder) emitBefore(end int64) {
	var changes []int64 // the intervals that have a sum or a step
	for _, t := range r.tracks {
		for _, l := range t.lanes {
			l.moveTo(t, r.next)
		}
		for _, byInterval := range []map[int64]int64{t.sums, t.steps} {
			for i := range byInterval {
				if i < end {
					changes = append(changes, i)
				}
			}
		}
	}
	slices.Sort(changes)
	for _, i := range slices.Compact(changes) {
		r.emitSteady(i)
		r.emitOne()
	}
	r.emitSteady(end)
}

// emitSteady passes over intervals that have no sum and no step. It emits them only if some level is above 0.
func (r *Recorder) emitSteady(end int64) {
	busy := slices.ContainsFunc(r.tracks, func(t *track) bool { return t.level != 0 })
	for busy && r.next < end {
		r.emitOne()
	}
	r.next = max(r.next, end)
}

// emitOne emits the next interval, unless nothing happened in it.
func (r *Recorder) emitOne() {
	s, start := &r.sample, sim.Time(r.next)*r.interval
	s.Span = sim.Span{Start: start, End: start + r.interval}
	s.Readings = s.Readings[:0]
	idle := true
	for _, t := range r.tracks {
		t.level += t.steps[r.next]
		sum := t.sums[r.next] + t.level*int64(r.interval)
		delete(t.steps, r.next)
		delete(t.sums, r.next)
		idle = idle && sum == 0
		s.Readings = append(s.Readings, sim.Reading{Agent: t.agent, Name: t.name, Value: t.unit(float64(sum), r.interval)})
	}
	r.next++
	if !idle {
		r.owner.Emit(s)
	}
}

// Lane adds to one series. One thread at a time may use it.
type Lane struct {
	interval sim.Time
	// The interval that was last added to begins at start, and has sum besides what sums holds.
	start sim.Time
	sum   int64
	// These are by interval, and nil until they are needed.
	sums, steps map[int64]int64
}

// Add adds n at a time.
func (l *Lane) Add(at sim.Time, n int64) {
	if uint64(at-l.start) >= uint64(l.interval) {
		l.turnTo(at)
	}
	l.sum += n
}

func (l *Lane) turnTo(at sim.Time) {
	if l.sum != 0 {
		addTo(&l.sums, int64(l.start/l.interval), l.sum)
	}
	l.start = at - at%l.interval
	l.sum = 0
}

func addTo(byInterval *map[int64]int64, i, n int64) {
	if *byInterval == nil {
		*byInterval = map[int64]int64{}
	}
	(*byInterval)[i] += n
}

// Spread adds n evenly over a span.
func (l *Lane) Spread(from, to sim.Time, n int64) {
	for {
		edge := from - from%l.interval + l.interval
		if edge >= to {
			l.Add(from, n)
			return
		}
		high, low := bits.Mul64(uint64(n), uint64(edge-from))
		part, _ := bits.Div64(high, low, uint64(to-from))
		l.Add(from, int64(part))
		n -= int64(part)
		from = edge
	}
}

// Step changes a level, such as the number of waves, at a time. The series sums the level over time.
func (l *Lane) Step(at sim.Time, by int64) {
	l.Add(at, by*int64(l.interval-at%l.interval))
	addTo(&l.steps, int64(at/l.interval)+1, by)
}

// moveTo empties the lane into its track. Whatever came too late counts in the first interval that is left.
func (l *Lane) moveTo(t *track, first int64) {
	l.turnTo(0)
	for i, n := range l.sums {
		t.sums[max(i, first)] += n
	}
	for i, n := range l.steps {
		t.steps[max(i, first)] += n
	}
	clear(l.sums)
	clear(l.steps)
}
