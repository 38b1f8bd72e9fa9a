package memory

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// The host would hand a freed Native address out again at once, and a stale pointer would then
// reach other data. So the latest stay reserved, with no access and no pages.
const quarantined, quarantinedBytes = 256, 16 * sim.GiB

func addressOf(data []byte) VAddr { return VAddr(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }

func (s *Space) quarantine(data []byte) {
	_, _ = unix.Madvise(data, unix.MADV_DONTNEED), unix.Mprotect(data, unix.PROT_NONE) // a failure only leaves it readable
	s.retired, s.retiredBytes = append(s.retired, data), s.retiredBytes+sim.Bytes(len(data))
	for len(s.retired) > quarantined || s.retiredBytes > quarantinedBytes {
		s.releaseOldest()
	}
}

func (s *Space) releaseOldest() {
	unmap(s.retired[0])
	s.retired, s.retiredBytes = s.retired[1:], s.retiredBytes-sim.Bytes(len(s.retired[0]))
}

func (s *Space) wasFreed(a VAddr, n sim.Bytes) bool {
	return slices.ContainsFunc(s.retired, func(data []byte) bool {
		return addressOf(data) < a.Add(n) && a < addressOf(data)+VAddr(len(data))
	})
}

// CheckPageable refuses bytes, which a C program says are its own, that would crash the simulator if it copied them.
func (s *Space) CheckPageable(data []byte) error {
	a := addressOf(data)
	if s.wasFreed(a, sim.Bytes(len(data))) {
		return errors.New("the memory has been freed")
	}
	before := int(a) % unix.Getpagesize()
	pages := unsafe.Slice((*byte)(unsafe.Add(nil, int(a)-before)), before+len(data))
	if errors.Is(unix.Msync(pages, unix.MS_ASYNC), unix.ENOMEM) {
		return errors.New("the memory is not mapped in the program")
	}
	return nil
}
