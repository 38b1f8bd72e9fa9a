package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// DefaultOut holds the results of runs that name no directory.
const DefaultOut = "gfxsim-out"

// NewDir makes the next free directory under DefaultOut for a scenario or a program, such as gfxsim-out/matmul-3.
func NewDir(subject string) (string, error) {
	if err := os.MkdirAll(DefaultOut, 0o777); err != nil {
		return "", fmt.Errorf("cannot make a directory for results (choose one with --out): %w", err)
	}
	prefix := strings.TrimSuffix(filepath.Base(subject), ".star") + "-"
	entries, _ := os.ReadDir(DefaultOut) // only a head start: Mkdir decides
	last := 0
	for _, e := range entries {
		if number, ok := strings.CutPrefix(e.Name(), prefix); ok {
			n, _ := strconv.Atoi(number)
			last = max(last, n)
		}
	}
	for n := last + 1; ; n++ {
		dir := filepath.Join(DefaultOut, prefix+strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
