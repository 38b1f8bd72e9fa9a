package dirty

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/raw"
)

// From linux/userfaultfd.h and linux/fs.h. With asynchronous write protection the kernel itself
// lifts the protection of a page that is written, so nothing has to handle a fault.
const (
	userModeOnly = 1
	apiVersion   = 0xaa
	features     = 1<<13 | 1<<15 // WP_UNPOPULATED and WP_ASYNC

	ioctlAPI          = 0xc018aa3f
	ioctlRegister     = 0xc020aa00
	ioctlWriteProtect = 0xc018aa06
	ioctlPagemapScan  = 0xc0606610

	registerForWrites = 2
	protect           = 1
	checkRegistered   = 2
	pageIsWritten     = 2
	pageIsFile        = 4 // which another process could write unseen
)

// scanArgument is struct pm_scan_arg.
type scanArgument struct {
	size, flags, start, end uint64
	_                       uint64 // walk_end
	found                   *[3]uint64
	capacity, maxPages      uint64
	_                       uint64 // category_inverted
	_                       uint64 // category_mask
	anyOf, returned         uint64
}

type files struct{ faults, pagemap int }

// open returns nil if the system cannot do it. The files stay open, as closing one would end every guard.
var open = sync.OnceValue(func() *files {
	faults, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|userModeOnly, 0, 0)
	if errno != 0 {
		return nil
	}
	if _, ok := ioctl(int(faults), ioctlAPI, &[3]uint64{apiVersion, features}); ok {
		if pagemap, err := unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			return &files{int(faults), pagemap}
		}
	}
	_ = unix.Close(int(faults))
	return nil
})

func ioctl[T any](fd int, request uintptr, argument *T) (result uintptr, ok bool) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
	return result, errno == 0
}

// pagesOf returns the bounds of the pages that hold some data.
func pagesOf(data []byte) (start, end uint64) {
	page, at := uint64(unix.Getpagesize()), uint64(raw.Address(data))
	return at &^ (page - 1), (at + uint64(len(data)) + page - 1) &^ (page - 1)
}

// Guard starts to watch the pages of some private, anonymous memory outside Go's heap, and reports whether it could.
// The first write to each page then costs a minor fault.
func Guard(data []byte) bool {
	f := open()
	if f == nil {
		return false
	}
	start, end := pagesOf(data)
	if _, ok := ioctl(f.faults, ioctlRegister, &[4]uint64{start, end - start, registerForWrites}); !ok {
		return false
	}
	_, ok := ioctl(f.faults, ioctlWriteProtect, &[3]uint64{start, end - start, protect})
	return ok
}

// Written reports whether the pages of some data may have been written since Guard succeeded for them.
func Written(data []byte) bool {
	scan := scanArgument{flags: checkRegistered, found: new([3]uint64), capacity: 1, maxPages: 1, anyOf: pageIsWritten | pageIsFile}
	scan.returned = scan.anyOf
	scan.size = uint64(unsafe.Sizeof(scan))
	scan.start, scan.end = pagesOf(data)
	found, ok := ioctl(open().pagemap, ioctlPagemapScan, &scan)
	return !ok || found > 0
}
