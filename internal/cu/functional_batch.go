package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// A batch is turns of several workgroups that the host's threads share. It describes no hardware.
//
// First each workgroup runs isolated from the others (see shader.Env.Isolate), until its turn ends or it needs
// memory to be up to date, as an atomic does. Then one thread commits their stores and finishes their turns,
// both in the order of the batch. One thread alone does just the same, so even a race ends the same way on any number.
type batch struct {
	functional        *functional
	turns             []batchTurn
	parts             [batchParts]batchPart
	partOrder         []int
	runPart           func(thread, part int)
	usualTurn, issued int // instructions in one turn of the last batch, and in all
}

const (
	// A batch has from leastBatch to mostBatch workgroups.
	leastBatch, mostBatch = 4, 192
	// batchInstructions outweighs what it costs to wake a thread, and leaves the journals in the host's cache.
	batchInstructions = 64 << 10
	// batchParts is how many runs of turns the threads can take.
	batchParts = 16
)

// batchTurn is a workgroup's turn, and how it went.
type batchTurn struct {
	workgroup     *Workgroup
	ofWave, inAll int

	turnResult
	stores      shader.Stores
	held        shader.Held
	caveat      shader.Caveat
	interrupted bool // the rest of the turn is due
	borrowed    bool // it began on its part's storage
}

// batchPart lends storage to the workgroups that begin in it. Most end in the same turn, so the next finds
// that storage in the host's cache. It is not a thread's, because programs can read what is stale there.
type batchPart struct {
	waves pool.Of[wave]
	lds   []byte
	_     cacheLinePad
}

// room returns how many turns the next batch should have, given the workgroups that wait. It is 0 for no batch.
func (b *batch) room(waiting int) int {
	if waiting < leastBatch || b.functional.array.parameters.host.site != nil { // hooks must see memory as it is
		return 0
	}
	if b.usualTurn == 0 {
		return min(waiting, batchParts)
	}
	return min(waiting, mostBatch, max(batchInstructions/b.usualTurn, batchParts))
}

func (b *batch) add(g *Workgroup, ofWave, inAll int) {
	b.turns = append(b.turns, batchTurn{workgroup: g, ofWave: ofWave, inAll: inAll})
}

// run runs the turns, and reports each one in order.
func (b *batch) run(done func(i int, g *Workgroup, r turnResult)) {
	a := b.functional.array
	for len(b.partOrder) < min(len(b.turns), batchParts) {
		b.partOrder = append(b.partOrder, len(b.partOrder))
	}
	b.partOrder = b.partOrder[:min(len(b.turns), batchParts)]
	for i := range a.threads {
		a.threads[i].env.Cycle = a.cycle()
	}
	a.stepper.Share(b.partOrder, uint64(b.issued), b.runPart)

	for i := range b.turns {
		b.turns[i].stores.Commit(b.turns[i].workgroup.Dispatch.Program.Space)
	}
	for i := range b.turns {
		if t := &b.turns[i]; t.held.Exists() {
			t.held.Complete()
		}
	}
	for i := range a.threads {
		a.threads[i].env.ClearJournal()
		a.threads[i].env.Settle()
	}
	issued := 0
	for part := range b.partOrder {
		first, end := b.turnsOf(part)
		for i := first; i < end; i++ {
			t := &b.turns[i]
			b.prefetch(i)
			b.finish(t, &b.parts[part])
			issued += t.issued
			done(i, t.workgroup, t.turnResult)
		}
	}
	b.usualTurn, b.issued = 1+issued/len(b.turns), issued
	b.turns = b.turns[:0]
}

func (b *batch) turnsOf(part int) (first, end int) {
	return len(b.turns) * part / len(b.partOrder), len(b.turns) * (part + 1) / len(b.partOrder)
}

// prefetch fetches what the turns after one will use. A GPU has too many workgroups for the host's cache.
func (b *batch) prefetch(i int) {
	if i+2 < len(b.turns) {
		prefetch.Value(b.turns[i+2].workgroup)
	}
}

// runIsolated runs one part's turns, on any thread.
func (b *batch) runIsolated(thread, part int) {
	env, storage := b.functional.array.threads[thread].env, &b.parts[part]
	for i, end := b.turnsOf(part); i < end; i++ {
		t := &b.turns[i]
		g := t.workgroup
		b.prefetch(i)
		t.borrowed = !g.begun
		if t.borrowed {
			storage.lend(g)
			g.begin(env)
		} else if i+1 < end {
			for _, w := range b.turns[i+1].workgroup.waves {
				if w != nil {
					prefetch.Value(&w.Wave)
				}
			}
		}
		env.Isolate()
		t.issued, t.slept, t.interrupted = b.functional.rounds(g, thread, t.ofWave, t.inAll)
		t.stores = env.Rejoin()
		t.held = env.Held
		t.caveat = env.Caveat
		env.Held, env.Caveat = shader.Held{}, shader.NoCaveat
		if t.borrowed && g.running == 0 {
			storage.takeBack(g)
		}
	}
}

func (p *batchPart) lend(g *Workgroup) {
	g.lds, p.lds = p.lds, g.lds
	g.sizeLDS()
	for i := range g.waves {
		g.waves[i] = p.waves.Get()
	}
}

func (p *batchPart) takeBack(g *Workgroup) {
	g.lds, p.lds = p.lds, g.lds
	for i, w := range g.waves {
		p.waves.Put(w)
		g.waves[i] = nil
	}
}

// sizeLDS gives a workgroup its LDS, with room for loads to read past the end.
func (g *Workgroup) sizeLDS() {
	size := int(g.Dispatch.need.lds)
	g.lds = slices.Grow(g.lds[:0], size+lanes.Overread)[:size]
}

// finish completes a turn on the engine's thread.
func (b *batch) finish(t *batchTurn, storage *batchPart) {
	g, a := t.workgroup, b.functional.array
	if t.caveat != shader.NoCaveat {
		g.warnOf(t.caveat)
	}
	if t.borrowed && g.running == 0 {
		for i := range g.waves[1:] {
			g.freeWave(i + 1)
		}
		g.waveEnded(0)
		return
	}
	if t.borrowed { // and keeps what it has
		g.hasWaves = true
		a.stepper.Footprint += sim.Bytes(len(g.waves)) * g.Dispatch.footprint()
		for range g.waves {
			storage.waves.Put(a.waves.Get())
		}
	}
	if !t.interrupted {
		t.runnable = g.endTurn()
		return
	}
	rest := b.functional.turn(g, t.ofWave, t.inAll-t.issued)
	t.turnResult = turnResult{t.issued + rest.issued, max(t.slept, rest.slept), rest.runnable}
}
