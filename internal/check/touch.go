package check

import (
	"iter"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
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
	case a.pattern != nil && whole:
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

// A pattern's memo is its bitmap, or else one of these.
var (
	seenOnce  = []uint64{0} // as is any pattern that depends on data, which would not repay a bitmap
	notDwords = []uint64{0, 0}
)

// bitmapOf returns a bit for each dword of a pattern, from its first on, or nil if that has not been worked out.
func bitmapOf(p *shader.LDSPattern) []uint64 {
	if len(p.Dwords) == 0 || p.Dwords[0] == 0 {
		return nil
	}
	return p.Dwords
}

// shifted yields what a bitmap touches if it begins at an offset.
func shifted(bitmap []uint64, start uint64) iter.Seq[touch] {
	return func(yield func(touch) bool) {
		granule, shift := start/granuleBytes, start/dwordBytes%granuleDwords
		var carried uint64
		for i := 0; i < len(bitmap) || carried != 0; i++ {
			dwords := carried
			if carried = 0; i < len(bitmap) {
				dwords |= bitmap[i] << shift
				carried = bitmap[i] >> (granuleDwords - shift)
			}
			if dwords != 0 && !yield(touch{granule + uint64(i), byteSet{dwords, allBytes}}) {
				return
			}
		}
	}
}

// touchPattern shifts the bitmap of an LDS pattern's dwords, which is worked out once.
func (a *access) touchPattern() {
	p := a.pattern
	switch {
	case len(p.Dwords) == 0:
		p.Dwords = seenOnce
	case &p.Dwords[0] == &seenOnce[0]:
		p.Dwords = a.dwordBitmap()
	}
	bitmap := bitmapOf(p)
	if bitmap == nil || a.Start%dwordBytes != 0 {
		a.touchRuns(a.mask, p.Next|p.Same)
		return
	}
	for t := range shifted(bitmap, a.Start) {
		a.touches = append(a.touches, t)
	}
}

// dwordBitmap returns a bit for each dword from the access's first on, or notDwords.
func (a *access) dwordBitmap() []uint64 {
	bitmap := make([]uint64, (a.End-a.Start+granuleBytes-1)/granuleBytes)
	for p := range a.all() {
		offset := p.Offset - a.Start
		if p.Bytes != dwordBytes || offset%dwordBytes != 0 {
			return notDwords
		}
		bitmap[offset/granuleBytes] |= 1 << (offset / dwordBytes % granuleDwords)
	}
	return bitmap
}
