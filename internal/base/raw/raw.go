// Package raw views Go's slices as plain memory.
package raw

import "unsafe"

// Bytes returns the bytes of a slice, without copying. T must hold no Go pointers.
func Bytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

// Address returns where bytes lie in the host's memory.
func Address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }
