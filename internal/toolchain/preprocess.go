package toolchain

import (
	"context"
	"slices"
	"strings"
)

// Preprocess runs clang on a job's file for its first target, with options that make no code, such as -E or -M.
// Unlike Compile it reads the file in place, so that what it prints names no temporary file.
func (t *Toolchain) Preprocess(ctx context.Context, job Job, streams Streams) (Result, error) {
	w, err := newWorkspace()
	if err != nil {
		return Result{}, err
	}
	defer w.remove()
	flags, err := t.languageFlags(job.Language, job.Targets, job.Options, w.lastingHeaders())
	if err != nil {
		return Result{}, err
	}
	id := job.Targets[0].String() + job.Features
	target := targetFlags(job.Language, id)
	if job.Language == HIP {
		flags = append(flags, optimisation, cxxStandard)
		if ParseArguments(job.Options).Has("-M", "-MM") { // clang 22 lists them only for the host's half
			target = Command{"--offload-arch=" + id, "--cuda-host-only"}
		}
	}
	command := slices.Concat(Command{t.Clang, "-Qunused-arguments"}, target, flags, job.Options, Command{"-x", string(job.Language), notAFlag(job.File)})
	log, err := command.runWith(ctx, "preprocessing "+job.File, streams)
	return Result{Log: log, Commands: []Command{command}}, err
}

// SplitDependencies takes -MD, -MMD and their options out of a command line that makes output.
// With rule in their place, Preprocess writes the same file. It is nil if no such file is asked for.
func (args Arguments) SplitDependencies(output, defaultFile string) (rest Arguments, rule []string) {
	for _, a := range args {
		switch option := a.Words[0]; {
		case option == "-MD" || option == "-MMD":
			rule = append(rule, strings.TrimSuffix(option, "D"))
		case strings.HasPrefix(option, "-M"):
			rule = append(rule, a.Words...)
		default:
			rest = append(rest, a)
		}
	}
	if !args.Has("-MD", "-MMD") {
		return rest, nil
	}
	if !args.HasPrefix("-MF") {
		rule = append(rule, "-MF", defaultFile)
	}
	if !args.HasPrefix("-MT") && !args.HasPrefix("-MQ") {
		rule = append(rule, "-MQ", output)
	}
	return rest, rule
}
