// Bundle builds the kernels that the repository commits, so that users need no compiler:
//
//	//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle [flags] SOURCE|DIRECTORY...
//
// Each source becomes one compressed offload bundle, NAME.hsaco, beside it. The bytes depend only on
// the source, the major versions of clang and the device libraries.
//
// A source is built for every target, unless a comment line in it says otherwise. Another may add
// options for clang:
//
//	// targets: gfx701 gfx90a+
//	// options: -O0
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// clangFor returns a target's compiler. It is fixed, because another version generates other code.
func clangFor(t isa.Target) string {
	if strconv.Itoa(t.Features().OldestClang) < llvm.FittedVersion {
		return "clang-" + llvm.FittedVersion
	}
	return "clang-" + llvm.Version
}

var (
	targets = flag.String("targets", "gfx700+", "targets of sources that name none; a final + adds the later ones")
	prelude = flag.String("prelude", "", "`file` to read before each source, such as assembly macros")
	output  = flag.String("o", "", "output `file`, for a single source")
)

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	sources, err := expand(args)
	if err != nil {
		return err
	}
	if len(sources) == 0 || *output != "" && len(sources) > 1 {
		return errors.New("give at least one source, and with -o exactly one")
	}
	errs := make([]error, len(sources))
	var running sync.WaitGroup
	for i, source := range sources {
		running.Go(func() { errs[i] = build(source) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// expand replaces each directory by the sources in it.
func expand(args []string) ([]string, error) {
	var sources []string
	for _, arg := range args {
		info, err := os.Stat(arg)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			sources = append(sources, arg)
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			path := filepath.Join(arg, entry.Name())
			if _, err := toolchain.LanguageOf(path); err == nil && path != filepath.Clean(*prelude) {
				sources = append(sources, path)
			}
		}
	}
	return sources, nil
}

func build(source string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	job := toolchain.Job{File: source, Options: strings.Fields(directive(text, "options", "")), Reproducible: true}
	if job.Targets, err = parseTargets(directive(text, "targets", *targets)); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if *prelude != "" {
		shared, err := os.ReadFile(*prelude)
		if err != nil {
			return err
		}
		job.Prelude = string(shared)
	}
	bundle, errs := make(codeobject.Bundle, len(job.Targets)), make([]error, len(job.Targets))
	var running sync.WaitGroup
	for i, target := range job.Targets {
		running.Go(func() {
			bundle[i].ID = codeobject.TargetID{Processor: target.String()}
			bundle[i].Data, errs[i] = compile(job, target)
		})
	}
	running.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	compressed, err := codeobject.Compress(bundle.Marshal())
	if err != nil {
		return err
	}
	path := *output
	if path == "" {
		path = strings.TrimSuffix(source, filepath.Ext(source)) + ".hsaco"
	}
	return os.WriteFile(path, compressed, 0o644)
}

// compile returns a job's code object for one target.
func compile(job toolchain.Job, target isa.Target) ([]byte, error) {
	tools, err := toolchain.Open(clangFor(target))
	if err != nil {
		return nil, err
	}
	job.Targets = []isa.Target{target}
	result, err := tools.Compile(context.Background(), job)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, result.Log)
	if _, err := codeobject.Parse(result.Code); err != nil {
		return nil, fmt.Errorf("%s for %v: %w", job.File, target, err)
	}
	return result.Code, nil
}

// directive returns the value of a comment line "// name: value".
func directive(source []byte, name, otherwise string) string {
	if m := regexp.MustCompile(`(?m)^(?://|;) *` + name + `:(.*)$`).FindSubmatch(source); m != nil {
		return string(m[1])
	}
	return otherwise
}

func parseTargets(list string) ([]isa.Target, error) {
	var chosen []isa.Target
	for _, word := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		name, andLater := strings.CutSuffix(word, "+")
		first, err := isa.ParseTarget(name)
		if err != nil {
			return nil, err
		}
		for _, t := range isa.Targets() {
			if t == first || andLater && t > first {
				chosen = append(chosen, t)
			}
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}
