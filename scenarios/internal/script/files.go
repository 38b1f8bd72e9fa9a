package script

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

// MaxFileSize is the largest script. One expression of that length still fits the compiler's stack.
const MaxFileSize = 512 * sim.KiB

// Files is where a scenario and the files that it names lie: the host's file system, or the library.
type Files struct {
	// Library holds what a name such as "gfxsim:spin.hsaco" means, wherever the scenario is.
	Library fs.FS

	opened func(path string) // see Host
}

// LibraryPrefix begins the name of a bundled file.
const LibraryPrefix = "gfxsim:"

// embedded returns the file system that holds a name, or nil if the host's does.
func (f Files) embedded(name string) (fs.FS, string) {
	if inner, ok := strings.CutPrefix(name, LibraryPrefix); ok {
		return f.Library, inner
	}
	f.note(name)
	return nil, name
}

// note says that one of the host's files is an input.
func (f Files) note(name string) {
	if f.opened != nil {
		f.opened(name)
	}
}

// Text returns a script.
func (f Files) Text(name string) (string, error) {
	if embedded, inner := f.embedded(name); embedded != nil {
		text, err := fs.ReadFile(embedded, inner)
		return string(text), err
	}
	return textfile.Read(name, MaxFileSize)
}

func (f Files) open(name string) (fs.File, error) {
	if embedded, inner := f.embedded(name); embedded != nil {
		return embedded.Open(inner)
	}
	return os.Open(name)
}

// beside resolves a name that a script gives against the script's own directory.
func beside(script, name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, LibraryPrefix) {
		return name
	}
	if inner, ok := strings.CutPrefix(script, LibraryPrefix); ok {
		return LibraryPrefix + beside(inner, name)
	}
	return filepath.Join(filepath.Dir(script), name)
}
