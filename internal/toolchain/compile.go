package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/sim"
)

// MaxSourceSize bounds a source file.
const MaxSourceSize = 256 * sim.MiB

// Job is the compilation of one source into device code.
type Job struct {
	// File names the source. It is read unless Source is given; then it only names it in messages.
	File   string
	Source string
	// Language defaults to that of File's extension.
	Language Language
	Targets  []isa.Target
	// Features follows each target's name, as in ":xnack+".
	Features string
	// Prelude is read before the source, and does not shift its line numbers.
	Prelude string
	// Options go to clang after our own flags.
	Options []string
	// Reproducible leaves out the compiler's version, so that a patch release builds the same bytes.
	Reproducible bool
	// ListIncludes fills Result.Includes, for the first target.
	ListIncludes bool
}

// Result is the outcome of a compilation. Log and Commands are set when it fails, too.
type Result struct {
	// Code is a code object for one target, and a plain offload bundle for several.
	Code     []byte
	Log      string
	Commands []Command
	Includes []string
}

// Compile runs a job with the toolchain that Find chooses.
func Compile(ctx context.Context, job Job) (Result, error) {
	t, err := Find()
	if err != nil {
		return Result{}, fmt.Errorf("compiling %s: %w", job.name(), err)
	}
	return t.Compile(ctx, job)
}

// compilers bounds the compilers that run at once, over all jobs.
var compilers = make(chan struct{}, runtime.GOMAXPROCS(0))

// Compile builds a job's targets in parallel. A refused source gives a *CompileError, and an incomplete
// toolchain a *MissingError.
func (t *Toolchain) Compile(ctx context.Context, job Job) (Result, error) {
	if len(job.Targets) == 0 {
		return Result{}, errors.New("no target to compile for")
	}
	if err := t.checkTargets(job.Targets); err != nil {
		return Result{}, err
	}
	w, err := newWorkspace()
	if err != nil {
		return Result{}, err
	}
	defer w.remove()
	args, copied, err := t.arguments(&job, w)
	if err == nil && job.Language == OpenCL {
		args, err = t.adaptOpenCL(ctx, args, w)
	}
	if err != nil {
		return Result{}, err
	}

	n := len(job.Targets)
	bundle := make(codeobject.Bundle, n)
	logs := make([]string, n)
	errs := make([]error, n)
	var result Result
	var running sync.WaitGroup
	for i, target := range job.Targets {
		id, output := target.String()+job.Features, w.path(fmt.Sprint(i, ".hsaco"))
		command := slices.Concat(Command{t.Clang}, targetFlags(job.Language, id), args, Command{"-o", output})
		if job.ListIncludes && i == 0 && job.Language != Assembly {
			// Not -MMD, which clang 22 passes only to the host's half of HIP.
			command = append(command, "-Xclang", "-dependency-file", "-Xclang", w.path(dependencyFile), "-Xclang", "-MT", "-Xclang", "code")
		}
		result.Commands = append(result.Commands, command)
		running.Go(func() {
			compilers <- struct{}{}
			defer func() { <-compilers }()
			logs[i], errs[i] = command.run(ctx, "compiling "+job.name()+" for "+id)
			if errs[i] == nil {
				bundle[i].ID, errs[i] = codeobject.ParseTargetID(id)
			}
			if errs[i] == nil {
				bundle[i].Data, errs[i] = os.ReadFile(output)
			}
		})
	}
	running.Wait()

	rename := strings.NewReplacer(copied, job.name())
	result.Log = rename.Replace(strings.Join(slices.Compact(logs), ""))
	if err := cmp.Or(errs...); err != nil {
		if refusal := new(CompileError); errors.As(err, &refusal) {
			refusal.Log = rename.Replace(refusal.Log)
		}
		return result, err
	}
	if job.ListIncludes {
		result.Includes = job.includes(w, copied)
	}
	result.Code = bundle[0].Data
	if n > 1 {
		result.Code = bundle.Marshal()
	}
	return result, nil
}

func (job *Job) name() string { return cmp.Or(job.File, "source") }

func targetFlags(language Language, id string) Command {
	if language == HIP {
		return Command{"--offload-arch=" + id, "--cuda-device-only", "--no-gpu-bundle-output", "-fuse-cuid=none"}
	}
	return Command{"-target", "amdgcn-amd-amdhsa", "-mcpu=" + id}
}

// arguments returns all of the command line that is the same for each target, and the path of the
// source that clang reads.
func (t *Toolchain) arguments(job *Job, w workspace) (args Command, source string, err error) {
	if job.Language == "" {
		if job.Language, err = LanguageOf(job.File); err != nil {
			return nil, "", err
		}
	}
	source, text, err := job.copySource(w)
	if err != nil {
		return nil, "", err
	}
	if args, err = t.languageFlags(job.Language, job.Targets, job.Options, w.path("include")); err != nil {
		return nil, "", fmt.Errorf("compiling %s: %w", job.name(), err)
	}
	if job.Language == HIP {
		args = append(args, optimisation, cxxStandard)
	}
	if job.Language == OpenCL && mayPrint(job.Prelude+text, job.Options) {
		args = append(args, "-include", w.path("include/gfxsim_printf.h"))
	}
	// The copy must find the files beside the original, and its path must not reach the output.
	if job.Language == HIP || job.Language == OpenCL {
		args = append(args, "-iquote", filepath.Dir(job.File), "-ffile-prefix-map="+filepath.Dir(source)+"/=")
	} else {
		args = append(args, "-I", filepath.Dir(job.File))
	}
	// Line tables name the original, so that listings and profiles can read it.
	originalDir, _ := filepath.Split(job.File)
	args = append(args, "-fdebug-prefix-map="+filepath.Dir(source)+"/="+originalDir)
	if job.Reproducible {
		script, err := w.write("reproducible.ld", "OVERWRITE_SECTIONS { /DISCARD/ : { *(.comment) } }\n")
		if err != nil {
			return nil, "", err
		}
		pass := "-Xlinker"
		if job.Language == HIP {
			pass = "-Xoffload-linker"
		}
		args = append(args, pass, "--script="+script)
	}
	input := source
	if job.Prelude != "" {
		prelude, err := w.write("prelude", job.Prelude+"\n")
		if err != nil {
			return nil, "", err
		}
		if job.Language != Assembly {
			args = append(args, "-include", prelude)
		} else if input, err = w.write("main.s", fmt.Sprintf(".include %q\n.include %q\n", prelude, source)); err != nil {
			return nil, "", err
		}
	}
	return slices.Concat(args, job.Options, Command{"-x", string(job.Language), input}), source, nil
}

// copySource puts the source in the workspace, as clean UTF-8: the assembler refuses a byte order mark.
func (job *Job) copySource(w workspace) (path, text string, err error) {
	text = job.Source
	if text == "" && job.File != "" {
		if text, err = textfile.Read(job.File, MaxSourceSize); err != nil {
			return "", "", err
		}
	}
	if err := os.Mkdir(w.path("source"), 0o700); err != nil {
		return "", "", err
	}
	path, err = w.write(filepath.Join("source", filepath.Base(job.name())), text)
	return path, text, err
}

// mayPrint errs towards yes, which costs only an unused function in the code object.
func mayPrint(source string, options []string) bool {
	text := source + strings.Join(options, " ")
	return strings.Contains(text, "printf") || strings.Contains(text, "include")
}
