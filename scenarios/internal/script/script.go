// Package script runs scenarios written in Starlark.
//
// A function is added to the language by a call of [bind] in an init function, in a file of its own if it
// starts a topic. Times are integer nanoseconds and sizes are bytes; an argument may also be text with a unit.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/lib/json"
	"go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/sim"
)

// defaultMaxSteps stops a script that computes for ever, after some seconds.
const defaultMaxSteps = 500_000_000

// Script is a scenario that has been compiled. It may be run many times, and at once.
type Script struct {
	// Doc is the text with which the file begins.
	Doc string
	// Params are the parameters that it and the files that it loads declare under a literal name.
	Params []string

	name     string
	files    Files
	program  *starlark.Program
	dynamic  bool // it may declare other parameters
	compiler compiler
}

// The dialect is as near to Python as Starlark allows.
var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

func (f Files) parse(name string) (*syntax.File, error) {
	text, err := f.Text(name)
	if err != nil {
		return nil, err
	}
	tree, err := dialect.Parse(name, text, 0)
	switch {
	case err != nil && strings.Contains(text, "array.load("):
		err = fmt.Errorf("%w (load is a keyword; array.load_npy reads a file)", err)
	case err == nil && len(tree.Stmts) == 0:
		err = fmt.Errorf("%s is empty; `gfxsim show scale` prints a scenario to start from", name)
	}
	return tree, err
}

// Compile reads a scenario, and refuses bad syntax and undefined names.
func Compile(files Files, name string) (*Script, error) {
	tree, err := files.parse(name)
	if err != nil {
		return nil, err
	}
	s := &Script{name: name, files: files}
	s.describe(tree)
	s.program, err = compileTree(tree)
	return s, err
}

func compileTree(tree *syntax.File) (*starlark.Program, error) {
	addGates(tree)
	return starlark.FileProgram(tree, func(name string) bool {
		return name == "hip" || strings.HasPrefix(name, "<") || constants.Has(name) || bindings[""][name] != nil || slices.Contains(modules, name)
	})
}

// Host is what a running script needs from outside.
type Host struct {
	// Params holds the values given for parameters, as typed.
	Params   map[string]string
	MaxSteps uint64 // 0 is defaultMaxSteps
	Stdout   io.Writer
	// Opened, if set, is told of each file of the host that the script reads.
	Opened func(path string)
	// Start begins the simulation, when the script first needs it. The script may prefer a machine and some of its values.
	Start func(machine string, values []string) (*session.Session, error)

	trial bool // see Try
}

// run is one execution of a script.
type run struct {
	Host
	ctx       context.Context
	files     Files
	compiler  *compiler
	globals   starlark.StringDict
	loaded    map[string]starlark.StringDict // nil while a file is loading
	params    map[string]string              // as resolved
	machine   string
	preferred []string
	session   *session.Session // nil until started
	processes []*process
	footprint footprint
}

var (
	// modules are the global names that hold functions, besides hip.
	modules   = []string{"array", "machine"}
	constants = starlark.StringDict{
		"KiB": starlark.MakeInt(1 << 10), "MiB": starlark.MakeInt(1 << 20), "GiB": starlark.MakeInt(1 << 30),
		"us": starlark.MakeInt(1e3), "ms": starlark.MakeInt(1e6),
		"math": math.Module, "json": json.Module, "struct": starlark.NewBuiltin("struct", starlarkstruct.Make),
	}
)

// Run executes the script, then waits for the work that it has left on the GPUs.
// The caller closes the session that Start returned, and then calls release.
func (s *Script) Run(ctx context.Context, host Host) (release func(), err error) {
	r := &run{Host: host, ctx: ctx, files: s.files, compiler: &s.compiler, loaded: map[string]starlark.StringDict{}, params: map[string]string{}}
	r.files.opened, release = host.Opened, r.closeProcesses
	defer session.Recover(&err)
	if err := s.CheckParams(host.Params); err != nil {
		return release, err
	}
	r.globals = r.predeclared()
	thread := &starlark.Thread{Load: r.load, Print: func(_ *starlark.Thread, line string) { _, _ = fmt.Fprintln(host.Stdout, line) }}
	limit := cmp.Or(host.MaxSteps, defaultMaxSteps)
	r.footprint.due.Store(true)
	thread.SetMaxExecutionSteps(1) // so that OnMaxSteps sees every step
	thread.OnMaxSteps = func(t *starlark.Thread) {
		if t.Steps >= limit {
			t.Cancel(fmt.Sprintf("the script passed the limit of %d steps; if it is not looping for ever, raise --max-steps", limit))
		} else if err := r.footprint.check(t); err != nil {
			t.Cancel(err.Error())
		}
	}
	defer context.AfterFunc(ctx, func() { thread.Cancel(sim.ErrInterrupted.Error()) })()

	if _, err = s.program.Init(thread, r.globals); err != nil {
		if ctx.Err() != nil && !errors.Is(err, sim.ErrInterrupted) {
			return release, r.interrupted()
		}
		if host.trial && thread.Steps >= limit {
			return release, errUndecided
		}
		return release, locate(err)
	}
	known := slices.AppendSeq(slices.Clone(s.Params), maps.Keys(r.params))
	if err := unknownParam(host.Params, slices.Compact(slices.Sorted(slices.Values(known)))); err != nil {
		return release, fmt.Errorf("%s: %w", s.name, err)
	}
	if err := r.start(); err != nil {
		return release, err
	}
	return release, r.finishProcesses()
}

// errUndecided ends a trial that has found nothing wrong.
var errUndecided = errors.New("only a run can tell")

// Try runs the beginning of the script, where it declares its parameters and refuses odd ones, and has check look at the machine
// that it then asks for. It gives up, with no error, on a script that first computes for long or uses arrays, which may be files.
func (s *Script) Try(ctx context.Context, params map[string]string, check func(machine string, values []string) error) error {
	_, err := s.Run(ctx, Host{Params: params, MaxSteps: 100_000, Stdout: io.Discard, trial: true,
		Start: func(machine string, values []string) (*session.Session, error) {
			return nil, cmp.Or(check(machine, values), errUndecided)
		}})
	if errors.Is(err, errUndecided) || session.ExitStatus(err) == session.ExitFailed {
		return nil
	}
	return err
}

// interrupted explains an interrupt that came between two calls of the runtime.
func (r *run) interrupted() error {
	if r.session != nil {
		if waits := r.session.Node.Diagnose(); waits != "" {
			return fmt.Errorf("%w at %s\n%s", sim.ErrInterrupted, r.session.Node.Engine.Now().Rounded(), waits)
		}
	}
	return sim.ErrInterrupted
}

func (r *run) predeclared() starlark.StringDict {
	first := &process{run: r}
	r.processes = append(r.processes, first)
	globals := maps.Clone(constants)
	globals["hip"] = first
	maps.Copy(globals, first.functions(""))
	maps.Copy(globals, r.footprint.gates())
	for _, name := range modules {
		globals[name] = &starlarkstruct.Module{Name: name, Members: first.functions(name)}
	}
	return globals
}

// start begins the simulation if it has not begun.
func (r *run) start() (err error) {
	if r.session != nil {
		return nil
	}
	if r.session, err = r.Start(r.machine, r.preferred); err != nil {
		return &startError{err}
	}
	r.processes[0].rt = r.session.Runtime
	for name, value := range r.params {
		r.session.Report.SetParameter(name, value)
	}
	return nil
}

// startError is about the flags or the machine, not the line that happened to start the simulation.
type startError struct{ error }

func (e *startError) Unwrap() error { return e.error }

func (r *run) load(thread *starlark.Thread, name string) (starlark.StringDict, error) {
	name = beside(thread.CallFrame(0).Pos.Filename(), name)
	if globals, begun := r.loaded[name]; begun {
		if globals == nil {
			return nil, errors.New("the files load each other in a circle")
		}
		return globals, nil
	}
	r.loaded[name] = nil
	tree, err := r.files.parse(name)
	if err != nil {
		return nil, err
	}
	program, err := compileTree(tree)
	if err != nil {
		return nil, err
	}
	r.loaded[name], err = program.Init(thread, r.globals)
	return r.loaded[name], err
}

// locatedError is a script's error, worded as "file:line:column: message".
type locatedError struct {
	text  string
	cause error
}

func (e *locatedError) Error() string { return e.text }
func (e *locatedError) Unwrap() error { return e.cause }

func locate(err error) error {
	if start, ok := errors.AsType[*startError](err); ok {
		return start.error
	}
	var innermost *starlark.EvalError
	for e := err; e != nil; e = errors.Unwrap(e) {
		if eval, ok := e.(*starlark.EvalError); ok { //nolint:errorlint // the chain is walked here
			innermost = eval
		}
	}
	if innermost == nil {
		return err
	}
	const mostCallers = 4
	text, lines := strings.TrimPrefix(innermost.Msg, "Starlark computation cancelled: "), 0
	for _, frame := range slices.Backward(innermost.CallStack) {
		if frame.Pos.Line == 0 { // a built-in
			continue
		}
		lines++
		if lines == 1 {
			text = fmt.Sprintf("%v: %s", frame.Pos, text)
		} else if lines <= 1+mostCallers {
			text += fmt.Sprintf("\n  called from %v", frame.Pos)
		}
	}
	return &locatedError{text, err}
}
