package gfxsim_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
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
	"ext":                       {"memory"},
	"internal/memory":           {"ext"},
	"internal/staging":          {"internal/memory"},
	"internal/llvm":             {},
	"gfx/isa":                   {"internal/llvm"},
	"internal/gfx":              {"gfx/isa", "internal/memory"},
	"gfx/isa/internal/coverage": {"internal/gfx"}, // it asks which opcodes execute
	"internal/cu":               {"internal/gfx"},
	"internal/firmware":         {"internal/gfx"},
	"internal/packet":           {"internal/memory", "gfx/isa"},
	"internal/check":            {"internal/gfx"},
	"sdma":                      {"internal/packet", "internal/check"},
	"internal/sampling":         {"internal/gfx"},
	"cp":                        {"internal/cu", "internal/packet", "internal/firmware", "internal/sampling", "internal/check"},
	"internal/svm":              {"sdma"},
	"machine":                   {"cp", "internal/svm", "internal/staging"},
	"driver":                    {"machine"},
	"internal/capture":          {"internal/gfx"},
	"internal/kfd":              {"driver"},
	"internal/amdkfd":           {"internal/kfd"},
	"hip":                       {"internal/kfd", "internal/capture"},
	"internal/toolchain":        {"internal/gfx"},
	"internal/opencl":           {"hip", "internal/toolchain"},
	"internal/run":              {"hip", "internal/amdkfd", "internal/report"},
	"shim":                      {"internal/opencl", "internal/run"},
	"internal/study/micro":      {"hip"},
	"scenarios":                 {"internal/opencl", "internal/run", "internal/study/micro"},
	"internal/study":            {"scenarios"},
	"internal/tests":            {"scenarios"},
	"cmd":                       {"internal/study"},
}

// hidden lists what a folder may not import though it is below: a runtime reaches the hardware through the driver.
var hidden = map[string][]string{
	"hip":             {"cp", "sdma", "internal/firmware"},
	"internal/opencl": {"cp", "sdma", "internal/firmware"},
	"shim":            {"cp", "sdma", "internal/firmware"},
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
				assert.NotContains(t, hidden[layerOf(dir)], layerOf(to), "%s must go through the driver", name)
			}
			assert.False(t, imported == "C" && layerOf(dir) != "shim", "%s uses cgo outside the shim", name)
		}
		return nil
	}))
	require.Contains(t, documented, "internal/cu")
	for dir, has := range documented {
		assert.True(t, has, "%s has no package comment", dir)
	}
}

// A node's GPUs and its engine would let the runtime past the driver with no import.
func TestTheRuntimeTouchesNoHardwareBlockAndRunsNoEngine(t *testing.T) {
	names, err := filepath.Glob("hip/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Empty(t, regexp.MustCompile(`(node|Node\(\))\.(GPUs|Array)\b|\.(RunUntil|RunUntilOr|RunFor|NewEvent)\(`).FindAllString(string(source), -1), name)
	}
}
