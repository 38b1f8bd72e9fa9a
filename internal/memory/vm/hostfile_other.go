//go:build !linux

package vm

import "os"

// newSharedFile returns an empty file that has no name.
func newSharedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "gfxsim-pages")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
