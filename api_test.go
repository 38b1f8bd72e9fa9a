package gfxsim_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exported counts a declaration's public types, functions, and methods of public types.
func exported(d ast.Decl) (n int) {
	switch d := d.(type) {
	case *ast.FuncDecl:
		public := d.Name.IsExported()
		if d.Recv != nil {
			for node := range ast.Preorder(d.Recv.List[0].Type) {
				if name, ok := node.(*ast.Ident); ok {
					public = public && name.IsExported()
					break
				}
			}
		}
		if public {
			n++
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			if t, ok := spec.(*ast.TypeSpec); ok && t.Name.IsExported() {
				n++
			}
		}
	}
	return n
}

// What is public must keep working, so new code goes under internal unless the manual shows it.
func TestThePublicAPIStaysSmall(t *testing.T) {
	const limit = 600
	const sources = `{{if ne .Name "main"}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	list, err := exec.CommandContext(t.Context(), "go", "list", "-f", sources, "./...").Output()
	require.NoError(t, err)
	count := 0
	for name := range strings.FieldsSeq(string(list)) {
		if strings.Contains(name, "/internal/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), strings.TrimPrefix(name, module), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, d := range file.Decls {
			count += exported(d)
		}
	}
	t.Log(count, "functions and types")
	assert.Positive(t, count)
	assert.Less(t, count, limit)
}
