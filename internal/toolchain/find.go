// Package toolchain compiles HIP, OpenCL C and assembly for AMD GPUs, with an installed ROCm or with
// plain clang.
package toolchain

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// oldestClang is the first release that knows every target.
const oldestClang = 17

// MissingError says that a part of the toolchain is not installed.
type MissingError struct {
	What   string
	Remedy string
}

func (e *MissingError) Error() string { return fmt.Sprintf("cannot find %s: %s", e.What, e.Remedy) }

// Toolchain is a clang, with the libraries and headers found for it.
type Toolchain struct {
	Clang   string
	Version int // major
	// ROCm is the root of the installation that Clang belongs to, or empty for plain clang.
	ROCm string
}

// Find chooses a compiler: GFXSIM_CLANG, else that of the ROCm in ROCM_PATH or /opt/rocm, else the
// newest clang or clang-NN on PATH. If there is none the error is a *MissingError.
func Find() (*Toolchain, error) {
	if name := os.Getenv("GFXSIM_CLANG"); name != "" {
		t, err := Open(name)
		if err != nil {
			return nil, fmt.Errorf("GFXSIM_CLANG: %w", err)
		}
		return t, nil
	}
	for _, root := range []string{os.Getenv("ROCM_PATH"), "/opt/rocm"} {
		if clang := filepath.Join(root, "llvm", "bin", "clang"); root != "" && exists(clang) && !IsSDK(root) {
			t, err := Open(clang)
			if err == nil {
				t.ROCm = root
			}
			return t, err
		}
	}
	var best *Toolchain
	var failure error = &MissingError{"clang", "install the packages clang-19 and lld-19, or ROCm"}
	for _, path := range clangsOnPath() {
		if t, err := Open(path); err != nil {
			failure = err
		} else if best == nil || t.Version > best.Version {
			best = t
		}
	}
	if best == nil {
		return nil, failure
	}
	return best, nil
}

// SDKMarker is the file that tells a directory made by `gfxsim sdk` from a ROCm, whose clang is a real one.
const SDKMarker = ".gfxsim-sdk"

// IsSDK reports whether `gfxsim sdk` made a directory.
func IsSDK(dir string) bool { return exists(filepath.Join(dir, SDKMarker)) }

var clangName = lazy.Regexp(`^clang(?:-(\d+))?$`)

func clangsOnPath() []string {
	var paths []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || IsSDK(filepath.Join(dir, "..", "..")) { // its llvm/bin
			continue
		}
		entries, _ := os.ReadDir(dir) // PATH often names directories that do not exist
		for _, entry := range entries {
			if clangName().MatchString(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// Open returns the toolchain of one clang, given by name or path.
func Open(clang string) (*Toolchain, error) {
	path, err := exec.LookPath(clang)
	if err != nil {
		return nil, &MissingError{clang, "install it, with the lld of the same version"}
	}
	t := &Toolchain{Clang: path}
	if t.Version, err = versionOf(path); err != nil {
		return nil, fmt.Errorf("%s does not report a clang version: %w", path, err)
	}
	if t.Version < oldestClang {
		return nil, &MissingError{fmt.Sprintf("clang %d or later (%s is %d)", oldestClang, path, t.Version),
			"install the packages clang-19 and lld-19, or ROCm"}
	}
	if _, err := exec.LookPath("ld.lld"); err != nil && !exists(filepath.Join(t.Prefix(), "bin", "ld.lld")) {
		return nil, &MissingError{"the linker ld.lld", fmt.Sprintf("install the package lld-%d", t.Version)}
	}
	return t, nil
}

func versionOf(clang string) (int, error) {
	if m := clangName().FindStringSubmatch(filepath.Base(clang)); m != nil && m[1] != "" {
		return strconv.Atoi(m[1])
	}
	out, err := exec.Command(clang, "-dumpversion").Output()
	if err != nil {
		return 0, err
	}
	major, _, _ := strings.Cut(strings.TrimSpace(string(out)), ".")
	return strconv.Atoi(major)
}

// Prefix returns the directory that holds clang's own bin and lib.
func (t *Toolchain) Prefix() string {
	path, err := filepath.EvalSymlinks(t.Clang)
	if err != nil {
		path = t.Clang
	}
	return filepath.Dir(filepath.Dir(path))
}

// DeviceLibraries returns the directory of the bitcode that implements the built-in functions.
func (t *Toolchain) DeviceLibraries(target isa.Target) (string, error) {
	what := "the ROCm device libraries for " + target.String()
	var dirs []string
	if list := os.Getenv("HIP_DEVICE_LIB_PATH"); list != "" {
		dirs, what = filepath.SplitList(list), what+" in HIP_DEVICE_LIB_PATH ("+list+")"
	} else {
		resources := filepath.Join(t.Prefix(), "lib", "clang", strconv.Itoa(t.Version))
		for _, root := range []string{t.ROCm, resources, t.Prefix(), os.Getenv("CONDA_PREFIX"), "/usr/lib/x86_64-linux-gnu", "/usr"} {
			if root != "" {
				dirs = append(dirs, filepath.Join(root, "amdgcn", "bitcode"), filepath.Join(root, "lib", "amdgcn", "bitcode"))
			}
		}
	}
	for _, dir := range dirs {
		if exists(filepath.Join(dir, "oclc_isa_version_"+strings.TrimPrefix(target.String(), "gfx")+".bc")) {
			return dir, nil
		}
	}
	return "", &MissingError{what, "install the package rocm-device-libs, version 6 or later " +
		"(micromamba create -p DIR -c conda-forge --no-deps rocm-device-libs=6.4.3), and set HIP_DEVICE_LIB_PATH to DIR/lib/amdgcn/bitcode"}
}

// HIPRoot returns the directory whose include/hip has the HIP headers.
func (t *Toolchain) HIPRoot() (string, error) {
	for _, root := range []string{os.Getenv("HIP_PATH"), t.ROCm, os.Getenv("ROCM_PATH"), os.Getenv("CONDA_PREFIX"), "/usr/local", "/usr"} {
		if root != "" && exists(filepath.Join(root, "include", "hip", "hip_runtime.h")) {
			return root, nil
		}
	}
	return "", &MissingError{"the HIP headers", "install the package libamdhip64-dev, or set HIP_PATH to the directory that holds include/hip"}
}

// Check returns nil if a language can be compiled for every target, and otherwise what is missing.
func Check(language Language) error {
	t, err := Find()
	if err != nil {
		return err
	}
	_, err = t.languageFlags(language, isa.Targets(), nil, "")
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
