package script

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	bind("result", result)
	bind("check", func(c *call) (starlark.Value, error) {
		var condition starlark.Value
		message := "the condition is false"
		if err := c.unpack("condition", &condition, "message?", &message); err != nil || bool(condition.Truth()) {
			return nil, err
		}
		return nil, checkFailed("", message)
	})
	bind("check_equal", func(c *call) (starlark.Value, error) {
		var got, want starlark.Value
		var message string
		if err := c.unpack("got", &got, "want", &want, "message?", &message); err != nil {
			return nil, err
		}
		return nil, checkFailed(message, difference(got, want, nil))
	})
	bind("check_close", func(c *call) (starlark.Value, error) {
		var got, want starlark.Value
		var message string
		t := tolerance{relative: 1e-5}
		if err := c.unpack("got", &got, "want", &want, "message?", &message, "rtol?", &t.relative, "atol?", &t.absolute); err != nil {
			return nil, err
		}
		return nil, checkFailed(message, difference(got, want, &t))
	})
	bind("fail", func(c *call) (starlark.Value, error) {
		_, err := starlark.Universe["fail"].(*starlark.Builtin).CallInternal(c.thread, c.args, c.kwargs)
		return nil, &session.Failure{Err: err}
	})
	bind("refuse", func(c *call) (starlark.Value, error) {
		var message string
		if err := c.unpack("message", &message); err != nil {
			return nil, err
		}
		return nil, errors.New(message)
	})
	bind("range", func(c *call) (starlark.Value, error) {
		const longest = 1 << 28 // max(range(n)) is one step, which nothing can interrupt
		r, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(c.thread, c.args, c.kwargs)
		if err == nil && uint(starlark.Len(r)) > longest {
			return nil, fmt.Errorf("%v is longer than the limit of %d", r, longest)
		}
		return r, err
	})
	bind("machine.prefer", prefer)
	bind("machine.get", machineValue)
}

func result(c *call) (starlark.Value, error) {
	if len(c.args) > 0 {
		return nil, errors.New("result takes only named values, as in result(n = n, time_ns = t)")
	}
	if err := c.start(); err != nil {
		return nil, err
	}
	fields := make([]report.Field, len(c.kwargs))
	for i, pair := range c.kwargs {
		_, isText := pair[1].(starlark.String)
		fields[i] = report.Field{Name: plainText(pair[0]), Value: plainText(pair[1]), Text: isText}
	}
	return nil, c.session.Report.Result(fields...)
}

// checkFailed returns nil if there is no problem.
func checkFailed(about, problem string) error {
	if problem == "" {
		return nil
	}
	if about != "" {
		problem = about + ": " + problem
	}
	return &session.Failure{Err: errors.New("check failed: " + problem)}
}

// number is an argument that is an int or a float.
type number float64

func (n *number) Unpack(v starlark.Value) error {
	f, ok := starlark.AsFloat(v)
	*n = number(f)
	if !ok {
		return fmt.Errorf("got %s, want a number", v.Type())
	}
	return nil
}

type tolerance struct{ relative, absolute number }

func (t *tolerance) admits(got, want float64) bool {
	return got == want || !math.IsInf(want, 0) && math.Abs(got-want) <= float64(t.absolute)+float64(t.relative)*math.Abs(want)
}

// difference says how two values differ, naming the first element that does. Without a tolerance they must be equal.
func difference(got, want starlark.Value, t *tolerance) string {
	gots, gotMany := elements(got)
	wants, wantMany := elements(want)
	if !gotMany || !wantMany {
		if agree(got, want, t) {
			return ""
		}
		return fmt.Sprintf("got %v, want %v", got, want)
	}
	if gots.Len() != wants.Len() {
		return fmt.Sprintf("got %d elements, want %d", gots.Len(), wants.Len())
	}
	same := func(i int) bool { return agree(gots.Index(i), wants.Index(i), t) }
	a, _ := got.(*hostArray)
	if b, _ := want.(*hostArray); a != nil && b != nil { // no boxing
		if a.Array.Type == b.Array.Type && bytes.Equal(a.Data, b.Data) {
			return ""
		}
		slow := same
		same = func(i int) bool { return t != nil && t.admits(a.Float(i), b.Float(i)) || slow(i) }
	}
	first, count := 0, 0
	for i := range gots.Len() {
		if !same(i) {
			count++
			if count == 1 {
				first = i
			}
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("element %d is %v, want %v (%d of %d differ)", first, gots.Index(first), wants.Index(first), count, gots.Len())
}

func elements(v starlark.Value) (starlark.Indexable, bool) {
	many, ok := v.(starlark.Indexable)
	_, isText := v.(starlark.String)
	return many, ok && !isText
}

func agree(got, want starlark.Value, t *tolerance) bool {
	g, gotNumber := starlark.AsFloat(got)
	w, wantNumber := starlark.AsFloat(want)
	equal, _ := starlark.Equal(got, want) // values that cannot be compared differ
	return equal || t != nil && gotNumber && wantNumber && t.admits(g, w)
}

// prefer chooses the machine, or values of it, for when the user does not.
func prefer(c *call) (starlark.Value, error) {
	if c.session != nil || len(c.kwargs) > 0 {
		return nil, errors.New(`machine.prefer takes text, as in ("mi210", "gpus=2"), and must come before any use of hip, result or machine.get`)
	}
	for _, arg := range c.args {
		if text := plainText(arg); strings.Contains(text, "=") {
			c.preferred = append(c.preferred, text)
		} else if c.machine = text; strings.ContainsAny(text, "./") {
			c.machine = c.path(text)
		}
	}
	return nil, nil
}

func machineValue(c *call) (starlark.Value, error) {
	var name string
	if err := c.unpack("key", &name); err != nil {
		return nil, err
	}
	key, err := machine.FindKey(name)
	if err != nil {
		return nil, err
	}
	if err := c.start(); err != nil {
		return nil, err
	}
	config := &c.session.Node.Config // a script works on devices
	if strings.HasSuffix(key.Name, "partition") {
		config = &c.session.Node.Whole
	}
	switch v := key.Value(config); {
	case v.Type() == reflect.TypeFor[sim.Time]():
		return starlark.Float(float64(v.Int()) / float64(sim.Nanosecond)), nil
	case v.Kind() == reflect.Bool:
		return starlark.Bool(v.Bool()), nil
	case v.CanFloat():
		return starlark.Float(v.Float()), nil
	case v.CanInt():
		return starlark.MakeInt64(v.Int()), nil
	case v.Kind() == reflect.Uint64:
		return starlark.MakeUint64(v.Uint()), nil
	}
	return starlark.String(key.Get(config)), nil
}
