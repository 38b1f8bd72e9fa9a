// Bundle builds the kernels that the repository commits, so that users need no compiler:
//
//	//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle [flags] SOURCE|DIRECTORY...
//
// Each source becomes one compressed offload bundle, NAME.hsaco, beside it. The bytes depend only on
// the source, the major version of clang and the device libraries.
//
// A source is built for every target, unless a comment line in it says otherwise. Another may add
// options for clang:
//
//	// targets: gfx701 gfx90a+
//	// options: -O0
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// clang is fixed, because another version generates other code.
const clang = "clang-19"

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
	tools, err := toolchain.Open(clang)
	if err != nil {
		return err
	}
	errs := make([]error, len(sources))
	var running sync.WaitGroup
	for i, source := range sources {
		running.Go(func() { errs[i] = build(tools, source) })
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

func build(tools *toolchain.Toolchain, source string) error {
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
	result, err := tools.Compile(context.Background(), job)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, result.Log)
	bundles, err := codeobject.Bundles(result.Code)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for _, entry := range bundles[0] {
		if _, err := codeobject.Parse(entry.Data); err != nil {
			return fmt.Errorf("%s for %v: %w", source, entry.ID, err)
		}
	}
	compressed, err := codeobject.Compress(bundles[0].Marshal())
	if err != nil {
		return err
	}
	path := *output
	if path == "" {
		path = strings.TrimSuffix(source, filepath.Ext(source)) + ".hsaco"
	}
	return os.WriteFile(path, compressed, 0o644)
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
