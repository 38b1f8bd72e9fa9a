// Package prefetch asks the host's processor to bring memory into its cache, and does not wait for it.
// It reads nothing, so it changes no result.
package prefetch

import "unsafe"

//go:generate go run -tags avo ./gen -out span_amd64.s -stubs span_amd64.go -pkg prefetch

// Value fetches all of a variable.
func Value[T any](p *T) { span((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

// Slice fetches the elements of a slice.
func Slice[T any](s []T) {
	if len(s) > 0 {
		span((*byte)(unsafe.Pointer(&s[0])), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

// Part fetches a variable's bytes from one offset to another. It takes no pointers to
// fields, since Go makes those only after it has read the variable, to check for nil.
func Part[T any](p *T, from, to uintptr) { span((*byte)(unsafe.Add(unsafe.Pointer(p), from)), to-from) }

// Line fetches the cache line in which a variable starts.
func Line[T any](p *T) { one((*byte)(unsafe.Pointer(p))) }

// Rows fetches the first n bytes of row i for each bit i of a mask, where a row is so many elements of s.
func Rows[T any](s []T, mask uint64, elements int, n uintptr) {
	rows((*byte)(unsafe.Pointer(unsafe.SliceData(s))), mask, uintptr(elements)*unsafe.Sizeof(s[0]), n)
}
