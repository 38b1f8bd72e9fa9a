package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
)

// Lines appends the distinct physical lines of 1<<shift bytes that the access touches, in the
// order in which it first does. Line.Bytes counts a byte again if lanes that are not neighbours store to it.
func (a *Access) Lines(dst []Line, shift uint8) []Line {
	if a.Kind > Atomic || a.shape == nowhere {
		return dst
	}
	size := memory.PAddr(1) << (shift & 63)
	if a.shape == block || a.shape == indexed && a.Kind != Atomic && a.step == 0 && single(a.offsets.Heads()) {
		at := a.region.PA + memory.PAddr(a.start)
		for end := at + memory.PAddr(a.extent); at < end; {
			line := at &^ (size - 1)
			next := min(line+size, end)
			dst = append(dst, Line{line, uint16(next - at), 0})
			at = next
		}
		return dst
	}
	if a.Kind == Atomic {
		return a.atomicLines(dst, size)
	}
	set := &a.work.lines
	set.begin(dst, size)
	if a.shape == indexed {
		a.addRuns(set)
		return set.lines
	}
	for _, p := range a.pieces {
		set.add(p.physical(), memory.PAddr(p.bytes), 0)
	}
	return set.lines
}

func single[T ~uint64](m T) bool { return m&(m-1) == 0 }

// addRuns adds an indexed footprint a run at a time.
func (a *Access) addRuns(set *lineSet) {
	o := &a.offsets
	base := a.region.PA + memory.PAddr(a.start) - memory.PAddr(o.Min)
	parts := 1
	if a.step != 0 {
		parts = int(a.size / 4)
	}
	joined := o.Next | o.Same
	for range parts {
		for heads := o.Heads(); heads != 0; heads &= heads - 1 {
			head := firstLane(heads)
			tail := (head + bits.TrailingZeros64(^uint64(joined>>head>>1))) & 63
			set.add(base+memory.PAddr(o.At[head]), memory.PAddr(o.At[tail]-o.At[head]+o.Size), 0)
		}
		base += memory.PAddr(a.step)
	}
}

// atomicLines first counts the lanes on each word, as if words were lines.
func (a *Access) atomicLines(dst []Line, size memory.PAddr) []Line {
	set, word := &a.work.lines, memory.PAddr(a.size)
	set.begin(a.work.words[:0], word)
	if a.shape == pieced {
		for _, p := range a.pieces {
			set.line(p.physical()&^(word-1)).Rounds++
		}
	} else {
		for m := a.reached; m != 0; m &= m - 1 {
			set.line((a.region.PA+memory.PAddr(a.offsetOf(firstLane(m))))&^(word-1)).Rounds++
		}
	}
	a.work.words = set.lines
	set.begin(dst, size)
	for _, w := range a.work.words {
		set.add(w.Addr, word, w.Rounds)
	}
	return set.lines
}

// lineSet collects distinct lines. It needs its hash table only once addresses go backwards.
type lineSet struct {
	lines  []Line
	from   int // lines before this are not ours
	size   memory.PAddr
	end    memory.PAddr // of the highest line
	hashed int          // lines before this are in slots
	slots  [512]uint16  // by hash, a line's position after from, plus 1; the first to come keeps the slot
}

func (s *lineSet) begin(dst []Line, size memory.PAddr) {
	s.lines, s.from, s.hashed, s.size, s.end = dst, len(dst), len(dst), size, 0
}

func (s *lineSet) add(at, n memory.PAddr, rounds uint8) {
	for end := at + n; at < end; {
		addr := at &^ (s.size - 1)
		next := min(addr+s.size, end)
		l := s.line(addr)
		l.Bytes, l.Rounds = uint16(min(memory.PAddr(l.Bytes)+next-at, s.size)), max(l.Rounds, rounds)
		at = next
	}
}

// line finds or appends a line.
func (s *lineSet) line(addr memory.PAddr) *Line {
	if addr >= s.end {
		s.end = addr + s.size
	} else if l := s.find(addr); l != nil {
		return l
	}
	s.lines = append(s.lines, Line{Addr: addr})
	return &s.lines[len(s.lines)-1]
}

func (s *lineSet) slot(addr memory.PAddr) *uint16 { return &s.slots[addr*0x9e3779b97f4a7c15>>55] }

func (s *lineSet) find(addr memory.PAddr) *Line {
	if last := &s.lines[len(s.lines)-1]; last.Addr == addr {
		return last
	}
	if s.hashed == s.from {
		clear(s.slots[:])
	}
	for ; s.hashed < len(s.lines); s.hashed++ {
		if slot := s.slot(s.lines[s.hashed].Addr); *slot == 0 {
			*slot = uint16(s.hashed - s.from + 1)
		}
	}
	if slot := *s.slot(addr); slot != 0 {
		for i := s.from + int(slot) - 1; i < len(s.lines); i++ {
			if s.lines[i].Addr == addr {
				return &s.lines[i]
			}
		}
	}
	return nil
}
