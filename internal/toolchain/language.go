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
		root, err := t.hipRoot()
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-O2", "-std=c++17", "--rocm-path="+root, "-include", filepath.Join(include, "gfxsim_hip.h"))
	case OpenCL:
		flags = append(flags, "-O2", "-cl-std=CL2.0", "-cl-kernel-arg-info")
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
		dir, err := t.deviceLibraries(target)
		if err != nil {
			return nil, err
		}
		if flag := "--rocm-device-lib-path=" + dir; !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags, nil
}
