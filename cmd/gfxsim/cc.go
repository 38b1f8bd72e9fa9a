package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

func init() { commands = append(commands, ccCommand) }

// ccOptions is a command line of `gfxsim cc`.
type ccOptions struct {
	targets    targetFlags
	output     string
	deviceOnly bool
	verbose    bool
	clang      []string // the files, and the options that are not ours
}

func ccCommand() *cobra.Command {
	var o ccOptions
	cmd := &cobra.Command{
		Use:   "cc [flags] [CLANG OPTIONS] FILE...",
		Short: "Compile HIP, OpenCL C or assembly for a machine",
		Long: `Compile with an installed ROCm or plain clang.

A .cl or .s file becomes a code object, NAME.hsaco. HIP files (.hip, .cpp) become
a program for "gfxsim exec", or a code object if the output ends in .hsaco or .co.
Options that are not listed here go to clang, and hipcc's usual ones work.
For a Makefile or CMake, see "gfxsim sdk".`,
		Example: `  gfxsim cc scale.cl
  gfxsim cc --machine mi210 -O3 -DN=64 app.hip -o app
  gfxsim cc --target gfx90a,gfx942 scale.hip -o scale.hsaco`,
		DisableFlagParsing: true, // most of the options are clang's
		RunE: func(cmd *cobra.Command, args []string) error {
			var ours []string
			ours, o.clang = splitClangOptions(cmd.Flags(), args)
			if err := cmd.Flags().Parse(ours); err != nil {
				return err
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			return o.run(cmd)
		},
	}
	o.targets.add(cmd)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVar(&o.deviceOnly, "device-only", false, "make a code object from HIP, whatever the output's name")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "print the command lines sent to clang")
	return cmd
}

// splitClangOptions separates our own flags from the files and the options meant for clang.
func splitClangOptions(flags *pflag.FlagSet, args []string) (ours, clang []string) {
	for len(args) > 0 {
		arg, words := args[0], 1
		name, _, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		var flag *pflag.Flag
		if strings.HasPrefix(arg, "--") {
			flag = flags.Lookup(name)
		} else if len(name) == 1 && arg == "-"+name {
			flag = flags.ShorthandLookup(name)
		}
		switch {
		case arg == "--":
			return ours, append(clang, args[1:]...)
		case arg == "--genco": // hipcc's name for it
			ours = append(ours, "--device-only")
		case strings.HasPrefix(arg, "-o") && len(arg) > len("-o"):
			ours = append(ours, arg)
		case flag != nil:
			if flag.NoOptDefVal == "" && !joined {
				words = min(2, len(args))
			}
			ours = append(ours, args[:words]...)
		default:
			if toolchain.TakesValue(arg) {
				words = min(2, len(args))
			}
			clang = append(clang, args[:words]...)
		}
		args = args[words:]
	}
	return ours, clang
}

func (o *ccOptions) run(cmd *cobra.Command) error {
	if len(o.targets.names) > 0 {
		o.clang = append(o.clang, "--offload-arch="+strings.Join(o.targets.names, ","))
	}
	args := toolchain.ParseArguments(o.clang)
	asksClang := args.Has("--version", "-dumpversion", "-dumpmachine") || args.HasPrefix("-print-") || args.HasPrefix("@")
	if len(args.Inputs()) == 0 && !asksClang {
		return errors.New("cc needs a file to compile: .hip, .cpp, .cl or .s")
	}
	config, err := o.targets.machine.Config()
	if err != nil {
		return err
	}
	if err := o.chooseOutput(args); err != nil {
		return err
	}
	tools, err := toolchain.Find()
	if err != nil {
		return err
	}

	var result toolchain.Result
	streams := toolchain.Streams{Stdin: os.Stdin, Stdout: cmd.OutOrStdout()}
	if o.deviceOnly {
		result, err = o.compileCodeObject(cmd.Context(), tools, args, config.GPU.Target, streams)
	} else {
		result, err = tools.Build(cmd.Context(), toolchain.Program{Output: o.output, Targets: []isa.Target{config.GPU.Target}, Options: o.clang, Streams: streams})
	}
	if o.verbose {
		for _, command := range result.Commands {
			fmt.Fprintln(cmd.ErrOrStderr(), command)
		}
	}
	switch {
	case err != nil && undefinedMain().MatchString(result.Log):
		return fmt.Errorf("%w\nfor kernels with no host program, pass --device-only", err)
	case err != nil:
		return err
	}
	_, err = io.WriteString(cmd.ErrOrStderr(), result.Log)
	return err
}

// compileCodeObject compiles the one input for the GPU alone.
func (o *ccOptions) compileCodeObject(ctx context.Context, tools *toolchain.Toolchain, args toolchain.Arguments, native isa.Target,
	streams toolchain.Streams) (result toolchain.Result, err error) {
	args, ids, note, err := args.Targets([]codeobject.TargetID{{Processor: native.String()}})
	if err != nil {
		return result, err
	}
	input := args.Inputs()[0]
	job := toolchain.Job{File: input.Words[0], Language: languageOf(input), Options: args.Options()}
	if job.Targets, job.Features, err = shareFeatures(ids); err != nil {
		return result, err
	}
	if args.MakesNoCode() {
		if o.output != "" {
			job.Options = append(job.Options, "-o", o.output)
		}
		return tools.Preprocess(ctx, job, streams)
	}

	args, rule := args.SplitDependencies(o.output, withExtension(o.output, ".d"))
	job.Options = args.Options()
	if result, err = tools.Compile(ctx, job); err != nil {
		return result, err
	}
	result.Log = note + result.Log
	if rule != nil && job.Language != toolchain.Assembly { // which has no preprocessor
		job.Options = append(job.Options, rule...)
		if _, err := tools.Preprocess(ctx, job, streams); err != nil {
			return result, err
		}
	}
	if o.output == standardStream {
		_, err = streams.Stdout.Write(result.Code)
		return result, err
	}
	return result, os.WriteFile(o.output, result.Code, 0o666)
}

// standardStream stands for standard input or output in place of a file.
const standardStream = "-"

var (
	definesMain   = lazy.Regexp(`\bmain\s*\(`)
	undefinedMain = lazy.Regexp(`undefined (reference to .|symbol: )main\b`)
	forTheHost    = lazy.Regexp(`\.([cCh]|hpp|hipi|o|obj|lo|a|so[.\d]*)$`)
)

// languageOf returns an input's language, or "" if it is none of the GPU's.
func languageOf(input toolchain.Argument) toolchain.Language {
	byName, _ := toolchain.LanguageOf(input.Words[0])
	return cmp.Or(input.Language, byName)
}

func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// chooseOutput decides between a code object and a program, and names it unless clang should.
func (o *ccOptions) chooseOutput(args toolchain.Arguments) error {
	inputs := args.Inputs()
	if len(inputs) == 0 {
		return nil
	}
	if err := o.chooseKind(args); err != nil {
		return err
	}
	name := withExtension(filepath.Base(inputs[0].Words[0]), "")
	switch {
	case o.output != "" || args.MakesNoCode():
	case o.deviceOnly && args.Has("-S"):
		o.output = name + ".s"
	case o.deviceOnly:
		o.output = name + ".hsaco"
	case args.Links() && args.Has("-shared"):
		o.output = name + ".so"
	case args.Links() && name != standardStream:
		o.output = name
	}

	existing, _ := os.Stat(o.output)
	for _, input := range inputs {
		if input.Words[0] == standardStream {
			continue
		}
		info, err := os.Stat(input.Words[0])
		if err != nil {
			return err
		}
		if existing != nil && os.SameFile(info, existing) {
			return fmt.Errorf("the output %s would overwrite an input; name another with -o", o.output)
		}
	}
	return nil
}

// chooseKind sets deviceOnly if the output is a code object.
func (o *ccOptions) chooseKind(args toolchain.Arguments) error {
	inputs := args.Inputs()
	var files []string
	for _, input := range inputs {
		file := input.Words[0]
		files = append(files, file)
		switch languageOf(input) {
		case toolchain.OpenCL, toolchain.Assembly, toolchain.PreprocessedAssembly:
			o.deviceOnly = true
		case "":
			if _, err := toolchain.LanguageOf(file); !forTheHost().MatchString(file) {
				return err
			}
		case toolchain.HIP:
		}
	}
	if slices.Contains([]string{".hsaco", ".co"}, filepath.Ext(o.output)) {
		o.deviceOnly = true
	}
	loneSource := len(files) == 1 && files[0] != standardStream && languageOf(inputs[0]) == toolchain.HIP
	if !o.deviceOnly && loneSource && o.output == "" && !args.Has("-c", "-shared") && !args.MakesNoCode() {
		text, err := textfile.Read(files[0], toolchain.MaxSourceSize)
		if err != nil {
			return err
		}
		o.deviceOnly = !definesMain().MatchString(text)
	}
	if o.deviceOnly && (len(files) > 1 || languageOf(inputs[0]) == "") {
		return fmt.Errorf("a code object is made from one source file, not from %s", strings.Join(files, ", "))
	}
	return nil
}
