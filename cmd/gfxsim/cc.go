package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

func init() { commands = append(commands, ccCommand) }

// ccOptions is a command line of `gfxsim cc`.
type ccOptions struct {
	targets    targetFlags
	output     string
	deviceOnly bool
	verbose    bool
	clang      []string
}

func ccCommand() *cobra.Command {
	var o ccOptions
	cmd := &cobra.Command{
		Use:   "cc [flags] [CLANG OPTIONS] FILE...",
		Short: "Compile HIP, OpenCL C or assembly for a machine",
		Long: `Compile with an installed ROCm or plain clang.

A .cl or .s file becomes a code object, NAME.hsaco. HIP files (.hip, .cpp) become
a program for "gfxsim exec", or a code object if the output ends in .hsaco or .co.
Options that are not listed here go to clang.`,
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
			return o.run(cmd, cmd.Flags().Args())
		},
	}
	o.targets.add(cmd)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVar(&o.deviceOnly, "device-only", false, "make a code object from HIP, whatever the output's name")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "print the command lines sent to clang")
	return cmd
}

// clangTakesValue lists the options whose value may be the next word, which is then not a source file.
var clangTakesValue = strings.Fields(`-D -U -I -L -l -z -include -isystem -iquote -idirafter -mllvm
	-Xclang -Xlinker -Xarch_device -Xarch_host -Xoffload-linker -MF -MT -MQ -rpath`)

// splitClangOptions separates our own flags, and the files, from the options meant for clang.
func splitClangOptions(flags *pflag.FlagSet, args []string) (ours, clang []string) {
	for len(args) > 0 {
		arg, words := args[0], 1
		name, _, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := flags.Lookup(name)
		if len(arg) == 2 && len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		} else if !strings.HasPrefix(arg, "--") {
			flag = nil
		}
		switch {
		case arg == "--":
			return ours, append(clang, args[1:]...)
		case !strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "-o") && len(arg) > 2:
			ours = append(ours, arg)
		case flag != nil:
			if flag.NoOptDefVal == "" && !joined {
				words = min(2, len(args))
			}
			ours = append(ours, args[:words]...)
		case strings.HasPrefix(arg, "--offload-arch="):
			ours = append(ours, "--target="+strings.TrimPrefix(arg, "--offload-arch="))
		default:
			if slices.Contains(clangTakesValue, arg) {
				words = min(2, len(args))
			}
			clang = append(clang, args[:words]...)
		}
		args = args[words:]
	}
	return ours, clang
}

func (o *ccOptions) run(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("cc needs a file to compile: .hip, .cpp, .cl or .s")
	}
	targets, features, err := o.targets.forCompiler()
	if err != nil {
		return err
	}
	if err := o.chooseOutput(files); err != nil {
		return err
	}
	tools, err := toolchain.Find()
	if err != nil {
		return err
	}

	var result toolchain.Result
	if o.deviceOnly {
		result, err = tools.Compile(cmd.Context(), toolchain.Job{File: files[0], Targets: targets, Features: features, Options: o.clang})
	} else {
		result, err = tools.Build(cmd.Context(), toolchain.Program{Inputs: files, Output: o.output, Targets: targets, Features: features, Options: o.clang})
	}
	if o.verbose {
		for _, command := range result.Commands {
			fmt.Fprintln(cmd.ErrOrStderr(), command)
		}
	}
	switch {
	case err != nil && undefinedMain.MatchString(result.Log):
		return fmt.Errorf("%w\nfor kernels with no host program, pass --device-only", err)
	case err != nil:
		return err
	}
	_, _ = io.WriteString(cmd.ErrOrStderr(), result.Log)
	if o.deviceOnly {
		return os.WriteFile(o.output, result.Code, 0o666)
	}
	return nil
}

var (
	definesMain   = regexp.MustCompile(`\bmain\s*\(`)
	undefinedMain = regexp.MustCompile(`undefined (reference to .|symbol: )main\b`)
)

// chooseOutput decides between a code object and a program, and names it.
func (o *ccOptions) chooseOutput(files []string) error {
	language, unknown := toolchain.LanguageOf(files[0])
	for _, file := range files {
		l, err := toolchain.LanguageOf(file)
		if err != nil && !linkable.MatchString(file) {
			return err
		}
		o.deviceOnly = o.deviceOnly || err == nil && l != toolchain.HIP
	}
	extension := ""
	switch ext := filepath.Ext(o.output); {
	case o.deviceOnly, ext == ".hsaco", ext == ".co":
		o.deviceOnly = true
	case slices.Contains(o.clang, "-c"):
		extension = ".o"
	case slices.Contains(o.clang, "-shared"):
		extension = ".so"
	case o.output == "" && len(files) == 1 && language == toolchain.HIP:
		text, err := textfile.Read(files[0], toolchain.MaxSourceSize)
		if err != nil {
			return err
		}
		o.deviceOnly = !definesMain.MatchString(text)
	}
	if o.deviceOnly {
		if len(files) > 1 || unknown != nil {
			return fmt.Errorf("a code object is made from one source file, not from %s", strings.Join(files, ", "))
		}
		if extension = ".hsaco"; slices.Contains(o.clang, "-S") {
			extension = ".s"
		}
	}
	o.output = cmp.Or(o.output, strings.TrimSuffix(filepath.Base(files[0]), filepath.Ext(files[0]))+extension)

	existing, _ := os.Stat(o.output)
	for _, file := range files {
		input, err := os.Stat(file)
		if err != nil {
			return err
		}
		if existing != nil && os.SameFile(input, existing) {
			return fmt.Errorf("the output %s would overwrite an input; name another with -o", o.output)
		}
	}
	return nil
}

var linkable = regexp.MustCompile(`\.(o|a|so[.\d]*)$`)
