package toolchain

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
)

// Driver is the compiler command whose conventions a command line follows.
type Driver uint8

// The drivers.
const (
	// CC is `gfxsim cc`. It is HIPCC, but with -O2, C++17 and hip_runtime.h for every HIP source.
	CC Driver = iota
	// HIPCC takes C++ files for HIP, optimises with -O3, and links the HIP library.
	HIPCC
	// Clang and ClangXX take only .hip files for HIP, and have clang's own defaults.
	Clang
	ClangXX
)

// Program is the build of a HIP program or library, host code included.
type Program struct {
	Driver Driver
	// Inputs are HIP sources, and objects or libraries to link with them.
	Inputs []string
	// Output may be empty, which leaves the name to Options or to clang.
	Output string
	// Targets, each with Features, are built for unless Options name others.
	Targets  []isa.Target
	Features string
	// Native adds to them targets that have features of their own.
	Native []codeobject.TargetID
	// Options go to clang after our own flags. They may hold more inputs, whose place among them is kept.
	Options []string
	Streams
}

// Build compiles and links a program, or stops earlier if an option says so. It needs the HIP headers
// but not the HIP library, which `gfxsim exec` supplies when the program runs. The result has no Code.
func (t *Toolchain) Build(ctx context.Context, p Program) (Result, error) {
	args, ids, note, err := p.arguments()
	if err != nil {
		return Result{}, err
	}
	w, err := newWorkspace()
	if err != nil {
		return Result{}, err
	}
	defer w.remove()
	ours, err := t.programFlags(p.Driver, args, ids, w)
	if err != nil {
		return Result{}, err
	}
	command := Command{t.Clang}
	if p.Driver != Clang {
		command = append(command, "--driver-mode=g++")
	}
	var libraries []string
	if args.Links() {
		dir, err := t.hipLibraries(ctx, args, w)
		if err != nil {
			return Result{}, err
		}
		// What ROCm's library needs in turn is never loaded, and a linker with a sysroot of its own, as conda's has, cannot find it.
		ours = append(ours, "-L", dir, "-Wl,--allow-shlib-undefined")
		if p.Driver == CC || p.Driver == HIPCC {
			libraries = []string{"-lamdhip64"}
		}
	}
	// Which of our flags apply depends on the inputs and on options such as -c.
	command = slices.Concat(command, Command{"--start-no-unused-arguments"}, ours, Command{"--end-no-unused-arguments"}, args.words(), libraries)
	what := "compiling"
	if p.Output != "" {
		command, what = append(command, "-o", p.Output), "building "+p.Output
	}
	log, err := command.runWith(ctx, what, p.Streams)
	return Result{Log: note + log, Commands: []Command{command}}, err
}

// arguments returns the command line as clang must see it, and apart from it the targets.
func (p *Program) arguments() (args Arguments, ids []codeobject.TargetID, note string, err error) {
	var words []string
	for _, input := range p.Inputs {
		words = append(words, notAFlag(input))
	}
	args = ParseArguments(append(words, p.Options...))
	for i := range args {
		switch a := &args[i]; {
		case a.IsInput && a.Language == "":
			a.Language = p.Driver.languageOf(a.Words[0])
		case a.Words[0] == "--genco": // hipcc's own
			a.Words = []string{"--cuda-device-only"}
		}
	}
	defaults := slices.Clone(p.Native)
	for _, target := range p.Targets {
		id, err := codeobject.ParseTargetID(target.String() + p.Features)
		if err != nil {
			return nil, nil, "", err
		}
		defaults = append(defaults, id)
	}
	return args.Targets(defaults)
}

// languageOf returns the language that the driver takes a file for, or "" to leave it to clang.
func (d Driver) languageOf(file string) Language {
	language, _ := LanguageOf(file) // clang knows more names
	switch extension := filepath.Ext(file); {
	case extension == ".hip":
		return HIP
	case d == Clang || d == ClangXX:
		return ""
	case extension == ".c":
		return "c"
	case language == HIP || extension == ".C":
		return HIP
	}
	return ""
}

// programFlags returns our own flags, which come before the user's.
func (t *Toolchain) programFlags(driver Driver, args Arguments, ids []codeobject.TargetID, w workspace) ([]string, error) {
	var targets []isa.Target
	for _, id := range ids {
		target, err := id.Target()
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	flags, err := t.languageFlags(HIP, targets, args.Options(), w.lastingHeaders())
	if err != nil {
		return nil, err
	}
	hasC := slices.ContainsFunc(args, func(a Argument) bool { return a.Language == "c" })
	switch driver {
	case CC:
		flags = append(flags, optimisation)
		if !hasC { // clang would refuse it
			flags = append(flags, cxxStandard)
		}
	case HIPCC:
		flags = append(flags, "-O3", "-D"+onlyFixes)
	case Clang, ClangXX:
		flags = append(flags, "-D"+onlyFixes)
	}

	if args.Has("-M", "-MM") { // or the rule would be wrapped in a bundle
		flags = append(flags, "--cuda-host-only")
	}
	linksDeviceCode := args.Links() && args.Has("-fgpu-rdc", "--hip-link")
	if linksDeviceCode {
		flags = append(flags, "--hip-link")
	}
	// Without HIP to compile, clang would take a target and -fopenmp for a wish to offload OpenMP.
	hasHIP := slices.ContainsFunc(args, func(a Argument) bool { return a.Language == HIP })
	if hasHIP || linksDeviceCode || args.HasPrefix("@") {
		for _, id := range ids {
			flags = append(flags, "--offload-arch="+id.String())
			if strings.HasSuffix(id.Processor, "-generic") {
				flags = append(flags, "-mcode-object-version=6") // the first that has generic targets
			}
		}
	}
	return flags, nil
}

// hipLibraries returns a directory with the HIP libraries to link against.
func (t *Toolchain) hipLibraries(ctx context.Context, args Arguments, w workspace) (string, error) {
	root, err := t.HIPRoot()
	if err != nil {
		return "", err
	}
	if dir := installedLibraries(root); dir != "" {
		return dir, nil
	}
	libraries := []string{hipLibraryName}
	if args.Has("-lhiprtc") {
		libraries = append(libraries, "libhiprtc.so")
	}
	return string(w), t.WriteStandIns(ctx, root, string(w), libraries...)
}
