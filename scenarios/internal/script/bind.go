package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// binding is a function of the language. It may return a nil value for None.
type binding func(c *call) (starlark.Value, error)

// bindings holds the functions by owner, then name.
var bindings = map[string]map[string]binding{}

// bind adds a function: a global ("check"), a module's ("hip.malloc", "array.zeros"),
// or a method of the handles of a kind ("module.kernel").
func bind(name string, f binding) {
	dot := strings.LastIndexByte(name, '.')
	owner := name[:max(dot, 0)]
	if bindings[owner] == nil {
		bindings[owner] = map[string]binding{}
	}
	bindings[owner][name[dot+1:]] = f
}

// call is one call of a binding.
type call struct {
	*process                // c.rt is its runtime, started for every function of hip
	self     starlark.Value // a method's receiver
	name     string
	thread   *starlark.Thread
	args     starlark.Tuple
	kwargs   []starlark.Tuple
}

// unpack reads the arguments as starlark.UnpackArgs does: names, with ? if optional, alternate with destinations.
// Besides Go's basic types, these may be *size, *duration, *pointer, *memoryArg and *ref[T].
func (c *call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

// path resolves a file's name against the directory of the calling script.
func (c *call) path(name string) string { return beside(c.thread.CallFrame(1).Pos.Filename(), name) }

// function returns a binding as a value, or nil if there is none of that name.
func (p *process) function(owner, name string, self starlark.Value) starlark.Value {
	f := bindings[owner][name]
	if f == nil {
		return nil
	}
	if owner != "" {
		name = owner + "." + name
	}
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if owner == "array" && p.trial {
			return nil, errUndecided
		}
		if owner == "hip" {
			if err := p.start(); err != nil {
				return nil, err
			}
		}
		v, err := f(&call{p, self, name, t, args, kwargs})
		if v == nil || err != nil {
			return starlark.None, err
		}
		return v, nil
	})
}

func (p *process) functions(owner string) starlark.StringDict {
	all := starlark.StringDict{}
	for name := range bindings[owner] {
		all[name] = p.function(owner, name, nil)
	}
	return all
}

func namesOf(owner string) []string { return slices.Sorted(maps.Keys(bindings[owner])) }

// opaque completes starlark.Value for things that live in the simulation.
type opaque struct{}

func (opaque) Freeze()               {}
func (opaque) Truth() starlark.Bool  { return true }
func (opaque) Hash() (uint32, error) { return 0, errors.New("unhashable") }

// handle is a Go value, such as a *hip.Stream, whose methods are those bound under its kind.
type handle[T any] struct {
	opaque
	owner *process
	kind  string
	value T
}

// wrap returns a handle, and passes on the error of the call that made its value.
func wrap[T any](c *call, kind string, value T, err error) (starlark.Value, error) {
	return &handle[T]{owner: c.process, kind: kind, value: value}, err
}

// receiver returns the Go value on whose handle a method was called.
func receiver[T any](c *call) T { return c.self.(*handle[T]).value }

func (h *handle[T]) String() string      { return "<" + h.kind + ">" }
func (h *handle[T]) Type() string        { return h.kind }
func (h *handle[T]) AttrNames() []string { return namesOf(h.kind) }
func (h *handle[T]) Attr(name string) (starlark.Value, error) {
	return h.owner.function(h.kind, name, h), nil
}

// ref is an argument that is a handle of a T. Mark it with ?? to let None, which leaves the zero value, through.
type ref[T any] struct{ value T }

func (r *ref[T]) Unpack(v starlark.Value) error {
	h, ok := v.(*handle[T])
	if !ok {
		want := fmt.Sprintf("%T", r.value)
		return fmt.Errorf("got %s, want %s", v.Type(), strings.ToLower(want[strings.LastIndexByte(want, '.')+1:]))
	}
	r.value = h.value
	return nil
}

// size is an argument in bytes, or text such as "8MiB".
type size struct{ sim.Bytes }

func (s *size) Unpack(v starlark.Value) error {
	if text, ok := v.(starlark.String); ok {
		return s.UnmarshalText([]byte(text))
	}
	n, err := whole(v)
	if err == nil && n < 0 {
		return fmt.Errorf("a size cannot be %d", n)
	}
	s.Bytes = sim.Bytes(n)
	return err
}

// whole reads an integer, or a float that is one, such as 1e6.
func whole(v starlark.Value) (n int, err error) {
	if f, ok := v.(starlark.Float); ok && float64(f) == math.Trunc(float64(f)) && math.Abs(float64(f)) <= 1<<53 {
		return int(f), nil
	}
	err = starlark.AsInt(v, &n)
	return n, err
}

// duration is an argument in nanoseconds, or text such as "5ms".
type duration struct{ sim.Time }

func (d *duration) Unpack(v starlark.Value) error {
	if text, ok := v.(starlark.String); ok {
		return d.UnmarshalText([]byte(text))
	}
	ns, ok := starlark.AsFloat(v)
	if ps := math.Round(ns * float64(sim.Nanosecond)); ok && ps >= 0 && ps < float64(sim.Forever) {
		d.Time = sim.Time(ps)
		return nil
	}
	return fmt.Errorf("got %v, want nanoseconds from 0 up, or text such as \"5ms\"", v)
}

func nanoseconds(t sim.Time) starlark.Value { return starlark.MakeInt64(t.Nanoseconds()) }
func byteCount(n sim.Bytes) starlark.Value  { return starlark.MakeUint64(uint64(n)) }

// record returns a struct with the given fields.
func record(fields starlark.StringDict) starlark.Value {
	return starlarkstruct.FromStringDict(starlarkstruct.Default, fields)
}

// streamRef and eventRef are the commonest handles.
type (
	streamRef = ref[*hip.Stream]
	eventRef  = ref[*hip.Event]
)
