package codeobject

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Limits. Input past one is refused before memory is spent on it.
const (
	// MaxFileSize bounds a code object, and a bundle before and after decompression.
	MaxFileSize = 2 * sim.GiB
	// MaxImageSize bounds a loaded image, with its zero-filled variables.
	MaxImageSize = 64 * sim.GiB
	// MaxKernargSize bounds the arguments of one kernel.
	MaxKernargSize = 1 * sim.MiB
	// MaxEntries bounds the entries of one bundle.
	MaxEntries = 1024
)

func checkFileSize(what string, size uint64) error {
	if size > uint64(MaxFileSize) {
		return fmt.Errorf("%s of %d bytes is past the limit of %d GiB", what, size, MaxFileSize/sim.GiB)
	}
	return nil
}

// within reports whether size bytes at offset end by limit, whatever their sum overflows to.
func within(offset, size, limit uint64) bool { return offset <= limit && size <= limit-offset }
