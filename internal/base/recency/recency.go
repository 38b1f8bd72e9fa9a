// Package recency keeps short lists of keys in the order of their last use, as the sets of an LRU cache do.
package recency

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -tags avo ./gen -out touch_amd64.s -stubs touch_amd64.go -pkg recency

const (
	// Length is how many keys a list holds.
	Length = 16
	// Batch is the most keys that TouchEach takes.
	Batch = 64
)

var (
	avx2   = cpu.X86.HasAVX2 && cpu.X86.HasBMI1
	avx512 = avx2 && cpu.X86.HasAVX512F
)

// List has the newest key first. A key must be even: its low bit tells it from an empty place.
type List [Length]uint64

// Touch makes a key the newest, and reports whether it was there. If it was not, the oldest leaves.
func (l *List) Touch(key uint64) (present bool) {
	moving := key | 1
	for i := range l {
		if moving, l[i] = l[i], moving; moving == key|1 {
			return true
		}
	}
	return false
}

// Drop removes a key if it is there.
func (l *List) Drop(key uint64) {
	if i := slices.Index(l[:], key|1); i >= 0 {
		copy(l[i:], l[i+1:])
		l[Length-1] = 0
	}
}

// TouchEach touches a key for each record, in order, and returns a bit for each that was absent.
// Record i must begin with its key, which belongs in lists[in[i]]; that index is not checked.
// There must be from 1 to Batch of them.
func TouchEach[Record any](lists []List, in *[Batch]uint8, records []Record) (absent uint64) {
	_ = in[len(records)-1]
	switch keys, stride := (*uint64)(unsafe.Pointer(&records[0])), unsafe.Sizeof(records[0]); {
	case avx512:
		return touchEachAVX512(&lists[0][0], &in[0], keys, stride, len(records))
	case avx2:
		return touchEachAVX2(&lists[0][0], &in[0], keys, stride, len(records))
	}
	for i := range records {
		if !lists[in[i]].Touch(*(*uint64)(unsafe.Pointer(&records[i]))) {
			absent |= 1 << i
		}
	}
	return absent
}
