package script

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
)

// describe finds the docstring and the parameters without running anything.
func (s *Script) describe(file *syntax.File) {
	if first, ok := file.Stmts[0].(*syntax.ExprStmt); ok {
		s.Doc = strings.TrimSpace(literal(first.X))
	}
	s.findParams(file, map[string]bool{s.name: true})
}

// findParams adds the parameters of a file, and of those that it loads.
func (s *Script) findParams(file *syntax.File, seen map[string]bool) {
	declarations, mentions := 0, 0
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.LoadStmt:
			if name := beside(file.Path, n.ModuleName()); !seen[name] {
				seen[name] = true
				if loaded, err := s.files.parse(name); err == nil {
					s.findParams(loaded, seen)
				} else {
					s.dynamic = true // running it will say what is wrong
				}
			}
		case *syntax.Ident:
			if n.Name == "param" {
				mentions++
			}
		case *syntax.CallExpr:
			if f, ok := n.Fn.(*syntax.Ident); ok && f.Name == "param" && len(n.Args) > 0 && literal(n.Args[0]) != "" {
				declarations++
				if name := literal(n.Args[0]); !slices.Contains(s.Params, name) {
					s.Params = append(s.Params, name)
				}
			}
		}
		return true
	})
	s.dynamic = s.dynamic || mentions > declarations
}

func literal(e syntax.Expr) string {
	if l, ok := e.(*syntax.Literal); ok && l.Token == syntax.STRING {
		return l.Value.(string)
	}
	return ""
}

// CheckParams refuses a parameter that the script cannot declare. Run refuses others only at its end.
func (s *Script) CheckParams(given map[string]string) error {
	if err := unknownParam(given, s.Params); err != nil && !s.dynamic {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

func unknownParam(given map[string]string, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return suggest.Unknown("parameter", name, known)
		}
	}
	return nil
}

func init() { bind("param", param) }

func param(c *call) (starlark.Value, error) {
	var name, doc string
	var value, least, most starlark.Value
	var choices *starlark.List
	err := c.unpack("name", &name, "default", &value, "doc?", &doc, "min??", &least, "max??", &most, "choices??", &choices)
	if err != nil {
		return nil, err
	}
	if text, given := c.Params[name]; given {
		if value, err = parseLike(value, strings.TrimSpace(text)); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	items := []starlark.Value{value}
	if list, ok := value.(*starlark.List); ok {
		items = slices.Collect(list.Elements())
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if err := allowed(item, least, most, choices); err != nil {
			return nil, fmt.Errorf("parameter %s is %v; %w", name, item, err)
		}
		texts[i] = plainText(item)
	}
	c.params[name] = strings.Join(texts, ",")
	if c.session != nil {
		c.session.Report.SetParameter(name, c.params[name])
	}
	return value, nil
}

func allowed(v, least, most starlark.Value, choices *starlark.List) error {
	for _, bound := range []struct {
		limit starlark.Value
		op    syntax.Token
		words string
	}{{least, syntax.GE, "at least"}, {most, syntax.LE, "at most"}} {
		if bound.limit != nil {
			if ok, err := starlark.Compare(bound.op, v, bound.limit); err != nil || !ok {
				return fmt.Errorf("it must be %s %v", bound.words, bound.limit)
			}
		}
	}
	if choices != nil {
		if in, err := starlark.Binary(syntax.IN, v, choices); err != nil || in == starlark.False {
			return fmt.Errorf("allowed: %v", choices)
		}
	}
	return nil
}

// parseLike reads text as a value of the default's type.
func parseLike(model starlark.Value, text string) (starlark.Value, error) {
	switch model := model.(type) {
	case starlark.Bool:
		b, err := textfile.ParseBool(text)
		return starlark.Bool(b), err
	case starlark.Int:
		n, err := textfile.ParseQuantity(text)
		return starlark.MakeInt64(n), err
	case starlark.Float:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a number", text)
		}
		return starlark.Float(f), nil
	case *starlark.List:
		var element starlark.Value
		if model.Len() > 0 {
			element = model.Index(0)
		}
		var items []starlark.Value
		for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
			item, err := parseLike(element, strings.TrimSpace(field))
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return starlark.NewList(items), nil
	}
	return starlark.String(text), nil
}

// plainText writes a value for a table: text without quotes, and nothing for None.
func plainText(v starlark.Value) string {
	switch v := v.(type) {
	case starlark.String:
		return string(v)
	case starlark.NoneType:
		return ""
	}
	return v.String()
}
