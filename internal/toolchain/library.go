package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// hipLibraryName is what -lamdhip64 looks for.
const hipLibraryName = "libamdhip64.so"

// installedLibraries returns the directory of the HIP library that belongs to some headers, or "".
func installedLibraries(root string) string {
	for _, dir := range []string{"lib", "lib64", "lib/x86_64-linux-gnu"} {
		dir = filepath.Join(root, dir)
		if exists(filepath.Join(dir, hipLibraryName)) {
			return dir
		}
	}
	return ""
}

// HIPVersion is a version of the HIP headers. Their library's soname ends in Major.
type HIPVersion struct{ Major, Minor, Patch string }

func (v HIPVersion) String() string { return v.Major + "." + v.Minor + "." + v.Patch }

var versionMacros = lazy.Regexp(`(?s)HIP_VERSION_MAJOR\s+(\d+).*?HIP_VERSION_MINOR\s+(\d+)(?:.*?HIP_VERSION_PATCH\s+(\d+))?`)

// ReadHIPVersion returns the version of the headers under a root.
func ReadHIPVersion(root string) (HIPVersion, error) {
	path := filepath.Join(root, "include", "hip", "hip_version.h")
	text, _ := os.ReadFile(path) // without it there is no match
	m := versionMacros().FindStringSubmatch(string(text))
	if m == nil {
		return HIPVersion{}, &MissingError{path, "install the package libamdhip64-dev"}
	}
	return HIPVersion{m[1], m[2], cmp.Or(m[3], "0")}, nil
}

var hipName = lazy.Regexp(`\b(?:__)?hip(?:rtc)?[A-Z]\w*`)

// compilerCalls are called by the code that clang generates, so no header need declare them.
var compilerCalls = strings.Fields(`__hipRegisterFatBinary __hipUnregisterFatBinary __hipRegisterFunction __hipRegisterVar
	__hipRegisterManagedVar __hipRegisterSurface __hipRegisterTexture __hipPushCallConfiguration __hipPopCallConfiguration`)

// standInHead ends a program that has found a stand-in as it runs. The compiler's calls come before main, and do nothing.
const standInHead = `#include <stdio.h>
#include <stdlib.h>
static void refuse(void) {
  fputs("This program was linked with gfxsim's stand-in for the HIP library. Run it with: gfxsim exec -- PROGRAM\n", stderr);
  exit(127);
}
`

// WriteStandIns builds libraries such as libamdhip64.so in dir, with the real ones' sonames and a function for each
// name in the headers. Unlike ignoring undefined symbols, linking with them still reports the program's own.
func (t *Toolchain) WriteStandIns(ctx context.Context, root, dir string, libraries ...string) error {
	version, err := ReadHIPVersion(root)
	if err != nil {
		return err
	}
	var names []string
	for _, name := range []string{"hip_runtime_api.h", "hip_ext.h", "hiprtc.h", "amd_detail/amd_hip_runtime_pt_api.h", "amd_detail/amd_channel_descriptor.h"} {
		header, err := os.ReadFile(filepath.Join(root, "include", "hip", name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		names = append(names, hipName().FindAllString(string(header), -1)...)
	}
	slices.Sort(names)
	var source strings.Builder
	source.WriteString(standInHead)
	for _, name := range compilerCalls {
		fmt.Fprintf(&source, "void %s(void) {}\n", name)
	}
	for _, name := range slices.Compact(names) {
		if !slices.Contains(compilerCalls, name) {
			fmt.Fprintf(&source, "void %s(void) { refuse(); }\n", name)
		}
	}
	for _, library := range libraries {
		command := Command{t.Clang, "-shared", "-fPIC", "-Wl,-soname," + library + "." + version.Major, "-x", "c", "-", "-o", filepath.Join(dir, library)}
		if _, err := command.runWith(ctx, "building a stand-in for "+library, Streams{Stdin: strings.NewReader(source.String())}); err != nil {
			return err
		}
	}
	return nil
}
