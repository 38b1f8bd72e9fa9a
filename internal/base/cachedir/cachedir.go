// Package cachedir says where gfxsim keeps what it can build again.
package cachedir

import (
	"os"
	"path/filepath"
)

// Path returns $GFXSIM_CACHE, or else a directory in the user's cache. It may not exist yet.
func Path() (string, error) {
	if dir := os.Getenv("GFXSIM_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "gfxsim"), err
}
