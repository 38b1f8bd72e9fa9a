package memory

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/sim"
)

func addressOf(data []byte) VAddr { return VAddr(raw.Address(data)) }

// mapRegion returns n zeros for a region, at the host address near unless that is 0 or taken. The page
// after them is mapped too, so that the host merges neighbours instead of running out of mappings.
func mapRegion(near VAddr, n sim.Bytes) ([]byte, error) {
	p, err := unix.MmapPtr(-1, 0, unsafe.Add(nil, near), uintptr(n+PageSize),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("%w: the host refused to map %v: %w", ErrOutOfMemory, n, err)
	}
	return unsafe.Slice((*byte)(p), n), nil
}

func unmapRegion(data []byte) {
	_ = unix.MunmapPtr(unsafe.Pointer(&data[0]), uintptr(len(data))+uintptr(PageSize)) // a failure only keeps the pages
}

// Mapped reports whether bytes that a C program says are its own can be copied without a crash.
func Mapped(data []byte) bool {
	before := int(addressOf(data)) % unix.Getpagesize()
	pages := unsafe.Slice((*byte)(unsafe.Add(nil, int(addressOf(data))-before)), before+len(data))
	return !errors.Is(unix.Msync(pages, unix.MS_ASYNC), unix.ENOMEM)
}
