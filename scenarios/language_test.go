package scenarios

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/report"
)

func runText(t testing.TB, text string, o Options) (report.Summary, error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "s.star")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	s, err := Find(path)
	if err != nil {
		return report.Summary{}, err
	}
	o.Out, o.Stdout = filepath.Join(dir, "out"), io.Discard
	return s.Run(t.Context(), o)
}

// Each file checks a part of the language with the language's own checks, which TestScriptErrors shows can fail.
func TestLanguage(t *testing.T) {
	files, _ := filepath.Glob("testdata/language/*.star")
	require.NotEmpty(t, files)
	for _, file := range files {
		s, err := Find(file)
		require.NoError(t, err)
		_, err = s.Run(t.Context(), Options{Settings: Settings{Out: t.TempDir()}})
		assert.NoError(t, err)
	}
}

const withScale = `scale = hip.module("gfxsim:kernels/scale.hsaco").kernel("scale"); `

func TestScriptErrors(t *testing.T) {
	for _, c := range []struct {
		text   string
		status int
		want   string
	}{
		{`check(1 > 2, "order")`, 1, "s.star:1:6: check failed: order"},
		{`check_equal(1, 2, "sum")`, 1, "sum: got 1, want 2"},
		{`check_equal(array.zeros("u8", 2), [0])`, 1, "got 2 elements, want 1"},
		{`check_close(array.of("f32", [1, 2.1]), array.of("f64", [1, 2]), rtol = 0.01)`, 1, "element 1 is 2.09"},
		{`check_close([float("nan")], [1.0], atol = 1e9)`, 1, "element 0 is nan"},
		{`check_close(1, float("inf"))`, 1, "got 1"},
		{"def f():\n  return 1 // 0\nf()", 2, "s.star:2:12: floored division by zero\n  called from "},
		{"def f():\n  f()\nf()", 2, "s.star:2:"},
		{"x = [0] * 1000000000", 2, "s.star:1:9: a list of length 1, repeated 1000000000 times, would pass the limit"},
		{"x = 'ab'\nx *= 1 << 40", 2, "s.star:2:3: a string of length 2"},
		{"x = (1 << 70) * (1, 2)", 2, "a tuple of length 2"},
		{"x = 3\nwhile True: x *= x", 2, "limit of 1048576 bits"},
		{"x = []\nx += range(1 << 28)", 2, "range's 268435456 elements"},
		{"x = sorted(range(1 << 28))", 2, "range's 268435456 elements"},
		{"max(*range(1 << 28))", 2, "range's 268435456 elements"},
		{"','.join(['x' * MiB] * 1000)", 2, "too large to turn into text"},
		{"x = []\nx.append(x)\n'%s' % x", 2, "levels of nesting"},
		{"None * 2", 2, "unknown binary op: NoneType * int"},
		{"[x for x in 1]", 2, "int value is not iterable"},
		{`machine.prefer("gpu.vgpr_file=4KiB", "gpu.vgpr_grant=8KiB")`, 2, "VGPRs hold 0 work-items"},
		{`machine.prefer("gpu.vgpr_file=4KiB"); hip.shader("loop").kernel("loop")`, 2, "fits no compute unit"},
		{"# nothing", 2, "s.star is empty"},
		{`refuse("n is odd")`, 2, "n is odd"},
		{`hipp.malloc(1)`, 2, "s.star:1:1: undefined: hipp"},
		{`load("s.star", "x")`, 2, "circle"},
		{`list(range(1 << 40))`, 2, "limit"},
		{`array.zeros("f32", 1 << 60)`, 2, "cannot have"},
		{`array.zeros("f23", 1)`, 2, "did you mean"},
		{`array.of("u8", [256])`, 2, "256 does not fit in u8"},
		{`array.of("i32", [1.5])`, 2, "cannot hold the float"},
		{`array.zeros("u8", 1) + array.zeros("u8", 2)`, 2, "cannot combine"},
		{`array.load_npy("s.star")`, 2, "not a .npy file"},
		{`hip.malloc(-1)`, 2, "a size cannot be -1"},
		{`hip.malloc(1 << 50)`, 2, "hipErrorOutOfMemory"},
		{`hip.memcpy(hip.malloc(4), array.zeros("u8", 8))`, 2, "hipErrorInvalidValue"},
		{`hip.malloc(4).read("u8")`, 2, "device memory"},
		{`p = hip.host_malloc(4); hip.free(p); p.read("u8")`, 2, "hipErrorInvalidValue"},
		{`hip.synchronize(hip.event())`, 2, "got event, want stream"},
		{`hip.now(); machine.prefer("mi100")`, 2, "must come before"},
		{withScale + `hip.launch(scale, grid = [1, 0], block = 1)`, 2, "at least 1"},
		{withScale + `hip.launch(scale, grid = 1, block = 1, args = [1, None])`, 2, "takes 3 arguments"},
		{withScale + `hip.launch(scale, grid = 1, block = 1, args = [1, None, 1.5])`, 2, "argument 3 of scale: got the float 1.5, but it is uint"},
		{withScale + `hip.launch(scale, grid = 1, block = 1, args = [1, array.zeros("f32", 2), 1])`, 2, "hip.upload"},
	} {
		_, err := runText(t, c.text, Options{})
		assert.ErrorContains(t, err, c.want, c.text)
		assert.Equal(t, c.status, ExitStatus(err), c.text)
	}
}

func TestParamsTakeTheirDefaultsType(t *testing.T) {
	const text = `result(v = repr([param("n", 1), param("t", 1), param("x", 1.0), param("b", False), param("s", "a", choices = ["a", "7"]), param("l", [1])]))`
	summary, err := runText(t, text, Options{Params: map[string]string{"n": "8 MiB", "t": "1.5us", "x": "2", "b": "Yes", "s": "7", "l": "1e3, 0x10"}})
	require.NoError(t, err)
	assert.Equal(t, `[8388608, 1500, 2.0, True, "7", [1000, 16]]`, summary.Results[0][0])
	assert.Equal(t, "1000,16", summary.Run.Parameters["l"])

	for name, want := range map[string]string{"n": "ambiguous", "x": "not a number", "b": "neither true nor false", "s": `allowed: ["a", "7"]`} {
		_, err := runText(t, text, Options{Params: map[string]string{name: "8MB"}})
		assert.ErrorContains(t, err, want)
	}
	_, err = runText(t, `[param(name, 0) for name in ["a"]]`, Options{Params: map[string]string{"b": "1"}})
	assert.ErrorContains(t, err, `unknown parameter "b"`)
}

func TestTheUserOverridesWhatAScriptPrefers(t *testing.T) {
	file := filepath.Join(t.TempDir(), "three.yaml")
	require.NoError(t, os.WriteFile(file, []byte("extends: mi50\ngpus: 3"), 0o600))
	for want, settings := range map[string]Settings{
		"mi210 2": {}, "mi100 2": {Machine: "mi100"}, "mi210 4": {Set: []string{"gpus=4"}}, "three 3": {Machine: file},
	} {
		summary, err := runText(t, `machine.prefer("mi210", "gpus=2")`, Options{Settings: settings})
		require.NoError(t, err)
		assert.Equal(t, want, summary.Run.Machine["name"]+" "+summary.Run.Machine["gpus"])
	}
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	const clean = "\"\"\"Doc.\"\"\"\nif True:\n    result(a = \"\"\"x\ny\"\"\")\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "    ", "\t"), "# caf\xe9\n" + clean[:len(clean)-1]} {
		summary, err := runText(t, text, Options{})
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"x\ny"}}, summary.Results)
	}
}

func TestEndingTheContextInterruptsAScriptThatOnlyComputes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	path := filepath.Join(t.TempDir(), "loop.star")
	require.NoError(t, os.WriteFile(path, []byte("while True:\n  pass"), 0o600))
	s, err := Find(path)
	require.NoError(t, err)
	cancel()
	_, err = s.Run(ctx, Options{})
	assert.Equal(t, 130, ExitStatus(err))
}

func TestBundledScenariosDescribeThemselvesAndCanBeCopied(t *testing.T) {
	for _, name := range Names() {
		s, err := Find(name)
		require.NoError(t, err)
		assert.NotEmpty(t, s.Description, name)
		source, err := s.Source()
		require.NoError(t, err)
		for _, m := range regexp.MustCompile(`(?:load|module|load_npy)\("(.*?)"`).FindAllStringSubmatch(source, -1) {
			assert.True(t, strings.HasPrefix(m[1], "gfxsim:"), "a copy of %s would not find %s", name, m[1])
		}
	}
}

// An operation is a whole run: its machine, one small kernel and its directory.
func BenchmarkTinyRun(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		_, err := runText(b, withScale+`hip.launch(scale, grid = 1, block = 64, args = [2, hip.malloc(256), 64])`, Options{})
		require.NoError(b, err)
	}
}

// An operation is one launch from a script, simulated and recorded.
func BenchmarkScriptLaunch(b *testing.B) {
	_, err := runText(b, withScale+"\nfor _ in range(param(\"n\", 0)):\n  hip.launch(scale, grid = 1, block = 64, args = [2, None, 0])",
		Options{Params: map[string]string{"n": strconv.Itoa(b.N)}})
	require.NoError(b, err)
}
