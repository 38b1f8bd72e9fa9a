// Package linked says which outside modules `gfxsim build` has put in this program, and writes out its source with theirs.
package linked

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Places in a source tree. A local module's files are kept in Kept, where the program embeds them.
// Go embeds no folder that has a go.mod, so there that file has KeptSuffix, and the module is built from a copy in Built.
const (
	List       = "internal/base/linked/modules.json"
	Kept       = "internal/base/linked/source"
	KeptSuffix = ".kept"
	Built      = "_with"
)

// Module is one that was linked in.
type Module struct {
	Path string `json:"path"`
	// Version is that of a published module. A local one has the Digest of its files instead.
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

//go:embed modules.json
var list []byte

// Modules lists them.
func Modules() (modules []Module) {
	_ = json.Unmarshal(list, &modules) // `gfxsim build` wrote it
	return modules
}

// EachSource visits the files of a source that a build needs.
func EachSource(source fs.FS, visit func(path string) error) error {
	return fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		isTest := !strings.HasPrefix(path, Kept) && (strings.HasSuffix(path, "/testdata") || strings.HasSuffix(path, "_test.go"))
		switch {
		case err != nil:
			return err
		case isTest && entry.IsDir():
			return fs.SkipDir
		case isTest || entry.IsDir():
			return nil
		}
		return visit(path)
	})
}

// WriteSource writes those files in a directory.
func WriteSource(source fs.FS, tree string) error {
	return EachSource(source, func(path string) error {
		data, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		return WriteFile(tree, path, data)
	})
}

// WriteFile writes one file of a source tree, and its copy if it is a local module's.
func WriteFile(tree, path string, data []byte) error {
	if inModule, kept := strings.CutPrefix(path, Kept); kept {
		if err := WriteFile(tree, Built+strings.TrimSuffix(inModule, KeptSuffix), data); err != nil {
			return err
		}
	}
	path = filepath.Join(tree, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}
