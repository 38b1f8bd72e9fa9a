package vm

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/memory"
)

// Bits of an entry of /proc/self/pagemap.
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
)

// mappedPages says, for each page of some data, whether this OS process has an entry for it.
func mappedPages(data []byte) ([]bool, error) {
	const page, entriesAtOnce = int(memory.PageSize), 1 << 12
	if unix.Getpagesize() != page {
		return nil, errors.New("the host's pages are not of 4 KiB")
	}
	pagemap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return nil, err
	}
	defer pagemap.Close()
	mapped := make([]bool, len(data)/page)
	entries := make([]uint64, min(len(mapped), entriesAtOnce))
	for first := 0; first < len(mapped); first += entriesAtOnce {
		part := entries[:min(len(mapped)-first, entriesAtOnce)]
		if _, err := pagemap.ReadAt(raw.Bytes(part), 8*(int64(addressOf(data))/int64(page)+int64(first))); err != nil {
			return nil, err
		}
		for i, entry := range part {
			mapped[first+i] = entry&(pagePresent|pageSwapped) != 0
		}
	}
	return mapped, nil
}

// secondMapping turns bytes from mapRegion into shared ones, and returns another mapping of them.
func secondMapping(data []byte) ([]byte, error) {
	used, err := mappedPages(data)
	if err != nil {
		return nil, err
	}
	size := uintptr(cap(data))
	p, err := unix.MmapPtr(-1, 0, nil, size, readWrite, unix.MAP_ANON|unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("the host refused to map shared pages: %w", err)
	}
	second := unsafe.Slice((*byte)(p), size)
	_ = unix.Madvise(second, unix.MADV_NOHUGEPAGE) // it fails only where there are no huge pages
	for run := range runsOf(used, PageRange{0, len(used)}, true) {
		at := run.First * int(memory.PageSize)
		copy(second[at:][:run.Size()], data[at:])
	}
	// With an old size of 0, mremap maps the same pages again.
	if _, err := unix.MremapPtr(p, 0, unsafe.Pointer(&data[0]), size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED); err != nil {
		return nil, errors.Join(err, unix.MunmapPtr(p, size))
	}
	return second[:len(data)], nil
}
