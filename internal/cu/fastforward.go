package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// Pace is how sampled mode runs the waves of a dispatch with no timing model.
type Pace struct {
	// Picoseconds pass for each instruction.
	Picoseconds float64
	// Turn is how many instructions a wave may get ahead of the others.
	Turn int
	// Speed, unless 0, is the instructions in a cycle of an average wave when it was last timed. A workgroup
	// that was then faster or slower, by a ratio above Chance, stays so. Otherwise all waves are equally fast.
	Speed, Chance float64
	// Report is called once, after so many more instructions.
	After  uint64
	Report func()
}

// FastForward makes a dispatch Functional, at a pace. One that was timed goes over a workgroup at a time, as each is
// stopped and started again. Clearing Functional reverses that. A GPU fast-forwards one dispatch at a time.
func (g *GPU) FastForward(d *Dispatch, p Pace) {
	if g.forwarder == nil {
		g.forwarder = &forwarder{array: g.array}
		g.forwarder.event = g.array.NewEvent(g.forwarder.fire)
	}
	d.Functional, d.paced = true, true
	g.forwarder.Pace, g.forwarder.dispatch = p, d
}

// forwarder gives workgroups turns in the order in which they would have made their progress,
// so that the GPU holds a likely mixture of them whenever timing resumes.
type forwarder struct {
	Pace
	array    *Array
	dispatch *Dispatch
	event    *sim.Event
	queue    turnQueue
	arrivals []*Workgroup // that have no place in the queue yet
	now      float64      // on the scale of turn.due
	turns    uint64
	taken    []takenTurn
	stopping bool    // some workgroup is
	unspent  float64 // picoseconds that have yet to pass
}

// turn is a workgroup's place in the queue.
type turn struct {
	due       float64
	sequence  uint64
	workgroup *Workgroup
}

// takenTurn is when a turn began and how long each of its instructions takes, on the scale of turn.due.
type takenTurn struct{ due, each float64 }

func (t *turn) before(other *turn) bool {
	return t.due < other.due || t.due == other.due && t.sequence < other.sequence
}

// turnQueue is a binary heap. Through container/heap it took a tenth of the time of short workgroups.
type turnQueue []turn

// raise puts a turn at place i or above.
func (q turnQueue) raise(t turn, i int) {
	for ; i > 0 && t.before(&q[(i-1)/2]); i = (i - 1) / 2 {
		q[i] = q[(i-1)/2]
	}
	q[i] = t
}

// replaceFirst drops the first turn and adds a late one, which is likely to belong near the bottom.
func (q turnQueue) replaceFirst(t turn) {
	i := 0
	for child := 1; child < len(q); child = 2*i + 1 {
		if child+1 < len(q) && q[child+1].before(&q[child]) {
			child++
		}
		q[i] = q[child]
		i = child
	}
	q.raise(t, i)
}

func (f *forwarder) enqueue(g *Workgroup, due float64) {
	f.turns++
	f.queue = append(f.queue, turn{})
	f.queue.raise(turn{due, f.turns, g}, len(f.queue)-1)
}

func (f *forwarder) dequeue() turn {
	first, last := f.queue[0], f.queue[len(f.queue)-1]
	f.queue = f.queue[:len(f.queue)-1]
	if len(f.queue) > 0 {
		f.queue.replaceFirst(last)
	}
	return first
}

func (f *forwarder) add(g *Workgroup) {
	f.arrivals = append(f.arrivals, g)
	f.wake()
}

func (f *forwarder) wake() {
	if !f.event.Pending() && len(f.queue)+len(f.arrivals) > 0 {
		f.event.After(0)
	}
}

// setTimed notes that a workgroup has entered the timing model, or left it.
func (g *Workgroup) setTimed(timed bool) {
	d := g.Dispatch
	switch {
	case timed == g.timed:
	case timed:
		d.timed++
	default:
		d.timed--
		if d.timed == 0 && d.paced {
			g.Unit.gpu.forwarder.wake()
		}
	}
	g.timed = timed
}

func (f *forwarder) stop(g *Workgroup) {
	g.stopping = true
	f.stopping = true
	g.wake()
	f.wake()
}

// admit queues the workgroups that have arrived.
func (f *forwarder) admit() {
	for _, g := range f.arrivals {
		f.enqueue(g, f.now)
	}
	f.arrivals = f.arrivals[:0]
}

// instructionTime returns how long a workgroup takes over an instruction, on the scale of turn.due.
func (f *forwarder) instructionTime(g *Workgroup) float64 {
	usual := 1 / float64(g.left)
	if speed := g.speed.mean; f.Speed > 0 && speed > 0 && max(speed, 1/speed) > f.Chance {
		return usual / speed
	}
	return usual
}

// fire gives some workgroups a turn.
func (f *forwarder) fire() {
	// The first workgroups to leave the timing model wait for the rest, or they would get far ahead.
	if d := f.dispatch; d.Functional && d.timed > 0 && !f.stopping {
		return
	}
	f.admit()
	issued := 0
	for len(f.queue) > 0 && !f.stopping && issued < workgroupTurn && (f.Report == nil || uint64(issued) < f.After) {
		issued += f.giveTurns(f.After - min(f.After, uint64(issued)))
	}
	f.array.env().Settle()
	f.array.instructions.Add(uint64(issued))
	f.unspent += float64(f.Picoseconds * float64(issued))
	f.After -= min(f.After, uint64(issued))
	if f.stopping {
		f.handOver()
	}
	if len(f.queue) == 0 {
		f.event.Cancel()
		f.now, f.unspent = 0, 0
		return
	}
	// Some time always passes, so that a wave that waits for the host lets it run.
	wait := max(sim.Time(f.unspent), sim.Picosecond)
	f.unspent -= float64(wait)
	f.event.After(wait)
	if report := f.Report; report != nil && f.After == 0 {
		f.Report = nil
		report()
	}
}

// giveTurns gives the first workgroup a turn, or the first few as a batch. It returns the instructions that they issued.
func (f *forwarder) giveTurns(untilReport uint64) (issued int) {
	// A workgroup has one turn in a batch. So if speeds differ, a batch must be a small part of a round.
	const batchesInRound = 8
	done := func(i int, g *Workgroup, r turnResult) {
		issued += r.issued
		f.now = f.taken[i].due + float64(f.taken[i].each*float64(r.issued))
		if r.runnable {
			f.enqueue(g, f.now)
		}
		f.admit() // those that took its place
	}
	most, batch := len(f.queue), &f.array.functional.batch
	if f.Speed > 0 {
		most /= batchesInRound
	}
	if f.Report != nil {
		most = int(min(uint64(most), untilReport/uint64(1+f.Turn*f.queue[0].workgroup.left)))
	}
	f.taken = f.taken[:0]
	n := batch.room(most)
	if n == 0 {
		g := f.take()
		done(0, g, f.array.functional.turn(g, f.Turn, f.Turn*g.left))
		return issued
	}
	for range n {
		g := f.take()
		batch.add(g, f.Turn, f.Turn*g.left)
	}
	batch.run(done)
	return issued
}

// take begins the turn of the first workgroup.
func (f *forwarder) take() *Workgroup {
	t := f.dequeue()
	f.taken = append(f.taken, takenTurn{t.due, f.instructionTime(t.workgroup)})
	return t.workgroup
}

// handOver reports the workgroups that were told to stop, in the order of their launch.
func (f *forwarder) handOver() {
	f.stopping = false
	var stopped []*Workgroup
	f.queue = slices.DeleteFunc(f.queue, func(t turn) bool {
		if t.workgroup.stopping {
			stopped = append(stopped, t.workgroup)
		}
		return t.workgroup.stopping
	})
	for i, t := range f.queue {
		f.queue.raise(t, i)
	}
	slices.SortFunc(stopped, func(a, b *Workgroup) int { return int(a.serial - b.serial) })
	for _, g := range stopped {
		f.array.functional.turn(g, 0, 0)
	}
	f.admit()
}

// relativeSpeed is how fast a workgroup's waves have been beside an average wave, over all the time that they were timed.
// One short stretch says little: it begins with cold caches, and with some workgroups ahead of others.
type relativeSpeed struct {
	mean   float64
	cycles float64 // that it is the mean of
}

// noteSpeed adds the stretch that has just ended. An average wave issued so many instructions in each cycle of it.
func (g *Workgroup) noteSpeed(now sim.Cycles, average float64) {
	const guess, guessCycles = 1.0 / 16, 200 // which matter for one that had hardly begun, or was starved
	var issued, cycles float64
	for _, w := range g.waves {
		if w != nil {
			issued += float64(w.issued) + guess*guessCycles
			cycles += float64(max(now-w.born, 0) + guessCycles)
		}
	}
	s := &g.speed
	s.mean = (float64(s.mean*s.cycles) + issued/average) / (s.cycles + cycles)
	s.cycles += cycles
}

// resume makes the waves of a workgroup that has stopped ready to run again.
func (g *Workgroup) resume(env *shader.Env) {
	g.begun, g.resuming = true, false
	g.running = g.left
	g.countSignals()
	for i, w := range g.waves {
		if w != nil {
			w.timing = timing{}
			w.index = uint8(i)
			w.Env = env
		}
	}
}

// SoFar returns what a running dispatch has counted, and how many of its waves hold a slot.
// The counts lack the cycles of waves that are still on a SIMD.
func (g *GPU) SoFar(d *Dispatch) (*sim.Counters, int) {
	if d.workgroups > 0 {
		g.Memory.System().Now() // so that no other thread is counting
		g.array.addTallies(d)
	}
	return &d.Counters, d.waves
}
