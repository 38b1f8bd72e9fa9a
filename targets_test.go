package gfxsim_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	targetConstant = regexp.MustCompile(`^GFX\d`)
	targetName     = regexp.MustCompile(`^"gfx\d`)
)

// callsMethod reports whether an expression is a call, with no arguments, of a method of that name.
func callsMethod(e ast.Node, name string) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) != 0 {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == name
}

// targetComparisons returns where a declaration tells targets apart by constant, by name or by version.
func targetComparisons(declaration ast.Decl) (found []token.Pos) {
	versions := map[string]bool{} // the variables that hold a number of Target.Version
	compared := func(operands ...ast.Expr) {
		for _, e := range operands {
			name, _ := e.(*ast.Ident)
			literal, _ := e.(*ast.BasicLit)
			if name != nil && versions[name.Name] || literal != nil && targetName.MatchString(literal.Value) {
				found = append(found, e.Pos())
			}
		}
	}
	ast.Inspect(declaration, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if targetConstant.MatchString(n.Sel.Name) {
				found = append(found, n.Pos())
			}
		case *ast.AssignStmt:
			if len(n.Lhs) == 3 && callsMethod(n.Rhs[0], "Version") {
				for _, e := range n.Lhs {
					if name, ok := e.(*ast.Ident); ok {
						versions[name.Name] = true
					}
				}
			}
		case *ast.BinaryExpr:
			if n.Op.Precedence() == token.EQL.Precedence() {
				compared(n.X, n.Y)
			}
		case *ast.SwitchStmt:
			compared(n.Tag)
		case *ast.CaseClause:
			compared(n.List...)
		case *ast.CallExpr:
			if function, ok := n.Fun.(*ast.SelectorExpr); ok && function.Sel.Name == "HasPrefix" {
				compared(n.Args...)
			}
			if callsMethod(n, "Major") {
				found = append(found, n.Pos())
			}
		}
		return true
	})
	return found
}

// Tests may name targets, since their expected values must not come from the table that they check.
func TestOnlyPackageISATellsTargetsApart(t *testing.T) {
	files := token.NewFileSet()
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "gfx/isa/") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			for _, at := range targetComparisons(declaration) {
				t.Errorf("%v: ask Target.Features instead, and add a feature if none fits", files.Position(at))
			}
		}
		return nil
	}))
}

func TestEachWayToTellTargetsApartIsFound(t *testing.T) {
	for body, want := range map[string]int{
		`_ = t >= isa.GFX900`:                               1,
		`switch t { case isa.GFX90A, isa.GFX942: }`:         2,
		`_ = t.Major() > 9`:                                 1,
		`major, _, _ := t.Version(); _ = major == 9`:        1,
		`_ = t.String() == "gfx942"`:                        1,
		`_ = strings.HasPrefix(t.String(), "gfx9")`:         1,
		`major, minor, _ := t.Version(); _ = major + minor`: 0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f() {"+body+"}", 0)
		require.NoError(t, err)
		assert.Len(t, targetComparisons(file.Decls[0]), want, body)
	}
}
