package vm

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

const sharedFileName = "gfxsim-pages"

// newSharedFile returns an empty file that lives in the host's memory.
func newSharedFile() (*os.File, error) {
	fd, err := unix.MemfdCreate(sharedFileName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), sharedFileName), nil
}

// discardInFile gives the host back the memory of part of such a file.
func discardInFile(file *os.File, at, n sim.Bytes) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(at), int64(n)) // a failure only keeps the pages
}

// allMappings reports whether some pages are mapped, and each of their lines in /proc/self/maps passes a test.
func allMappings(pages []byte, test func(line string) bool) bool {
	next, end := uint64(addressOf(pages)), uint64(addressOf(pages))+uint64(len(pages))
	for mapping, line := range hostMaps() {
		if mapping.Start <= next && next < mapping.End && test(line) {
			next = mapping.End
		}
	}
	return next >= end
}

// shareablePart returns the part of a program's bytes in whose place a file can be mapped: whole pages that are its alone.
func shareablePart(data []byte) (from, to sim.Bytes) {
	from = sim.Bytes(-addressOf(data)) % memory.PageSize
	if sim.Bytes(len(data)) < from+memory.PageSize {
		return 0, 0
	}
	to = from + (sim.Bytes(len(data))-from)/memory.PageSize*memory.PageSize
	if !allMappings(data[from:to], func(line string) bool { return strings.Contains(line, " rw-p ") }) {
		return 0, 0
	}
	return from, to
}

// makePrivate gives the program back pages that were mapped from a shared file, unless it has unmapped them.
func makePrivate(pages []byte) {
	if !allMappings(pages, func(line string) bool { return strings.Contains(line, sharedFileName) }) {
		return
	}
	size := uintptr(len(pages))
	p, err := unix.MmapPtr(-1, 0, nil, size, readWrite, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		copy(unsafe.Slice((*byte)(p), size), pages)
		_, err = unix.MremapPtr(p, size, unsafe.Pointer(&pages[0]), size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
	}
	if err != nil { // the node is about to drop the bytes
		panic(fmt.Errorf("%w: the host refused to take back registered memory: %w", memory.ErrOutOfMemory, err))
	}
}
