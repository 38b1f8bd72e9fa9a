package gfxsim_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/gfxsim/gfxsim/"

// direct lists the folders that each may import; those that they may import are allowed too.
// It is the table of docs/architecture.md.
var direct = map[string][]string{
	"sim":                       {},
	"internal/base":             {"sim"},
	"memory":                    {"internal/base"},
	"internal/report":           {"internal/base"},
	"internal/staging":          {"memory"},
	"gfx/isa":                   {},
	"internal/gfx":              {"gfx/isa", "memory"},
	"gfx/isa/internal/coverage": {"internal/gfx"}, // it asks which opcodes execute
	"gfx":                       {"internal/gfx"},
	"sdma":                      {"memory", "gfx/isa"},
	"cp":                        {"gfx"},
	"machine":                   {"cp", "sdma", "internal/staging"},
	"hip":                       {"machine"},
	"internal/toolchain":        {"internal/gfx"},
	"internal/opencl":           {"hip", "internal/toolchain"},
	"internal/run":              {"hip", "internal/report"},
	"shim":                      {"internal/opencl", "internal/run"},
	"internal/study/micro":      {"hip"},
	"scenarios":                 {"internal/opencl", "internal/run", "internal/study/micro"},
	"internal/study":            {"scenarios"},
	"internal/tests":            {"scenarios"},
	"cmd":                       {"internal/study"},
}

func layerOf(dir string) string {
	for direct[dir] == nil && dir != "." {
		dir = path.Dir(dir)
	}
	return dir
}

func mayImport(from, to string) bool {
	return from == to || slices.ContainsFunc(direct[from], func(next string) bool { return mayImport(next, to) })
}

func TestImportsPointDownAndEveryPackageSaysWhatItIsFor(t *testing.T) {
	documented := map[string]bool{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if _, err := os.Stat(path.Join(name, "go.mod")); d.IsDir() && name != "." && (err == nil || d.Name() == "testdata" || strings.ContainsAny(d.Name()[:1], "._")) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		dir := path.Dir(name)
		documented[dir] = documented[dir] || file.Doc != nil
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if to, ours := strings.CutPrefix(imported, module); ours {
				assert.True(t, mayImport(layerOf(dir), layerOf(to)), "%s may not import %s", name, to)
			}
			assert.False(t, imported == "C" && layerOf(dir) != "shim", "%s uses cgo outside the shim", name)
		}
		return nil
	}))
	require.Contains(t, documented, "gfx/cu")
	for dir, has := range documented {
		assert.True(t, has, "%s has no package comment", dir)
	}
}
