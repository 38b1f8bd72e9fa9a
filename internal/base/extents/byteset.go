package extents

import (
	"iter"
	"math/bits"
	"slices"
)

const (
	wordBytes = 64 // that one word of a page stands for
	pageWords = 1024
	pageBytes = pageWords * wordBytes
	allBytes  = ^uint64(0)
)

type page [pageWords]uint64

// ByteSet is a set of offsets, with a bit for each. The zero value is empty.
type ByteSet struct {
	pages []*page // nil where there is no member
}

func (s *ByteSet) page(i uint64) *page {
	if n := int(i) + 1; n > len(s.pages) {
		s.pages = slices.Grow(s.pages, n-len(s.pages))[:n]
	}
	if s.pages[i] == nil {
		s.pages[i] = new(page)
	}
	return s.pages[i]
}

// word returns the members among the 64 offsets from a multiple of 64.
func (s *ByteSet) word(at uint64) uint64 {
	if i := at / pageBytes; i < uint64(len(s.pages)) && s.pages[i] != nil {
		return s.pages[i][at%pageBytes/wordBytes]
	}
	return 0
}

// Add adds an extent's offsets.
func (s *ByteSet) Add(e Extent) {
	if i := e.Start / pageBytes; e.Size() == 1 && i < uint64(len(s.pages)) && s.pages[i] != nil {
		s.pages[i][e.Start%pageBytes/wordBytes] |= 1 << (e.Start % wordBytes)
		return
	}
	for at := e.Start; at < e.End; {
		n := min(e.End-at, wordBytes-at%wordBytes)
		s.page(at / pageBytes)[at%pageBytes/wordBytes] |= allBytes >> (wordBytes - n) << (at % wordBytes)
		at += n
	}
}

// AddEach adds single offsets. It is quick where most are members already.
func (s *ByteSet) AddEach(offsets []uint32) {
	for _, offset := range offsets {
		at := uint64(offset)
		if bit := uint64(1) << (at % wordBytes); s.word(at)&bit == 0 {
			s.page(at / pageBytes)[at%pageBytes/wordBytes] |= bit
		}
	}
}

// Absorb moves other's members into s.
func (s *ByteSet) Absorb(other *ByteSet) {
	if len(s.pages) == 0 {
		s.pages, other.pages = other.pages, nil
	}
	for i, from := range other.pages {
		if from != nil {
			to := s.page(uint64(i))
			for k, word := range from {
				to[k] |= word
			}
		}
	}
	other.pages = nil
}

// Meets reports whether the two sets have a member in common.
func (s *ByteSet) Meets(other *ByteSet) bool {
	for i := range min(len(s.pages), len(other.pages)) {
		a, b := s.pages[i], other.pages[i]
		if a == nil || b == nil {
			continue
		}
		for k := range a {
			if a[k]&b[k] != 0 {
				return true
			}
		}
	}
	return false
}

// Size returns the number of members.
func (s *ByteSet) Size() (n uint64) {
	for _, p := range s.pages {
		if p != nil {
			for _, word := range p {
				n += uint64(bits.OnesCount64(word))
			}
		}
	}
	return n
}

// Runs yields the members within an extent, as ascending runs.
func (s *ByteSet) Runs(within Extent) iter.Seq[Extent] {
	return func(yield func(Extent) bool) {
		var run Extent
		for at := within.Start &^ (wordBytes - 1); at < within.End; at += wordBytes {
			for word := s.word(at); word != 0; {
				first := uint64(bits.TrailingZeros64(word))
				n := uint64(bits.TrailingZeros64(^(word >> first)))
				word &^= allBytes >> (wordBytes - n) << first
				next := Extent{max(at+first, within.Start), min(at+first+n, within.End)}
				switch {
				case next.Start >= next.End:
				case run.Size() == 0 || run.End == next.Start:
					run = run.With(next)
				case !yield(run):
					return
				default:
					run = next
				}
			}
		}
		if run.Size() > 0 {
			yield(run)
		}
	}
}
