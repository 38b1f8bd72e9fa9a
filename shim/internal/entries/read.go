package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// prototype is a function's types, in the words of symbols.txt.
type prototype struct {
	parameters []string
	result     string
}

// status is the result of a function that returns hipError_t.
const status = "status"

func (p *prototype) String() string {
	return fmt.Sprintf("(%s) %s", strings.Join(p.parameters, ", "), p.result)
}

// symbol is a line of symbols.txt.
type symbol struct {
	name, node string
	servedBy   string
	aliased    bool
	prototype  *prototype // nil if it is not known
}

func (s symbol) perThread() bool { return strings.HasSuffix(s.name, "_spt") }

var symbolLine = regexp.MustCompile(`^(\w+)(\(([\w, ]*)\) ?(\w*))?(?: ?= (\w+))?$`)

func readSymbols(path string) (all []symbol, err error) {
	text, err := os.ReadFile(path)
	node, known := "", map[string]*prototype{}
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		m := symbolLine.FindStringSubmatch(line)
		switch {
		case line == "":
			continue
		case line[0] == '[':
			node = strings.Trim(line, "[]")
			continue
		case m == nil:
			return nil, fmt.Errorf("%s:%d: write NAME(PARAMETERS) RESULT = OTHER", path, i+1)
		}
		name := m[1]
		signature := m[2]
		parameters := m[3]
		result := m[4]
		other := m[5]
		if _, twice := known[name]; twice {
			return nil, fmt.Errorf("%s:%d: %s is listed twice", path, i+1, name)
		}
		s := symbol{name: name, node: node, servedBy: cmp.Or(other, strings.TrimSuffix(name, "_spt")), aliased: other != ""}
		if signature != "" {
			s.prototype = &prototype{strings.Fields(strings.ReplaceAll(parameters, ",", " ")), cmp.Or(result, status)}
		} else if s.perThread() {
			s.prototype = known[s.servedBy]
		}
		known[name] = s.prototype
		all = append(all, s)
	}
	return all, err
}

// function is one that Go defines.
type function struct {
	position       token.Position
	threaded       bool
	names, goTypes []string
	prototype      *prototype
}

// The Go types that stand for C's. Any pointer is a ptr too.
var (
	parameterTypes = map[string]string{
		"ptr": "ptr", "handle": "ptr", "uintptr": "ptr", "unsafe.Pointer": "ptr",
		"sizeT": "i64", "int": "i64", "uint64": "i64", "int32": "i32", "uint32": "i32", "uint16": "i16", "uint8": "i8",
		"dim3": "dim3", "extent": "extent", "pitchedPtr": "pitched", "location": "location", "ipcHandle": "ipc",
	}
	resultTypes = map[string]string{"error": status, "rtcResult": "rtc", "unsafe.Pointer": "text", "handle": "ptr", "int32": "i32"}
)

func readGo(dir string) (map[string]function, error) {
	all, positions := map[string]function{}, token.NewFileSet()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range paths {
		if filepath.Base(path) == "entries_gen.go" {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok && d.Recv == nil {
				all[d.Name.Name] = describe(d.Type, positions.Position(d.Pos()))
			}
		}
	}
	return all, nil
}

// describe keeps the name of a type that C has no form of, so that it matches no prototype.
func describe(signature *ast.FuncType, position token.Position) function {
	f := function{position: position, prototype: &prototype{result: "void"}}
	for i, field := range signature.Params.List {
		goType := types.ExprString(field.Type)
		if goType == "*thread" && i == 0 {
			f.threaded = true
			continue
		}
		cType := cmp.Or(parameterTypes[goType], "Go's "+goType)
		if strings.HasPrefix(goType, "*") && goType != "*thread" {
			cType = "ptr"
		}
		for _, name := range field.Names {
			f.names = append(f.names, name.Name)
			f.goTypes = append(f.goTypes, goType)
			f.prototype.parameters = append(f.prototype.parameters, cType)
		}
	}
	if n := signature.Results.NumFields(); n == 1 {
		goType := types.ExprString(signature.Results.List[0].Type)
		f.prototype.result = cmp.Or(resultTypes[goType], "Go's "+goType)
	} else if n > 1 {
		f.prototype.result = "several results"
	}
	return f
}

var cDefinition = regexp.MustCompile(`(?m)^\w[\w *]*\b(\w+)\(`)

// readC returns the names of the functions that hand-written C defines.
func readC(dir string) (map[string]bool, error) {
	defined := map[string]bool{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.c"))
	for _, path := range paths {
		if filepath.Base(path) == "entries_gen.c" {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, m := range cDefinition.FindAllSubmatch(text, -1) {
			defined[string(m[1])] = true
		}
	}
	return defined, nil
}
