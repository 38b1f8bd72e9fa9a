// Command entries writes the shim's C entry points, their Go adaptors and the linker's version script.
//
// symbols.txt has each symbol's C prototype. The Go function that serves it must take the same arguments,
// after a *thread if it uses the simulation. An argument whose name starts with "out" must not be null.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

func main() {
	files, err := generate(".")
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(name, text, 0o666))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate returns the files for the shim in a directory, or none if its sources disagree.
func generate(dir string) (map[string][]byte, error) {
	symbols, symbolsErr := readSymbols(filepath.Join(dir, "symbols.txt"))
	functions, goErr := readGo(dir)
	inC, cErr := readC(dir)
	if err := errors.Join(symbolsErr, goErr, cErr); err != nil {
		return nil, err
	}
	if err := check(symbols, functions); err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(symbols), func(s symbol) bool { return inC[s.name] })
	adaptors, err := goSource(entries, functions)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{"entries_gen.go": adaptors, "entries_gen.c": cSource(entries, functions), "versions_gen.map": versionScript(symbols)}, nil
}

// apiName matches the functions that are meant to serve a symbol.
var apiName = regexp.MustCompile(`^(__)?hip(rtc)?[A-Z]`)

// check refuses a function that serves no symbol, and one whose signature is not its symbol's.
func check(symbols []symbol, functions map[string]function) (err error) {
	var served []string
	for _, s := range symbols {
		served = append(served, s.servedBy)
		f, ok := functions[s.servedBy]
		switch {
		case !ok && s.aliased:
			err = errors.Join(err, fmt.Errorf("symbols.txt: %s is served by %s, but there is no such function", s.name, s.servedBy))
		case !ok:
		case s.prototype == nil:
			err = errors.Join(err, fmt.Errorf("symbols.txt: %s needs its prototype, from AMD's header", s.name))
		case f.prototype.String() != s.prototype.String():
			err = errors.Join(err, fmt.Errorf("%s: %s is %v, but C calls it as %s%v", f.position, s.servedBy, f.prototype, s.name, s.prototype))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if apiName.MatchString(name) && !slices.Contains(served, name) {
			err = errors.Join(err, unknownSymbol(name, functions[name], served))
		}
	}
	return err
}

// unknownSymbol names the nearest symbol only, since there are hundreds.
func unknownSymbol(name string, f function, known []string) error {
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return fmt.Errorf("%s: symbols.txt has no %s; did you mean %s?", f.position, name, nearest)
	}
	return fmt.Errorf("%s: symbols.txt has no %s; add its prototype there", f.position, name)
}
