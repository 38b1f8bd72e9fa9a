// Package sdk writes a directory shaped like an installation of ROCm, so that Makefiles and CMake projects
// build with the toolchain that gfxsim finds. Its text files come from the templates in files/.
package sdk

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/shell"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

//go:embed files
var files embed.FS

// SDK is what the templates are filled from.
type SDK struct {
	Dir             string
	Version         toolchain.HIPVersion
	Targets         []string
	Clang           string
	DeviceLibraries string
	// Compiler is the command that calls Compile. It takes a compiler's path in the SDK, the targets, and then its arguments.
	Compiler []string
}

// Write makes an SDK in dir, which must be absent, empty, or an earlier SDK.
func Write(ctx context.Context, dir string, targets []codeobject.TargetID, compiler []string) (*SDK, error) {
	tools, err := toolchain.Find()
	if err != nil {
		return nil, err
	}
	root, err := tools.HIPRoot()
	if err != nil {
		return nil, err
	}
	s := &SDK{Compiler: compiler}
	if s.Version, err = toolchain.ReadHIPVersion(root); err != nil {
		return nil, err
	}
	for _, id := range targets {
		target, err := id.Target()
		if err != nil {
			return nil, err
		}
		if s.DeviceLibraries, err = tools.DeviceLibraries(target); err != nil {
			return nil, err
		}
		s.Targets = append(s.Targets, id.String())
	}
	s.Dir, s.Clang = dir, tools.Clang
	for _, path := range []*string{&s.Dir, &s.Clang, &s.DeviceLibraries, &root} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	if err := s.claim(); err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		func() error { return s.linkHeaders(root) },
		func() error { return s.linkTools(filepath.Join(tools.Prefix(), "bin")) },
		func() error { return s.writeLibraries(ctx, tools) },
		func() error { return s.writeFindModule(root) },
		s.writeTemplates,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Activation returns the shell command that selects the SDK.
func (s *SDK) Activation() string { return shell.Join(".", filepath.Join(s.Dir, "env.sh")) }

func (s *SDK) claim() error {
	if strings.ContainsAny(s.Dir, ":;") {
		return fmt.Errorf("%s has a colon or a semicolon, which PATH and CMake cannot take", s.Dir)
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !toolchain.IsSDK(s.Dir) {
		return fmt.Errorf("%s is not empty and is not an SDK of gfxsim's, so nothing is written in it", s.Dir)
	}
	return s.write(toolchain.SDKMarker, []byte("Made by `gfxsim sdk`, which may write here again.\n"))
}

// vacate returns the path of a file that is about to be made, with nothing there. A link is removed, and never written through.
func (s *SDK) vacate(name string) (string, error) {
	path := filepath.Join(s.Dir, name)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o777)
}

func (s *SDK) write(name string, text []byte) error {
	mode := fs.FileMode(0o666)
	if bytes.HasPrefix(text, []byte("#!")) {
		mode = 0o777
	}
	path, err := s.vacate(name)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, mode)
}

// link makes a symbolic link to where a path really leads. That path may be in this very SDK, once env.sh has selected it.
func (s *SDK) link(name, to string) error {
	to, err := filepath.EvalSymlinks(to)
	if err != nil {
		return err
	}
	if here, _ := filepath.EvalSymlinks(filepath.Join(s.Dir, name)); here == to {
		return nil
	}
	path, err := s.vacate(name)
	if err != nil {
		return err
	}
	return os.Symlink(to, path)
}

// rocmHeaders matches the directories of HIP and of the libraries that are installed with it.
var rocmHeaders = lazy.Regexp(`^(hip|roc|hsa|thrust$|ck(_tile)?$)`)

func (s *SDK) linkHeaders(root string) error {
	entries, err := os.ReadDir(filepath.Join(root, "include"))
	for _, e := range entries {
		if rocmHeaders().MatchString(e.Name()) {
			err = cmp.Or(err, s.link(path.Join("include", e.Name()), filepath.Join(root, "include", e.Name())))
		}
	}
	return err
}

// findModule stands in front of AMD's, which CMake 3.21 and later refuse unless the architectures are set. hipcc chooses those.
const findModule = `if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES OFF)
endif()
include([[%s]])
`

// writeFindModule offers CMake's older FindHIP module, if it was installed with the headers, wherever ROCm has had it.
func (s *SDK) writeFindModule(root string) error {
	const name, amds = "FindHIP.cmake", "share/FindHIP"
	for _, pattern := range []string{amds, "lib/cmake/hip", "lib/*/cmake/hip"} { // the root may be an SDK
		found, _ := fs.Glob(os.DirFS(root), path.Join(pattern, name)) // the patterns are well formed
		if len(found) == 0 {
			continue
		}
		err := s.link(amds, filepath.Join(root, path.Dir(found[0])))
		for _, dir := range []string{"lib/cmake/hip", "cmake", "hip/cmake"} {
			err = cmp.Or(err, s.write(path.Join(dir, name), fmt.Appendf(nil, findModule, filepath.Join(s.Dir, amds, name))))
		}
		return err
	}
	return nil
}

// llvmTools matches those of LLVM's programs that a build may call by their path in ROCm.
var llvmTools = lazy.Regexp(`^(llvm-.*|clang-offload-.*|ld\.lld|lld|llc|opt)$`)

func (s *SDK) linkTools(bin string) error {
	entries, err := os.ReadDir(bin)
	for _, e := range entries {
		tool := filepath.Join(bin, e.Name())
		if _, dangling := os.Stat(tool); dangling == nil && llvmTools().MatchString(e.Name()) {
			err = cmp.Or(err, s.link(path.Join("llvm/bin", e.Name()), tool))
		}
	}
	return cmp.Or(err, os.MkdirAll(filepath.Join(s.Dir, "llvm"), 0o777),
		s.link("lib/llvm", filepath.Join(s.Dir, "llvm")), s.link("amdgcn/bitcode", s.DeviceLibraries))
}

// writeLibraries also gives each its soname, by which the linker looks for what a project's own libraries need.
func (s *SDK) writeLibraries(ctx context.Context, tools *toolchain.Toolchain) error {
	for _, library := range []string{"libamdhip64.so", "libhiprtc.so"} {
		path, err := s.vacate("lib/" + library)
		if err == nil {
			err = tools.WriteStandIns(ctx, s.Dir, filepath.Dir(path), library)
		}
		if err = cmp.Or(err, s.link("lib/"+library+"."+s.Version.Major, path)); err != nil {
			return err
		}
	}
	return nil
}

// otherNames lists the copies that a template has under other names.
var otherNames = map[string][]string{
	"bin/amdgpu-arch":                        {"bin/offload-arch", "llvm/bin/amdgpu-arch", "llvm/bin/offload-arch"},
	"lib/cmake/hip/hip-config-version.cmake": {"lib/cmake/hip-lang/hip-lang-config-version.cmake", "lib/cmake/hiprtc/hiprtc-config-version.cmake"},
}

func (s *SDK) writeTemplates() error {
	for compiler := range compilers {
		variables := shell.Join("HIP_PATH="+s.Dir, "GFXSIM_CLANG="+s.Clang, "HIP_DEVICE_LIB_PATH="+s.DeviceLibraries)
		command := shell.Join(s.Compiler...) + " " + shell.Join(compiler, strings.Join(s.Targets, ","))
		if err := s.write(compiler, fmt.Appendf(nil, "#!/bin/sh\nexport %s\nexec %s \"$@\"\n", variables, command)); err != nil {
			return err
		}
	}
	if err := s.write(".info/version", []byte(s.Version.String()+"\n")); err != nil {
		return err
	}
	functions := template.FuncMap{"quote": shell.Join, "join": strings.Join}
	return fs.WalkDir(files, "files", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var text bytes.Buffer
		t, err := template.New(entry.Name()).Funcs(functions).ParseFS(files, source)
		if err == nil {
			err = t.Execute(&text, s)
		}
		name := strings.TrimPrefix(source, "files/")
		for _, name := range append([]string{name}, otherNames[name]...) {
			if err == nil {
				err = s.write(name, text.Bytes())
			}
		}
		return err
	})
}
