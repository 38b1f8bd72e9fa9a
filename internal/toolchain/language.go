package toolchain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// Language is a source language, under the name that clang's -x gives it.
type Language string

// The languages.
const (
	HIP      Language = "hip"
	OpenCL   Language = "cl"
	Assembly Language = "assembler"
	// PreprocessedAssembly passes through the C preprocessor first.
	PreprocessedAssembly Language = "assembler-with-cpp"
)

// LanguageOf tells a source's language by its extension.
func LanguageOf(file string) (Language, error) {
	ext := filepath.Ext(file)
	if ext == ".S" {
		return PreprocessedAssembly, nil
	}
	switch strings.ToLower(ext) {
	case ".hip", ".cpp", ".cc", ".cxx", ".cu":
		return HIP, nil
	case ".cl":
		return OpenCL, nil
	case ".s", ".asm":
		return Assembly, nil
	}
	return "", fmt.Errorf("%s: the name must end in .hip or .cpp (HIP), .cl (OpenCL C), or .s or .S (assembly)", file)
}

// The defaults of `gfxsim cc` and of scenarios.
const (
	optimisation = "-O2"
	cxxStandard  = "-std=c++17"
)

// onlyFixes is the macro that keeps gfxsim_hip.h from including hip_runtime.h unless it has something to fix.
const onlyFixes = "__GFXSIM_ONLY_FIXES"

// hipHeaderFlags has clang use the headers that HIPRoot finds.
func (t *Toolchain) hipHeaderFlags() ([]string, error) {
	root, err := t.HIPRoot()
	if err != nil {
		return nil, err
	}
	version, err := ReadHIPVersion(root)
	if err != nil {
		return nil, err
	}
	flags := []string{"--rocm-path=" + root, "--hip-version=" + version.String()}
	// clang searches /usr/include before --rocm-path, so a distribution's headers would win.
	// It must not be named itself, or it would come before the C++ library's headers.
	include := filepath.Join(root, "include")
	if resolved, _ := filepath.EvalSymlinks(include); resolved != "/usr/include" {
		flags = append(flags, "-isystem", include)
	}
	return flags, nil
}

// languageFlags returns the flags that a language needs, whatever is being built from it. They come
// before the user's options, which therefore win. include is the directory of our own headers.
func (t *Toolchain) languageFlags(language Language, targets []isa.Target, options []string, include string) ([]string, error) {
	var flags []string
	if t.ROCm == "" {
		// The default differs between releases and distributions, and may be one that the libraries lack.
		flags = append(flags, "-mcode-object-version=5")
	}
	switch language {
	case HIP:
		headers, err := t.hipHeaderFlags()
		if err != nil {
			return nil, err
		}
		flags = slices.Concat(flags, headers, []string{"-include", filepath.Join(include, "gfxsim_hip.h")})
	case OpenCL:
		flags = append(flags, optimisation, "-cl-std=CL2.0", "-cl-kernel-arg-info")
	default:
		return flags, nil
	}
	ownLibraries := slices.ContainsFunc(options, func(o string) bool {
		return o == "-nogpulib" || strings.HasPrefix(o, "--rocm-device-lib-path=")
	})
	if ownLibraries {
		return flags, nil
	}
	for _, target := range targets {
		dir, err := t.DeviceLibraries(target)
		if err != nil {
			return nil, err
		}
		if flag := "--rocm-device-lib-path=" + dir; !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags, nil
}
