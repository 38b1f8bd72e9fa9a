package check

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// A wave's access usually covers a few runs of whole dwords, so shadows are checked a granule at a time, with bit masks.

const (
	granuleDwords = 64
	granuleBytes  = granuleDwords * dwordBytes
	allBytes      = 1<<dwordBytes - 1
)

// byteSet is some of a granule's: the same ones in each of some dwords.
type byteSet struct {
	dwords uint64
	within uint8
}

// touch is the part of an access that falls in one granule.
type touch struct {
	granule uint64
	byteSet
}

// offsetOf returns the first of some bytes of a granule.
func offsetOf(granule, dwords uint64, within uint8) uint64 {
	return granule*granuleBytes + uint64(dwordBytes*bits.TrailingZeros64(dwords)+bits.TrailingZeros8(within))
}

// findTouches sets touches to what some of the lanes touch.
func (a *access) findTouches(mask lanes.Mask) {
	const longestMemo = 16 * granuleBytes
	a.touches = a.touches[:0]
	whole := mask == a.mask
	switch {
	case mask == 0:
	case a.pieces != nil || a.Step != 0:
		for p := range a.all() {
			if mask>>p.Lane&1 != 0 {
				a.touchRange(p.Offset-a.base, p.Offset-a.base+uint64(p.Bytes))
			}
		}
	case a.Offsets == nil && whole:
		a.touchRange(a.Start-a.base, a.End-a.base)
	case a.Offsets == nil:
		a.touchRuns(mask, mask)
	case a.pattern != nil && whole && a.End-a.Start <= longestMemo:
		a.touchPattern()
	default:
		a.touchRuns(mask, a.Offsets.Next|a.Offsets.Same)
	}
}

// touchRuns adds each run of lanes in which all but the first continue the one before.
func (a *access) touchRuns(mask, continues lanes.Mask) {
	continues &= mask & (mask << 1)
	for heads := mask &^ continues; heads != 0; heads &= heads - 1 {
		first := lowestLane(heads)
		last := first + bits.TrailingZeros64(^uint64(continues>>first>>1))
		a.touchRange(a.startOf(first)-a.base, a.startOf(last)-a.base+uint64(a.Size))
	}
}

func (a *access) touchRange(start, end uint64) {
	for start < end {
		granule, dword := start/granuleBytes, start/dwordBytes%granuleDwords
		n := min(end-start, dwordBytes-start%dwordBytes)
		touched := byteSet{1 << dword, uint8(1<<n-1) << (start % dwordBytes)}
		if n == dwordBytes {
			dwords := min((end-start)/dwordBytes, granuleDwords-dword)
			n, touched.dwords = dwords*dwordBytes, (1<<dwords-1)<<dword
		}
		a.addTouch(granule, touched)
		start += n
	}
}

func (a *access) addTouch(granule uint64, touched byteSet) {
	if n := len(a.touches); n > 0 && a.touches[n-1].granule == granule && a.touches[n-1].within == touched.within {
		a.touches[n-1].dwords |= touched.dwords
	} else {
		a.touches = append(a.touches, touch{granule, touched})
	}
}

// notDwords is the memo of a pattern that touches parts of dwords.
var notDwords = []uint64{0}

// touchPattern shifts the bitmap of an LDS pattern's dwords, which is worked out once.
func (a *access) touchPattern() {
	p := a.pattern
	if len(p.Dwords) == 0 {
		p.Dwords = a.dwordBitmap(p.Dwords)
	}
	if p.Dwords[0] == notDwords[0] || a.Start%dwordBytes != 0 {
		a.touchRuns(a.mask, p.Next|p.Same)
		return
	}
	granule, shift := a.Start/granuleBytes, a.Start/dwordBytes%granuleDwords
	var carried uint64
	for _, word := range p.Dwords {
		if dwords := word<<shift | carried; dwords != 0 {
			a.touches = append(a.touches, touch{granule, byteSet{dwords, allBytes}})
		}
		carried = word >> (granuleDwords - shift)
		granule++
	}
	if carried != 0 {
		a.touches = append(a.touches, touch{granule, byteSet{carried, allBytes}})
	}
}

// dwordBitmap appends a bit for each dword from the access's first on, or notDwords.
func (a *access) dwordBitmap(bitmap []uint64) []uint64 {
	bitmap = append(bitmap, make([]uint64, (a.End-a.Start+granuleBytes-1)/granuleBytes)...)
	for p := range a.all() {
		offset := p.Offset - a.Start
		if p.Bytes != dwordBytes || offset%dwordBytes != 0 {
			return append(bitmap[:0], notDwords...)
		}
		bitmap[offset/granuleBytes] |= 1 << (offset / dwordBytes % granuleDwords)
	}
	return bitmap
}
