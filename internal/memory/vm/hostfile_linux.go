package vm

import (
	"os"

	"golang.org/x/sys/unix"
)

// newSharedFile returns an empty file that lives in the host's memory.
func newSharedFile() (*os.File, error) {
	const name = "gfxsim-pages"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
