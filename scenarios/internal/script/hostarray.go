package script

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gfxsim/gfxsim/scenarios/internal/array"
)

// hostArray is an array as a value: a mutable sequence with elementwise arithmetic.
type hostArray struct {
	opaque
	array.Array
	owner *process
}

func (a *hostArray) Type() string         { return "array" }
func (a *hostArray) Truth() starlark.Bool { return a.Len() > 0 }

func (a *hostArray) String() string {
	const shown = 8
	var items []string
	for i := range min(a.Len(), shown) {
		items = append(items, a.Index(i).String())
	}
	if a.Len() > shown {
		items = append(items, fmt.Sprintf("... %d in all", a.Len()))
	}
	return fmt.Sprintf("%v[%s]", a.Array.Type, strings.Join(items, ", "))
}

func (a *hostArray) AttrNames() []string { return append(namesOf("ndarray"), "nbytes", "dtype") }

func (a *hostArray) Attr(name string) (starlark.Value, error) {
	switch name {
	case "nbytes":
		return starlark.MakeInt(len(a.Data)), nil
	case "dtype":
		return starlark.String(a.Array.Type.String()), nil
	}
	return a.owner.function("ndarray", name, a), nil
}

func (a *hostArray) Index(i int) starlark.Value {
	switch a.Array.Type.Kind {
	case array.Float:
		return starlark.Float(a.Float(i))
	case array.Signed:
		return starlark.MakeInt64(int64(a.Bits(i)))
	default:
		return starlark.MakeUint64(a.Bits(i))
	}
}

func (a *hostArray) SetIndex(i int, v starlark.Value) error {
	t := a.Array.Type
	if f, ok := starlark.AsFloat(v); ok && t.Kind == array.Float {
		a.SetFloat(i, f)
		return nil
	}
	n, ok := v.(starlark.Int)
	if !ok {
		return fmt.Errorf("an array of %v cannot hold the %s %v", t, v.Type(), v)
	}
	bits, err := integerBits(t, n)
	if err == nil {
		a.SetBits(i, bits)
	}
	return err
}

func integerBits(t array.Type, n starlark.Int) (uint64, error) {
	spare := 64 - 8*t.Size
	if i, ok := n.Int64(); ok && t.Kind == array.Signed && i<<spare>>spare == i {
		return uint64(i), nil
	}
	if u, ok := n.Uint64(); ok && t.Kind == array.Unsigned && u<<spare>>spare == u {
		return u, nil
	}
	return 0, fmt.Errorf("%v does not fit in %v", n, t)
}

// Slice returns a view if the step is 1, as NumPy does, and otherwise a copy.
func (a *hostArray) Slice(start, end, step int) starlark.Value {
	out, width := &hostArray{owner: a.owner, Array: array.Array{Type: a.Array.Type}}, a.Array.Type.Size
	if step == 1 {
		out.Data = a.Data[start*width : end*width : end*width]
		return out
	}
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		out.Data = append(out.Data, a.Data[i*width:][:width]...)
	}
	return out
}

func (a *hostArray) Iterate() starlark.Iterator { return &arrayIterator{a: a} }

type arrayIterator struct {
	a    *hostArray
	next int
}

func (it *arrayIterator) Done() {}

func (it *arrayIterator) Next(v *starlark.Value) bool {
	if it.next == it.a.Len() {
		return false
	}
	*v = it.a.Index(it.next)
	it.next++
	return true
}

func (a *hostArray) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("arrays have no order")
	}
	return (difference(a, other, nil) == "") == (op == syntax.EQL), nil
}

var (
	floatOps = map[syntax.Token]func(x, y float64) float64{
		syntax.PLUS: func(x, y float64) float64 { return x + y }, syntax.MINUS: func(x, y float64) float64 { return x - y },
		syntax.STAR: func(x, y float64) float64 { return x * y }, syntax.SLASH: func(x, y float64) float64 { return x / y },
	}
	integerOps = map[syntax.Token]func(x, y uint64) uint64{
		syntax.PLUS: func(x, y uint64) uint64 { return x + y }, syntax.MINUS: func(x, y uint64) uint64 { return x - y },
		syntax.STAR: func(x, y uint64) uint64 { return x * y }, syntax.AMP: func(x, y uint64) uint64 { return x & y },
		syntax.PIPE: func(x, y uint64) uint64 { return x | y }, syntax.CIRCUMFLEX: func(x, y uint64) uint64 { return x ^ y },
	}
)

// Binary computes in the array's own type, as a kernel would: floats round and integers wrap.
func (a *hostArray) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	t := a.Array.Type
	onFloats, onIntegers := floatOps[op], integerOps[op]
	if t.Kind == array.Float && onFloats == nil || t.Kind != array.Float && onIntegers == nil {
		return nil, nil
	}
	if f, gated := other.(*factor); gated {
		other = f.Value
	}
	x := a
	xStep := 1
	yStep := 1
	y, ok := other.(*hostArray)
	if !ok {
		y, _ = a.owner.newArray(array.New(t, 1))
		if err := y.SetIndex(0, other); err != nil {
			return nil, err
		}
		yStep = 0
	} else if y.Array.Type != t || y.Len() != a.Len() {
		return nil, fmt.Errorf("cannot combine %d of %v with %d of %v", a.Len(), t, y.Len(), y.Array.Type)
	}
	if side == starlark.Right {
		x, y, xStep, yStep = y, x, yStep, xStep
	}
	out, err := a.owner.newArray(array.New(t, a.Len()))
	for i := range out.Len() {
		if t.Kind == array.Float {
			out.SetFloat(i, onFloats(x.Float(i*xStep), y.Float(i*yStep)))
		} else {
			out.SetBits(i, onIntegers(x.Bits(i*xStep), y.Bits(i*yStep)))
		}
	}
	return out, err
}
