package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// Program is the build of a HIP program or library, host code included.
type Program struct {
	// Inputs are HIP sources, and objects or libraries to link with them.
	Inputs   []string
	Output   string
	Targets  []isa.Target
	Features string
	// Options go to clang after our own flags. With -c the output is an object file.
	Options []string
}

// Build compiles and links a program. It needs the HIP headers but not the HIP library, which
// `gfxsim exec` supplies when the program runs. The result has no Code.
func (t *Toolchain) Build(ctx context.Context, p Program) (Result, error) {
	w, err := newWorkspace()
	if err != nil {
		return Result{}, err
	}
	defer w.remove()
	flags, err := t.languageFlags(HIP, p.Targets, p.Options, w.path("include"))
	if err != nil {
		return Result{}, err
	}
	// Which flags apply depends on the inputs and on options such as -c.
	command := Command{t.Clang, "--driver-mode=g++", "--start-no-unused-arguments"}
	command = append(command, flags...)
	for _, target := range p.Targets {
		command = append(command, "--offload-arch="+target.String()+p.Features)
	}
	root, err := t.hipRoot()
	if err != nil {
		return Result{}, err
	}
	library, err := t.hipLibrary(ctx, root, w)
	if err != nil {
		return Result{}, err
	}
	command = append(command, "-L", library, "--end-no-unused-arguments")
	for _, input := range p.Inputs {
		language := "none"
		if l, _ := LanguageOf(input); l == HIP {
			language = string(HIP)
		} else if strings.HasSuffix(input, ".c") {
			return Result{}, fmt.Errorf("%s is C: compile it to an object file first, and pass that", input)
		}
		command = append(command, "-x", language, notAFlag(input))
	}
	command = slices.Concat(command, p.Options,
		Command{"--start-no-unused-arguments", "-lamdhip64", "--end-no-unused-arguments", "-o", p.Output})
	log, err := command.run(ctx, "building "+p.Output)
	return Result{Log: log, Commands: []Command{command}}, err
}

// hipLibrary returns a directory with a libamdhip64.so to link against.
func (t *Toolchain) hipLibrary(ctx context.Context, root string, w workspace) (string, error) {
	for _, dir := range []string{"lib", "lib64", "lib/x86_64-linux-gnu"} {
		if dir = filepath.Join(root, dir); exists(filepath.Join(dir, "libamdhip64.so")) {
			return dir, nil
		}
	}
	return string(w), t.standInLibrary(ctx, root, w)
}

var (
	hipName      = regexp.MustCompile(`\b(?:__)?hip[A-Z]\w*`)
	majorVersion = regexp.MustCompile(`HIP_VERSION_MAJOR\s+(\d+)`)
)

// compilerCalls are called by the code that clang generates, so no header need declare them.
const compilerCalls = `__hipRegisterFatBinary __hipUnregisterFatBinary __hipRegisterFunction __hipRegisterVar
	__hipRegisterManagedVar __hipRegisterSurface __hipRegisterTexture __hipPushCallConfiguration __hipPopCallConfiguration`

// standInLibrary builds a library with the real one's soname and an empty function for each name in
// the headers. Unlike ignoring undefined symbols, that still reports the program's own.
func (t *Toolchain) standInLibrary(ctx context.Context, root string, w workspace) error {
	text := compilerCalls
	for _, name := range []string{"hip_version.h", "hip_runtime_api.h", "hip_ext.h", "amd_detail/amd_hip_runtime_pt_api.h"} {
		header, err := os.ReadFile(filepath.Join(root, "include", "hip", name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		text += "\n" + string(header)
	}
	version := majorVersion.FindStringSubmatch(text)
	if version == nil {
		return &MissingError{filepath.Join(root, "include", "hip", "hip_version.h"), "install the package libamdhip64-dev"}
	}
	var source strings.Builder
	for _, name := range slices.Compact(slices.Sorted(slices.Values(hipName.FindAllString(text, -1)))) {
		fmt.Fprintf(&source, "void %s(void) {}\n", name)
	}
	path, err := w.write("libamdhip64.c", source.String())
	if err != nil {
		return err
	}
	command := Command{t.Clang, "-shared", "-fPIC", "-Wl,-soname,libamdhip64.so." + version[1], path, "-o", w.path("libamdhip64.so")}
	_, err = command.run(ctx, "building a stand-in for libamdhip64")
	return err
}
