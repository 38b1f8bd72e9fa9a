//go:build !linux

package dirty

// Guard starts to watch pages, and reports whether it could.
func Guard([]byte) bool { return false }

// Written reports whether pages may have been written since Guard.
func Written([]byte) bool { return true }
