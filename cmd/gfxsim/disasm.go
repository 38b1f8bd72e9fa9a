package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
)

func init() { commands = append(commands, disasmCommand) }

func disasmCommand() *cobra.Command {
	var targets targetFlags
	var kernel string
	cmd := &cobra.Command{
		Use:   "disasm FILE|WORKLOAD",
		Short: "List the instructions and resources of kernels",
		Long: `List GPU code as the simulator decodes it, in LLVM's syntax.

FILE is a code object, an offload bundle, a HIP program or library, or a source
file, which is compiled first. Of code for several targets, the machine's is listed.`,
		Example: `  gfxsim disasm matmul --machine mi210
  gfxsim disasm ./app --kernel scale`,
		Args: oneArg("a file or a workload's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			objects, err := readObjects(cmd, args[0], &targets)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			return errors.Join(listObjects(out, objects, kernel), out.Flush())
		},
	}
	targets.add(cmd)
	cmd.Flags().StringVar(&kernel, "kernel", "", "list only the kernel of this `name`")
	cmd.Flags().BoolP("lines", "g", false, "compile a source file with line tables, so that its lines are listed")
	return cmd
}

func readObjects(cmd *cobra.Command, name string, targets *targetFlags) ([]*codeobject.Object, error) {
	ids, err := targets.ids()
	if err != nil {
		return nil, err
	}
	file, err := readCode(cmd, name, targets)
	if err != nil {
		return nil, err
	}
	bundles, err := codeobject.Bundles(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	asked := slices.ContainsFunc([]string{"target", "machine", "set"}, cmd.Flags().Changed)
	var objects []*codeobject.Object
	for _, bundle := range bundles {
		for _, id := range ids {
			entry, err := bundle.Select(id)
			if len(bundle) == 1 && !asked {
				entry = bundle[0]
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w; choose with --target or --machine", name, err)
			}
			o, err := codeobject.Parse(entry.Data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// readCode returns a file, what a source file compiles to, or a workload's kernels.
func readCode(cmd *cobra.Command, name string, flags *targetFlags) ([]byte, error) {
	if info, err := os.Stat(name); (err != nil || info.IsDir()) && workloads.Find(name) != nil {
		return workloads.Find(name).Code(), nil
	}
	if _, err := toolchain.LanguageOf(name); err != nil {
		return codeobject.ReadFile(name)
	}
	targets, features, err := flags.forCompiler()
	if err != nil {
		return nil, err
	}
	var options []string
	if lines, _ := cmd.Flags().GetBool("lines"); lines {
		options = []string{"-gline-tables-only"}
	}
	result, err := toolchain.Compile(cmd.Context(), toolchain.Job{File: name, Targets: targets, Features: features, Options: options})
	return result.Code, err
}

// listObjects lists everything, or one kernel from whichever objects have it.
func listObjects(w io.Writer, objects []*codeobject.Object, kernel string) error {
	var missing []error
	for _, o := range objects {
		target, err := o.ID.Target()
		if err != nil {
			return err
		}
		var only *codeobject.Kernel
		if kernel != "" {
			if only, err = o.Kernel(kernel); err != nil {
				missing = append(missing, err)
				continue
			}
		}
		fmt.Fprintf(w, "// %v, code object version %d, kernels: %d\n", o.ID, o.Version, len(o.Kernels))
		lines, err := codeobject.ReadLines(o.File)
		if err != nil {
			fmt.Fprintf(w, "// no source lines: %v\n", err)
		}
		listObject(w, o, target, only, &sourceLister{table: lines, files: map[string][]string{}})
	}
	if len(missing) < len(objects) {
		return nil
	}
	return errors.Join(missing...)
}

func listObject(w io.Writer, o *codeobject.Object, target isa.Target, only *codeobject.Kernel, source *sourceLister) {
	// Functions do not say what waves they are for, so they take their kernels'.
	waveSize := target.DefaultWaveSize()
	kernels, labels := map[uint64]*codeobject.Kernel{}, map[uint64][]string{}
	for _, k := range o.Kernels {
		kernels[k.Entry()], waveSize = k, k.Descriptor.WaveSize()
	}
	for _, s := range o.Symbols {
		labels[s.Offset] = append(labels[s.Offset], s.Name)
	}
	for function, code := range o.Functions() {
		k := kernels[function.Offset]
		if only != nil && k != only {
			continue
		}
		if k != nil {
			waveSize = k.Descriptor.WaveSize()
			describeKernel(w, k, target)
		} else {
			fmt.Fprintf(w, "\n// function %s\n", cmp.Or(codeobject.Demangle(function.Name), "with no name"))
		}
		source.last = codeobject.Position{}
		for line := range isa.Disassemble(target, waveSize, code, function.Offset) {
			for _, label := range labels[line.Address] {
				fmt.Fprintf(w, "%s:\n", label)
			}
			source.list(w, line.Address)
			fmt.Fprintf(w, "  %v\n", line)
		}
	}
}

// sourceLister puts each source line, as a comment, before the instructions that came from it.
type sourceLister struct {
	table *codeobject.LineTable
	files map[string][]string
	last  codeobject.Position
}

func (s *sourceLister) list(w io.Writer, offset uint64) {
	at := s.table.At(offset)
	if at.Line == 0 || at == s.last {
		return
	}
	s.last = at
	lines, known := s.files[at.Path()]
	if !known {
		text, _ := codeobject.ReadFile(at.Path()) // a file that has gone leaves only its name
		lines = strings.Split(string(text), "\n")
		s.files[at.Path()] = lines
	}
	comment := "// " + at.String()
	if at.Line > 0 && at.Line <= len(lines) {
		comment += "  " + strings.TrimSpace(lines[at.Line-1])
	}
	fmt.Fprintln(w, strings.TrimSpace(comment))
}

func describeKernel(w io.Writer, k *codeobject.Kernel, target isa.Target) {
	d := &k.Descriptor
	fmt.Fprintf(w, "\n// kernel %s\n//   wave%d, %d VGPRs, %d AGPRs, %d SGPRs, %d B of LDS, %d B of scratch, %d B of arguments\n",
		codeobject.Demangle(k.Name), d.WaveSize(), d.AccumOffset(target), d.AGPRs(target), d.SGPRs(target),
		d.GroupSegmentSize, d.PrivateSegmentSize, k.KernargSize)
	for _, arg := range k.ExplicitArgs() {
		text := fmt.Sprintf("//   %#02x: %d B, %s %s %s", arg.Offset, arg.Size, arg.Kind, arg.TypeName, arg.Name)
		fmt.Fprintln(w, strings.TrimRight(text, " "))
	}
}
