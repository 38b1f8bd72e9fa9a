package shader

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Lines appends the distinct physical lines of 1<<shift bytes that the access touches, in the
// order in which it first does. Line.Bytes counts a byte again if lanes that are not neighbours store to it.
// Line.Page is left for SetPages, since most lines hit in L1 and need none.
func (a *Access) Lines(dst []Line, shift uint8) []Line {
	size := memory.PAddr(1) << (shift & 63)
	switch {
	case a.Kind > Atomic || a.shape == nowhere:
		return dst
	case a.shape == block:
		return appendSpan(dst, a.run+memory.PAddr(a.start), memory.PAddr(a.extent), size, 0)
	case a.shape == indexed:
		if lines, ok := a.ascendingLines(dst, size); ok {
			return lines
		}
	}
	set := &a.work.lines
	if a.Kind == Atomic {
		a.addWords(set, dst, size)
		return set.lines
	}
	set.begin(dst, size)
	switch {
	case a.shape == pieced:
		for _, p := range a.pieces {
			set.add(p.physical, memory.PAddr(p.bytes), 0)
		}
	case a.alignedElements(size) && bits.OnesCount64(uint64(a.offsets.Next)) < lanes.Max/2:
		set.addElements(&a.offsets, a.origin())
	default:
		a.addRuns(set)
	}
	return set.lines
}

// SetPages gives lines their virtual pages. They are some of what Lines returned for the same shift, in its order.
func (a *Access) SetPages(lines []Line, shift uint8) {
	if a.shape != pieced {
		region, run := a.region, a.run
		for i := range lines {
			lines[i].Page = region.Page(uint64(lines[i].Addr - run))
		}
		return
	}
	for _, p := range a.pieces {
		// A piece that is not aligned may lie in two lines.
		for _, at := range [...]memory.PAddr{0, memory.PAddr(p.bytes - 1)} {
			if len(lines) > 0 && (p.physical+at)>>shift == lines[0].Addr>>shift {
				lines[0].Page = p.region.Page(p.offset + uint64(at))
				lines = lines[1:]
			}
		}
	}
}

func sectorsOf(at, n memory.PAddr) hierarchy.Sectors { return hierarchy.SectorsOf(at, sim.Bytes(n)) }

func appendSpan(dst []Line, at, n, size memory.PAddr, rounds uint8) []Line {
	for end := at + n; at < end; {
		line := at &^ (size - 1)
		next := min(line+size, end)
		dst = append(dst, Line{Addr: line, Sectors: sectorsOf(at, next-at), Work: hierarchy.Work{Bytes: uint16(next - at), Rounds: rounds}})
		at = next
	}
	return dst
}

func single(m lanes.Mask) bool { return m&(m-1) == 0 }

// origin returns the physical address of an indexed footprint's offset 0.
func (f *footprint) origin() memory.PAddr {
	return f.run + memory.PAddr(f.start) - memory.PAddr(f.offsets.Min)
}

// parts returns how many times the offsets repeat, a step further on each time.
func (f *footprint) parts() uint8 {
	if f.step == 0 {
		return 1
	}
	return f.size / 4
}

// alignedElements reports whether the alignment of an indexed footprint keeps each element within one line.
func (f *footprint) alignedElements(size memory.PAddr) bool {
	n := memory.PAddr(f.offsets.Size)
	return f.step == 0 && n <= size && (f.origin()|memory.PAddr(f.offsets.Bits)|n)&(n-1) == 0
}

// runLength returns the bytes in the run that starts at a lane.
func runLength(o *lanes.Offsets, head int) memory.PAddr {
	tail := head + bits.TrailingZeros64(^uint64((o.Next|o.Same)>>(head&63)>>1))
	return memory.PAddr(o.At[tail&63] - o.At[head&63] + o.Size)
}

// ascendingLines is Lines for offsets that never go back, so that only the last line can recur.
func (a *Access) ascendingLines(dst []Line, size memory.PAddr) (lines []Line, ok bool) {
	o := &a.offsets
	origin := a.origin()
	rounds := uint8(0)
	if a.Kind == Atomic {
		rounds = 1
		if o.Min == o.Max {
			rounds = uint8(bits.OnesCount64(uint64(o.Mask)))
		} else if o.Same != 0 {
			return nil, false
		}
	}
	heads := o.Heads()
	if a.step == 0 && single(heads) {
		return appendSpan(dst, origin+memory.PAddr(o.Min), memory.PAddr(a.extent), size, rounds), true
	}
	if heads == o.Mask && a.alignedElements(size) {
		from := len(dst)
		dst = slices.Grow(dst, lanes.Max)
		count := ascendingElements((*[lanes.Max]Line)(dst[from:from+lanes.Max]), o, origin, size-1, rounds)
		return dst[:from+count], count > 0
	}
	var end memory.PAddr
	for range a.parts() {
		for rest := heads; rest != 0; rest &= rest - 1 {
			head := firstLane(rest)
			at, n := origin+memory.PAddr(o.At[head]), runLength(o, head)
			if at < end {
				return nil, false
			}
			shared := memory.PAddr(0) // with the line before
			if lineEnd := (end + size - 1) &^ (size - 1); at < lineEnd {
				shared = min(n, lineEnd-at)
				dst[len(dst)-1].Bytes += uint16(shared)
				dst[len(dst)-1].Sectors |= sectorsOf(at, shared)
			}
			dst, end = appendSpan(dst, at+shared, n-shared, size, rounds), at+n
		}
		origin += memory.PAddr(a.step)
	}
	return dst, true
}

// ascendingElements is the loop of strided accesses, whose aligned elements each lie in one line.
// It returns how many lines it wrote, or 0 if an offset goes back.
func ascendingElements(lines *[lanes.Max]Line, o *lanes.Offsets, origin, within memory.PAddr, rounds uint8) int {
	count := 0
	n := uint16(o.Size)
	bytes := uint16(0)
	var last memory.PAddr
	var sectors hierarchy.Sectors
	for rest := o.Mask; rest != 0; rest &= rest - 1 {
		at := origin + memory.PAddr(o.At[firstLane(rest)])
		if count > 0 && at <= last {
			return 0
		}
		if count == 0 || at^last > within {
			count++
			bytes, sectors = 0, 0
		}
		last, bytes = at, bytes+n
		sectors |= sectorsOf(at, 1)
		lines[(count-1)&63] = Line{Addr: at &^ within, Sectors: sectors, Work: hierarchy.Work{Bytes: bytes, Rounds: rounds}}
	}
	return count
}

func (a *Access) addRuns(set *lineSet) {
	o, origin := &a.offsets, a.origin()
	for range a.parts() {
		for heads := o.Heads(); heads != 0; heads &= heads - 1 {
			head := firstLane(heads)
			set.add(origin+memory.PAddr(o.At[head]), runLength(o, head), 0)
		}
		origin += memory.PAddr(a.step)
	}
}

// addWords first counts an atomic's lanes on each word, as if words were lines.
func (a *Access) addWords(set *lineSet, dst []Line, size memory.PAddr) {
	word := memory.PAddr(a.size)
	set.begin(a.work.words[:0], word)
	if a.shape == pieced {
		for _, p := range a.pieces {
			set.line(p.physical).Rounds++
		}
	} else {
		for rest, origin := a.reached, a.origin(); rest != 0; rest &= rest - 1 {
			if at := origin + memory.PAddr(a.offsets.At[firstLane(rest)]); !set.addNew(Line{Addr: at, Work: hierarchy.Work{Rounds: 1}}) {
				set.line(at).Rounds++
			}
		}
	}
	a.work.words = set.lines
	set.begin(dst, size)
	for _, w := range a.work.words {
		if word > size || !set.addNew(Line{Addr: w.Addr &^ (size - 1), Sectors: sectorsOf(w.Addr, 1), Work: hierarchy.Work{Bytes: uint16(word), Rounds: w.Rounds}}) {
			set.add(w.Addr, word, w.Rounds)
		}
	}
}

// lineSet collects distinct lines.
type lineSet struct {
	lines []Line
	from  int // lines before this are not ours
	size  memory.PAddr
	// slots has, by hash, where among our lines to start searching, plus 1; or 0 if there is no need.
	slots [1024]uint8
}

func (s *lineSet) begin(dst []Line, size memory.PAddr) {
	s.lines = dst
	s.from = len(dst)
	s.size = size
	s.slots = [len(s.slots)]uint8{}
}

func (s *lineSet) slot(addr memory.PAddr) *uint8 { return &s.slots[addr*0x9e3779b97f4a7c15>>54] }

// addNew appends a line, unless that may be there already.
func (s *lineSet) addNew(l Line) bool {
	slot := s.slot(l.Addr)
	if *slot != 0 {
		return false
	}
	s.lines = append(s.lines, l)
	*slot = uint8(min(len(s.lines)-s.from, 255))
	return true
}

// addElements is the loop of gathers and scatters, whose aligned elements each lie in one line. The set must be empty.
func (s *lineSet) addElements(o *lanes.Offsets, origin memory.PAddr) {
	s.lines = slices.Grow(s.lines, lanes.Max)
	lines := (*[lanes.Max]Line)(s.lines[s.from : s.from+lanes.Max])
	count := uint8(0)
	within := s.size - 1
	n := uint16(o.Size)
	for rest := o.Mask &^ o.Same; rest != 0; rest &= rest - 1 {
		at := origin + memory.PAddr(o.At[firstLane(rest)])
		addr, sector := at&^within, sectorsOf(at, 1)
		if slot := s.slot(addr); *slot == 0 {
			*slot = count + 1
		} else {
			i := *slot - 1
			for i < count && lines[i&63].Addr != addr {
				i++
			}
			if l := &lines[i&63]; i < count {
				l.Bytes = uint16(min(memory.PAddr(l.Bytes+n), within+1))
				l.Sectors |= sector
				continue
			}
		}
		lines[count&63] = Line{Addr: addr, Sectors: sector, Work: hierarchy.Work{Bytes: n}}
		count++
	}
	s.lines = s.lines[:s.from+int(count)]
}

// line finds or appends a line.
func (s *lineSet) line(addr memory.PAddr) *Line {
	if !s.addNew(Line{Addr: addr}) {
		for i := s.from + int(*s.slot(addr)) - 1; i < len(s.lines); i++ {
			if s.lines[i].Addr == addr {
				return &s.lines[i]
			}
		}
		s.lines = append(s.lines, Line{Addr: addr})
	}
	return &s.lines[len(s.lines)-1]
}

func (s *lineSet) add(at, n memory.PAddr, rounds uint8) {
	for end := at + n; at < end; {
		addr := at &^ (s.size - 1)
		next := min(addr+s.size, end)
		l := s.line(addr)
		l.Bytes, l.Rounds = uint16(min(memory.PAddr(l.Bytes)+next-at, s.size)), max(l.Rounds, rounds)
		l.Sectors |= sectorsOf(at, next-at)
		at = next
	}
}
