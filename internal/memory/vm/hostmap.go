package vm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

func addressOf(data []byte) memory.VAddr { return memory.VAddr(raw.Address(data)) }

const readWrite = unix.PROT_READ | unix.PROT_WRITE

// mapRegion returns n zeros for a region, at the host address near unless that is 0 or taken. The slice's
// capacity has the slack and one more page, so that the host merges neighbours instead of running out of mappings.
func mapRegion(near memory.VAddr, n, slack sim.Bytes) ([]byte, error) {
	size := n + slack + memory.PageSize
	p, err := unix.MmapPtr(-1, 0, unsafe.Add(nil, near), uintptr(size), readWrite, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("%w: the host refused to map %v: %w", memory.ErrOutOfMemory, n, err)
	}
	return unsafe.Slice((*byte)(p), size)[:n], nil
}

// mapFile puts part of a file in place of bytes from mapRegion.
func mapFile(data []byte, file *os.File, offset sim.Bytes) error {
	_, err := unix.MmapPtr(int(file.Fd()), int64(offset), unsafe.Pointer(&data[0]), uintptr(len(data)), readWrite, unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		return fmt.Errorf("%w: the host refused to map shared pages: %w", memory.ErrOutOfMemory, err)
	}
	return nil
}

// discard puts zeros in place of bytes from mapRegion, and gives the host back their memory.
func discard(data []byte) {
	const flags = unix.MAP_ANON | unix.MAP_PRIVATE | unix.MAP_NORESERVE | unix.MAP_FIXED
	_, _ = unix.MmapPtr(-1, 0, unsafe.Pointer(&data[0]), uintptr(len(data)), readWrite, flags) // a failure only keeps the pages
}

// hostMappings keeps a space within the host's limit, which on Linux is 65,530 mappings. Each hole
// between regions costs one, so while regions are many, a freed one gives up its memory but not its addresses.
type hostMappings struct{ idle [][]byte }

// unmap takes bytes from mapRegion, and the number of regions that are left.
func (h *hostMappings) unmap(data []byte, regions int) {
	const many = 16384
	data = data[:cap(data)]
	if regions > many {
		discard(data)
		h.idle = append(h.idle, data)
		return
	}
	h.idle = append(h.idle, data)
	slices.SortFunc(h.idle, func(a, b []byte) int { return cmp.Compare(addressOf(a), addressOf(b)) }) // so that neighbours make one hole
	for _, data := range h.idle {
		_ = unix.MunmapPtr(unsafe.Pointer(&data[0]), uintptr(len(data))) // a failure only keeps the pages
	}
	h.idle = h.idle[:0]
}

// Mapped reports whether bytes that a C program says are its own can be copied without a crash.
// Their first page may begin before a Go allocation, which the race detector's pointer checks would refuse.
//
//go:nocheckptr
func Mapped(data []byte) bool {
	before := int(addressOf(data)) % unix.Getpagesize()
	pages := unsafe.Slice((*byte)(unsafe.Add(nil, int(addressOf(data))-before)), before+len(data))
	return !errors.Is(unix.Msync(pages, unix.MS_ASYNC), unix.ENOMEM)
}
