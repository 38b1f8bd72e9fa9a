//go:build race && linux

package vm

import "golang.org/x/sys/unix"

// mapByWriting asks Linux, because the race detector reads a word before an atomic changes it.
func mapByWriting(page []byte) {
	_ = unix.Madvise(page, unix.MADV_POPULATE_WRITE) // a failure only shows its neighbours as touched
}
