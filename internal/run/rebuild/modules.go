package rebuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/internal/base/version"
)

// localModule is one that comes from a directory.
type localModule struct {
	dir    string // that has its go.mod
	known  string // where the user has its files
	folder string // in linked.Kept and linked.Built
}

// find adds what one --with names to the tree's go.mod, and returns the package to import.
func (b *builder) find(ctx context.Context, text string) (string, error) {
	name, dir, hasDir := strings.Cut(text, "=")
	if info, err := os.Stat(text); err == nil && info.IsDir() || strings.HasPrefix(text, ".") || filepath.IsAbs(text) {
		name = ""
		dir = text
		hasDir = true
	}
	if hasDir {
		return b.findLocal(ctx, name, dir)
	}
	name, _, _ = strings.Cut(text, "@")
	if host, _, _ := strings.Cut(name, "/"); !strings.Contains(host, ".") || strings.HasPrefix(host, "-") {
		return "", errors.New("it is neither a directory nor the path of a published module")
	}
	_, err := b.goCommand(ctx, b.tree, "get", text)
	return name, err
}

// findLocal returns the package in a directory, or the one of that name in the directory's module.
func (b *builder) findLocal(ctx context.Context, name, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", errors.New("name the directory, not a file in it")
	}
	module, root, err := b.moduleOf(ctx, dir)
	if err != nil {
		return "", err
	}
	m := &localModule{dir: root, known: root, folder: strconv.Itoa(len(b.local))}
	inModule, _ := filepath.Rel(root, dir) // both are whole paths
	own := path.Join(module, filepath.ToSlash(inModule))
	if module == "" || module == version.Module {
		module = name
		if name == "" {
			module = "local/folder" + m.folder
		}
		own, m.known = module, dir
		if m.dir, err = b.wrapLooseFiles(dir, module, m.folder); err != nil {
			return "", err
		}
	}
	if name == "" {
		name = own
	}
	if !strings.HasPrefix(name+"/", module+"/") {
		return "", fmt.Errorf("%s holds the module %s", root, module)
	}
	if earlier := b.local[module]; earlier != nil {
		if earlier.known != m.known {
			return "", fmt.Errorf("%s and %s both hold the module %s", earlier.known, m.known, module)
		}
		return name, nil
	}
	b.local[module] = m
	return name, b.replace(ctx, module, m.dir)
}

func (b *builder) replace(ctx context.Context, module, dir string) error {
	_, err := b.goCommand(ctx, b.tree, "mod", "edit", "-replace", module+"="+dir)
	return err
}

// moduleOf returns the path and the root of the module that a directory lies in, or nothing.
func (b *builder) moduleOf(ctx context.Context, dir string) (module, root string, err error) {
	for root = dir; ; root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		} else if root == filepath.Dir(root) {
			return "", dir, nil
		}
	}
	text, err := b.goCommand(ctx, b.tree, "mod", "edit", "-json", filepath.Join(root, "go.mod"))
	if err != nil {
		return "", "", err
	}
	var file struct{ Module struct{ Path string } }
	err = json.Unmarshal(text, &file)
	return file.Module.Path, root, err
}

// wrapLooseFiles makes a module of the Go files in a directory that belongs to none, and returns its root.
func (b *builder) wrapLooseFiles(dir, module, folder string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	root, files := filepath.Join(b.tree, linked.Built, folder), 0
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".go" && !strings.HasPrefix(e.Name(), ".") {
			data, readErr := os.ReadFile(filepath.Join(dir, e.Name()))
			err = errors.Join(err, readErr, linked.WriteFile(root, e.Name(), data))
			files++
		}
	}
	if files == 0 {
		return "", fmt.Errorf("%s has no Go files", dir)
	}
	const language = "go 1.26.0" // as in gfxsim's go.mod
	return root, errors.Join(err, linked.WriteFile(root, "go.mod", fmt.Appendf(nil, "module %q\n\n%s\n", module, language)))
}

// listedPackage is what `go list` says of a package.
type listedPackage struct {
	Dir     string
	DepOnly bool
	Module  struct{ Path, Version string }

	GoFiles, IgnoredGoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, EmbedFiles []string
}

// keepModules resolves what the packages need, and copies into the tree the local files among that.
// It copies no others: a module's directory may also hold results, and the new command itself.
func (b *builder) keepModules(ctx context.Context, packages []string) ([]linked.Module, error) {
	text, err := b.goCommand(ctx, b.tree, slices.Concat([]string{"list", "-mod=mod", "-buildvcs=false", "-deps", "-json"}, packages)...)
	if err != nil {
		return nil, err
	}
	var modules []linked.Module
	files := map[string][]string{} // of each local module
	for list := json.NewDecoder(bytes.NewReader(text)); list.More(); {
		var p listedPackage
		if err := list.Decode(&p); err != nil {
			return nil, err
		}
		published := linked.Module{Path: p.Module.Path, Version: p.Module.Version}
		if b.local[p.Module.Path] == nil && !p.DepOnly && !slices.Contains(modules, published) {
			modules = append(modules, published)
		}
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.EmbedFiles) {
			files[p.Module.Path] = append(files[p.Module.Path], filepath.Join(p.Dir, name))
		}
	}
	for _, module := range slices.Sorted(maps.Keys(b.local)) {
		m := b.local[module]
		digest, err := b.keep(m, append(files[module], filepath.Join(m.dir, "go.mod")))
		if err == nil {
			err = b.replace(ctx, module, "./"+linked.Built+"/"+m.folder)
		}
		if err != nil {
			return nil, err
		}
		modules = append(modules, linked.Module{Path: module, Digest: digest})
	}
	return modules, nil
}

// keep copies some files of a local module into the tree, and returns their digest.
func (b *builder) keep(m *localModule, files []string) (string, error) {
	const digestBytes = 12
	hash := sha256.New()
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		name, err := filepath.Rel(m.dir, file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%s %d %s", name, len(data), data)
		if name == "go.mod" {
			name += linked.KeptSuffix
		}
		if err := linked.WriteFile(b.tree, path.Join(linked.Kept, m.folder, filepath.ToSlash(name)), data); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestBytes]), nil
}
