package shader

import (
	"math"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Untimed workgroups can run side by side if each is isolated: it reads memory as that was when they all began,
// and its stores wait in a journal. An access that needs more than that is held, and ends the isolated run.
// Steps use the journal too, isolated or not.

// untimed is a thread's working space for instructions that run apart from the timing model.
type untimed struct {
	machine  *lanes.Machine // has the journal's length and pending ranges, even if steps cannot run
	journal  []byte
	isolated bool
	from     int // where the isolated workgroup's records begin
	held     Pending

	// For blocks.
	cache   *blockCache
	counts  Counts
	log     *AccessLog
	windows []*window
	runs    pureRuns
}

func (e *Env) untimed() *untimed {
	if e.working == nil {
		e.working = &untimed{machine: new(lanes.Machine)}
		e.working.forgetRanges()
	}
	return e.working
}

// Stores is those of one isolated run.
type Stores struct {
	of       *untimed
	from, to int
}

// Held is an access that an isolated wave has issued, and that has yet to touch memory.
type Held struct {
	wave   *Wave
	access *Deferred
	from   *Pending
}

// Exists reports whether there is one.
func (h Held) Exists() bool { return h.wave != nil }

// Complete carries out the access.
func (h Held) Complete() {
	h.access.Commit()
	h.from.Finish(h.access, h.wave)
}

// Isolate begins a workgroup's isolated run.
func (e *Env) Isolate() {
	u := e.untimed()
	u.isolated, u.from = true, u.length()
}

// Isolated reports whether one is going on.
func (e *Env) Isolated() bool { return e.working != nil && e.working.isolated }

// Rejoin ends it.
func (e *Env) Rejoin() Stores {
	u := e.working
	u.isolated = false
	u.forgetRanges()
	return Stores{u, u.from, u.length()}
}

// ClearJournal must follow once all Stores are committed and all that was Held is complete, before any other run.
func (e *Env) ClearJournal() {
	if u := e.working; u != nil {
		u.machine.Journal = raw.Address(u.journal)
		u.held.Reset()
	}
}

// Perform carries out an untimed wave's Env.Access, or sets Env.Held and returns false.
func (w *Wave) Perform() bool {
	a, u := &w.Env.Access, w.Env.untimed()
	if a.shape == block && !a.inst.scalar {
		a.prefetchForLaterWaves()
	}
	if !u.isolated {
		u.commitAll(a.space)
		u.makeRoom()
		a.Perform(w)
		return true
	}
	simple := a.Scope == memory.ScopeNone && (a.shape == block || a.shape == indexed)
	switch {
	case a.shape == nowhere, simple && a.Kind == Load && !u.overlapsPending(a):
		a.Perform(w)
	case simple && a.Kind == Store && w.isScratch(a.region): // no other wave uses those bytes
		a.move(a.operands(w))
	case simple && a.Kind == Store && (a.shape == block || a.step == 0) && !a.region.Shared():
		u.record(a, a.operands(w))
	default:
		w.Env.Held = Held{w, u.held.Defer(a, w), &u.held}
		return false
	}
	return true
}

// prefetchForLaterWaves fetches what follows a block, as steps do.
func (a *Access) prefetchForLaterWaves() {
	const wavesAhead = 8
	if ahead := a.start + wavesAhead*uint64(regBytes); ahead+a.extent <= uint64(len(a.region.Data)) {
		prefetch.Slice(a.region.Data[ahead : ahead+a.extent])
	}
}

func (w *Wave) isScratch(r *vm.Region) bool { return r.Holds(w.Scratch, 1) }

// pendingRange returns the range that an instruction's stores widen.
func (m *memInst) pendingRange() uint8 { return m.slot % lanes.PendingRanges }

func (u *untimed) forgetRanges() {
	for i := range lanes.PendingRanges {
		u.machine.Lows[i], u.machine.Highs[i] = math.MaxUint64, 0
	}
}

func (u *untimed) overlapsPending(a *Access) bool {
	low := uint64(a.region.Base) + a.start
	for i, high := range &u.machine.Highs {
		if low < high && u.machine.Lows[i] < low+a.extent {
			return true
		}
	}
	return false
}

func (u *untimed) length() int { return int(u.machine.Journal - raw.Address(u.journal)) }

// makeRoom ensures that the journal can take a record.
func (u *untimed) makeRoom() {
	const least = 64 << 10
	if n := u.length(); n+lanes.MaxRecord > len(u.journal) {
		grown := make([]byte, max(2*len(u.journal), least))
		copy(grown, u.journal)
		u.journal = grown
		u.machine.Journal = raw.Address(grown) + uintptr(n)
		u.machine.JournalEnd = raw.Address(grown) + uintptr(len(grown)-lanes.MaxRecord)
	}
}

// recordAt returns a record in the journal and what follows it. Set the record before using the rest.
func (u *untimed) recordAt(at int) (r *lanes.Record, rest []byte) {
	return (*lanes.Record)(unsafe.Pointer(&u.journal[at])), u.journal[at+int(unsafe.Sizeof(*r)):]
}

func recordLength(r *lanes.Record) int {
	return int(unsafe.Sizeof(*r)) + lanes.Max*int(r.Size+4*bit(!r.Dense))
}

// record adds a store to the journal, as a step would.
func (u *untimed) record(a *Access, data []lanes.Reg) {
	u.makeRoom()
	r, rest := u.recordAt(u.length())
	*r = lanes.Record{
		Host: raw.Address(a.bytes()), Addr: uint64(a.region.Base) + a.start, Extent: a.extent,
		Mask: a.reached, Size: uint32(a.size), Min: a.offsets.Min, Dense: a.shape == block,
	}
	r.Fill(rest, data, &a.offsets.At)
	m, i := u.machine, a.inst.pendingRange()
	m.Journal += uintptr(recordLength(r))
	m.Lows[i], m.Highs[i] = min(m.Lows[i], r.Addr), max(m.Highs[i], r.Addr+r.Extent)
}

// Commit writes the stores to memory, in order.
func (s Stores) Commit(space *vm.Space) {
	for at := s.from; at < s.to; {
		r, rest := s.of.recordAt(at)
		r.Write(rest)
		space.WaveWrote(memory.VAddr(r.Addr), sim.Bytes(r.Extent))
		at += recordLength(r)
	}
}

// commitAll empties the journal of a thread that is not isolated.
func (u *untimed) commitAll(space *vm.Space) {
	if n := u.length(); n > 0 {
		Stores{u, 0, n}.Commit(space)
		u.machine.Journal = raw.Address(u.journal)
		u.forgetRanges()
	}
}
