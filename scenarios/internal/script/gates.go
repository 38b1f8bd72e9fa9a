package script

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gfxsim/gfxsim/sim"
)

// One step, such as [0] * n, can ask for more memory than the host has, before the footprint is next counted.
// So the operands of such steps pass through gates: x is compiled as gate[x], which costs less than a call.

// Limits on the result of one step.
const (
	maxValue    = maxFootprint / 2
	maxElements = int(maxValue / slotSize)
	maxBits     = 1 << 20
)

// The gates' names, which a script cannot write.
const (
	factorGate  = "<factor>"
	copyGate    = "<copied>"
	addendGate  = "<addend>"
	printGate   = "<printed>"
	sourceGate  = "<source>"
	keyGate     = "<key>"
	elementGate = "<element>"
)

// The functions and methods that make a list of their argument, or text.
var (
	copiers  = []string{"list", "tuple", "set", "dict", "sorted", "reversed", "enumerate", "zip", ".extend", ".update", ".union"}
	printers = []string{"str", "repr", "print", "fail", "result", ".format", ".join", ".encode", ".encode_indent"}
)

// addGates rewrites a file.
func addGates(file *syntax.File) {
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			gateOperand(n.Op, &n.Y)
		case *syntax.AssignStmt:
			gateOperand(n.Op, &n.RHS)
		case *syntax.CallExpr:
			gateArguments(n)
		case *syntax.Comprehension:
			pass(sourceGate, &n.Clauses[0].(*syntax.ForClause).X)
			if entry, ok := n.Body.(*syntax.DictEntry); ok {
				pass(keyGate, &entry.Key)
				pass(elementGate, &entry.Value)
			} else {
				pass(elementGate, &n.Body)
			}
		}
		return true
	})
}

func gateOperand(op syntax.Token, right *syntax.Expr) {
	switch op {
	case syntax.STAR, syntax.STAR_EQ:
		pass(factorGate, right)
	case syntax.PERCENT, syntax.PERCENT_EQ:
		pass(printGate, right)
	case syntax.PLUS_EQ:
		pass(addendGate, right)
	default:
	}
}

func gateArguments(call *syntax.CallExpr) {
	var callee, gate string
	switch f := call.Fn.(type) {
	case *syntax.Ident:
		callee = f.Name
	case *syntax.DotExpr:
		callee = "." + f.Name.Name
	}
	if slices.Contains(copiers, callee) {
		gate = copyGate
	} else if slices.Contains(printers, callee) {
		gate = printGate
	}
	for i, arg := range call.Args {
		if spread, ok := arg.(*syntax.UnaryExpr); ok && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
			pass(copyGate, &spread.X)
		} else if named, ok := arg.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			pass(gate, &named.Y)
		} else {
			pass(gate, &call.Args[i])
		}
	}
}

func pass(gate string, operand *syntax.Expr) {
	if start, end := (*operand).Span(); gate != "" {
		*operand = &syntax.IndexExpr{X: &syntax.Ident{NamePos: start, Name: gate}, Lbrack: start, Y: *operand, Rbrack: end}
	}
}

// gate is a mapping from an operand to what takes its place.
type gate struct {
	opaque
	admit func(starlark.Value) (starlark.Value, error)
}

func (gate) String() string { return "<gate>" }
func (gate) Type() string   { return "gate" }

func (g gate) Get(operand starlark.Value) (starlark.Value, bool, error) {
	v, err := g.admit(operand)
	return v, true, err
}

func (f *footprint) gates() starlark.StringDict {
	right := &factor{} // one is enough: the multiplication comes straight after its right operand
	return starlark.StringDict{
		factorGate:  gate{admit: func(v starlark.Value) (starlark.Value, error) { right.Value = v; return right, nil }},
		copyGate:    gate{admit: admitCopy},
		addendGate:  gate{admit: admitAddend},
		printGate:   gate{admit: admitPrint},
		sourceGate:  gate{admit: f.source},
		keyGate:     gate{admit: f.key},
		elementGate: gate{admit: f.element},
	}
}

func admitCopy(v starlark.Value) (starlark.Value, error) {
	if _, many := v.(starlark.Iterable); many && starlark.Len(v) > maxElements {
		return nil, fmt.Errorf("a list of this %s's %d elements would pass the limit of %d"+useArrays, v.Type(), starlark.Len(v), maxElements)
	}
	return v, nil
}

// admitAddend sees the right of +=, which extends a list, but adds to an array's elements.
func admitAddend(v starlark.Value) (starlark.Value, error) {
	if _, numbers := v.(*hostArray); numbers {
		return v, nil
	}
	return admitCopy(v)
}

func admitPrint(v starlark.Value) (starlark.Value, error) {
	if _, remainder := v.(starlark.Int); remainder {
		return v, nil
	}
	if t := (tally{limit: maxValue}); !t.add(v) || len(t.deep) > 0 {
		return nil, fmt.Errorf("this %s is too large to turn into text: the limit is %v, and %d levels of nesting", v.Type(), maxValue, maxNesting)
	}
	return v, nil
}

// factor is the right operand of *, to which Starlark leaves the operation since it does not know the type.
type factor struct{ starlark.Value }

func (f *factor) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	repeated, count := left, f.Value
	if x, ok := left.(starlark.Int); ok {
		if y, ok := f.Value.(starlark.Int); ok && bitsOf(x)+bitsOf(y) <= maxBits {
			return x.Mul(y), nil
		}
		repeated, count = count, repeated
	}
	if n, ok := count.(starlark.Int); ok {
		if err := checkProduct(repeated, n); err != nil {
			return nil, err
		}
	}
	return starlark.Binary(op, left, f.Value)
}

func checkProduct(v starlark.Value, n starlark.Int) error {
	each := sim.Bytes(1)
	switch v.(type) {
	case starlark.Int:
		return fmt.Errorf("this product passes the limit of %d bits", maxBits)
	case *starlark.List, starlark.Tuple:
		each = slotSize
	case starlark.String, starlark.Bytes:
	default:
		return nil
	}
	if most := maxValue / each; float64(n.Float())*float64(starlark.Len(v)) > float64(most) {
		return fmt.Errorf("a %s of length %d, repeated %v times, would pass the limit of %d"+useArrays, v.Type(), starlark.Len(v), n, int64(most))
	}
	return nil
}
