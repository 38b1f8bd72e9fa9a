package hip

import (
	"math"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/sim"
)

// HostOf returns the bytes of a slice, without copying. T must hold no Go pointers.
func HostOf[T any](s []T) Host { return raw.Bytes(s) }

// SizeOf returns the size of n elements.
func SizeOf[T any](n int) sim.Bytes {
	var element T
	return sim.Bytes(n) * sim.Bytes(unsafe.Sizeof(element))
}

// locateElements checks that n elements lie at ptr.
func locateElements[T any](r *Runtime, ptr Ptr, n int) (place, error) {
	r.lock()
	defer r.unlock()
	if n < 0 || n > math.MaxInt/int(max(SizeOf[T](1), 1)) {
		return place{}, fail(ErrInvalidValue, "there cannot be %d elements", n)
	}
	return r.locate(ptr, SizeOf[T](n))
}

// Slice views n elements of pinned, registered, managed or fine-grained memory.
// It takes no simulated time. The slice must not be used once the memory is freed.
func Slice[T any](r *Runtime, ptr Ptr, n int) ([]T, error) {
	if n == 0 {
		return nil, nil
	}
	at, err := locateElements[T](r, ptr, n)
	if err != nil {
		return nil, err
	}
	if at.alloc != nil && !at.alloc.hostAccessible() {
		return nil, fail(ErrInvalidValue, "%v is device memory, which the host can only copy", ptr)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(at.data))), n), nil
}

// ToDevice allocates device memory and uploads a slice to it.
func ToDevice[T any](r *Runtime, src []T) (Ptr, error) {
	ptr, err := r.Malloc(SizeOf[T](len(src)))
	if err != nil {
		return 0, err
	}
	return ptr, r.Memcpy(ptr, HostOf(src), SizeOf[T](len(src)), MemcpyDefault)
}

// FromDevice downloads n elements into a new slice.
func FromDevice[T any](r *Runtime, src Ptr, n int) ([]T, error) {
	if n == 0 {
		return nil, nil
	}
	if _, err := locateElements[T](r, src, n); err != nil {
		return nil, err
	}
	dst := make([]T, n)
	if err := r.Memcpy(HostOf(dst), src, SizeOf[T](n), MemcpyDefault); err != nil {
		return nil, err
	}
	return dst, nil
}
