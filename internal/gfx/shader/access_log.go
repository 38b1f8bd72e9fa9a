package shader

import (
	"math/bits"
	"sync"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// AccessLog collects what the waves of one launch do to memory, for sampled mode and for a policy that may kill it.
// Each host thread notes its share apart, so what Take returns does not depend on the threads.
type AccessLog struct {
	// Exact asks for RegionUse.Bytes, and ExactReads for RegionUse.Inputs.
	Exact, ExactReads bool
	// ByLine asks for RegionUse.Lines.
	ByLine bool
	// Private is memory that each launch has at a new address: its arguments, packet and scratch.
	// Accesses to it are left out.
	Private [3]PrivateRange

	mutex  sync.Mutex
	shares []*logShare
}

// PrivateRange is part of a region.
type PrivateRange struct {
	Region   *vm.Region
	Extent   extents.Extent
	Writable bool
}

// logShare is one thread's share of a log.
type logShare struct {
	Usage
	log   *AccessLog
	owner *memWork
	slots [256]int // for each instruction, the index in Regions that it used last
}

// Take returns what has been noted since the last call. No wave may be executing.
func (l *AccessLog) Take() Usage {
	var all Usage
	for _, s := range l.shares {
		all.Add(&s.Usage)
		for i := range s.Regions {
			all.Regions[all.indexOf(s.Regions[i].Region)].Lines.Absorb(&s.Regions[i].Lines)
		}
		clear(s.Regions)
		s.Usage = Usage{Regions: s.Regions[:0]}
	}
	return all
}

// TakeCounts is Take, but leaves the sets of bytes and lines for a later Take. To join those costs as much as their regions are large.
func (l *AccessLog) TakeCounts() Usage {
	var all Usage
	for _, s := range l.shares {
		all.Add(&Usage{Traits: s.Traits, Lines: s.Lines, RemoteLines: s.RemoteLines})
		s.Usage = Usage{Regions: s.Regions}
		for i := range s.Regions {
			use := &s.Regions[i]
			all.extend(use)
			*use = RegionUse{Region: use.Region, Bytes: use.Bytes, Inputs: use.Inputs, Lines: use.Lines}
		}
	}
	return all
}

// shareOf returns the share of the thread that has a working space.
func (l *AccessLog) shareOf(work *memWork) *logShare {
	if s := work.logShare; s != nil && s.log == l {
		return s
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, s := range l.shares {
		if s.owner == work {
			work.logShare = s
			return s
		}
	}
	work.logShare = &logShare{log: l, owner: work}
	l.shares = append(l.shares, work.logShare)
	return work.logShare
}

func (w *Wave) noteTrait(t Traits) {
	if w.Accesses != nil {
		w.Accesses.shareOf(&w.Env.Access.work).Traits |= t
	}
}

// note logs an access that has been given the shape block or indexed.
func (a *Access) note(w *Wave) {
	s := w.Accesses.shareOf(&a.work)
	touched := extents.Extent{Start: a.start, End: a.start + a.extent}
	bytes, lines := a.extent, (a.extent+LineBytes-1)/LineBytes
	if a.shape == indexed {
		bytes = min(bytes, uint64(bits.OnesCount64(uint64(a.reached)))*uint64(a.size))
		lines = min(lines, uint64(bits.OnesCount64(uint64(a.offsets.Heads())))+bytes/LineBytes)
	}
	if a.inst.scalar {
		lines = 0
	}
	s.noteWaiting(w, a, a.region.Base+memory.VAddr(a.start))
	use := s.use(w.Program.Agent, a.inst, a.region, touched, bytes, lines)
	switch {
	case use == nil || !s.log.ByLine && !s.log.needsBytes(a.Kind):
	case a.shape == block:
		s.mark(use, a.Kind, touched)
	case a.step == 0:
		for heads := a.offsets.Heads(); heads != 0; heads &= heads - 1 {
			at := a.offsetOf(firstLane(heads))
			s.mark(use, a.Kind, extents.Extent{Start: at, End: at + uint64(runLength(&a.offsets, firstLane(heads)))})
		}
	default:
		for p := range a.all() {
			s.mark(use, a.Kind, extents.Extent{Start: p.offset, End: p.offset + uint64(p.bytes)})
		}
	}
}

// mark adds bytes that are all touched to the sets that the log asks for.
func (s *logShare) mark(use *RegionUse, kind AccessKind, e extents.Extent) {
	if s.log.Exact && kind != Load {
		use.Bytes.Add(e)
	}
	if s.log.ExactReads && kind != Store {
		use.Inputs.Add(e)
	}
	if s.log.ByLine {
		use.Lines.Add(extents.Extent{Start: e.Start / LineBytes, End: (e.End + LineBytes - 1) / LineBytes})
	}
}

// needsBytes reports whether the log wants each byte of an access.
func (l *AccessLog) needsBytes(kind AccessKind) bool {
	return l.ExactReads || kind != Load && l.Exact
}

// notePiece logs the piece that an access has just been given.
func (a *Access) notePiece(w *Wave) {
	s, p := w.Accesses.shareOf(&a.work), &a.pieces[len(a.pieces)-1]
	if len(a.pieces) == 1 {
		s.noteWaiting(w, a, p.region.Base+memory.VAddr(p.offset))
	}
	touched := extents.Extent{Start: p.offset, End: p.offset + uint64(p.bytes)}
	use := s.use(w.Program.Agent, a.inst, p.region, touched, uint64(p.bytes), uint64(bit(p.at == 0)))
	if use != nil {
		s.mark(use, a.Kind, touched)
	}
}

// use adds an access to its region's use, which it returns. It returns nil for private memory.
func (s *logShare) use(by sim.Agent, m *memInst, r *vm.Region, touched extents.Extent, bytes, lines uint64) *RegionUse {
	s.Lines += lines
	for i := range s.log.Private {
		if p := &s.log.Private[i]; p.Region == r {
			if !p.Extent.Holds(touched) || m.kind != Load && !p.Writable {
				s.Traits |= Strays
			}
			return nil
		}
	}
	slot := &s.slots[m.slot]
	if *slot >= len(s.Regions) || s.Regions[*slot].Region != r {
		*slot = s.indexOf(r)
	}
	use := &s.Regions[*slot]
	if r.Home() != by {
		s.RemoteLines += lines
	}
	if m.kind != Store {
		use.Read, use.ReadBytes = use.Read.With(touched), use.ReadBytes+sim.Bytes(bytes)
	}
	if m.kind != Load {
		use.Written, use.WrittenBytes = use.Written.With(touched), use.WrittenBytes+sim.Bytes(bytes)
	}
	// An atomic that returns nothing only adds to a sum. It has no part in a conversation.
	if m.scope > memory.ScopeNone && (m.kind != Atomic || m.returns) && (r.FineGrained || r.Home() == sim.Host) {
		s.Traits |= Communicates
	}
	return use
}

// lastCoherentRead is a wave's last access, if that read past the CU's caches.
type lastCoherentRead struct {
	inst *memInst
	addr memory.VAddr
}

// noteWaiting notices a wave that reads one address again with one instruction, and accesses nothing in between.
func (s *logShare) noteWaiting(w *Wave, a *Access, addr memory.VAddr) {
	if a.Scope == memory.ScopeNone || !a.Returns {
		w.lastRead.inst = nil
		return
	}
	this := lastCoherentRead{a.inst, addr}
	switch {
	case this != w.lastRead:
		w.lastRead = this
	case a.Kind == Atomic && a.inst.atomic.operands == 2:
		s.Traits |= Retries
	default:
		s.Traits |= Polls
	}
}
