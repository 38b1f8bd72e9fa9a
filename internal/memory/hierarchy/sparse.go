package hierarchy

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"golang.org/x/sys/unix"
)

// mapZeros returns zeroed memory outside Go's heap, which costs the host only the pages touched.
func mapZeros(n sim.Bytes) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, int(n), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("%w: the host refused to map %v: %w", memory.ErrOutOfMemory, n, err)
	}
	return data, nil
}

func unmap(data []byte) { _ = unix.Munmap(data) } // fails only for a slice that Mmap did not return

// sparse returns a pointer-free array that lives as long as owner. A large one
// is mapped, since Go would count all of it against the heap and clear it on reuse.
func sparse[T, Owner any](owner *Owner, n int) []T {
	var element T
	size := sim.Bytes(n) * sim.Bytes(unsafe.Sizeof(element))
	if size >= 64*sim.KiB {
		if data, err := mapZeros(size); err == nil {
			runtime.AddCleanup(owner, unmap, data)
			return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), n)
		}
	}
	return make([]T, n)
}
