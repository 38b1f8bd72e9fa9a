//go:build !linux

package vm

import (
	"os"

	"github.com/gfxsim/gfxsim/sim"
)

// newSharedFile returns an empty file that has no name.
func newSharedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "gfxsim-pages")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Only on Linux has a space a twin.
func discardInFile(*os.File, sim.Bytes, sim.Bytes) {}
func shareablePart([]byte) (from, to sim.Bytes)    { return 0, 0 }
func makePrivate([]byte)                           {}
