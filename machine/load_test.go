package machine

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/sim"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// The expected values are AMD's published specifications.
func TestPresets(t *testing.T) {
	want := map[string]struct {
		target isa.Target
		cus    int
	}{
		"kaveri": {isa.GFX700, 8}, "r9-290x": {isa.GFX701, 44}, "r9-nano": {isa.GFX803, 64}, "mi25": {isa.GFX900, 64},
		"mi50": {isa.GFX906, 60}, "mi100": {isa.GFX908, 120}, "mi210": {isa.GFX90A, 104}, "mi250x": {isa.GFX90A, 110},
		"mi300a": {isa.GFX942, 228}, "mi300x": {isa.GFX942, 304}, "mi325x": {isa.GFX942, 304}, "mi355x": {isa.GFX950, 256},
		"rx6900xt": {isa.GFX1030, 80}, "rx7900xtx": {isa.GFX1100, 96}, "rx9060xt": {isa.GFX1200, 32}, "rx9070xt": {isa.GFX1201, 64},
	}
	assert.Subset(t, Presets(), slices.Collect(maps.Keys(want)))
	for _, name := range Presets() {
		c, err := Load(name)
		require.NoError(t, err)
		assert.Equal(t, name, c.Name)
		assert.NotEmpty(t, c.Description, name)
		if w, known := want[name]; known {
			assert.Equal(t, w.target, c.GPU.Target, name)
			assert.Equal(t, w.cus, c.GPU.TotalCUs(), name)
		}
		n, err := New(c, Options{})
		require.NoError(t, err)
		n.Close()
	}
}

func TestPresetValuesSayWhereTheyComeFrom(t *testing.T) {
	exempt := regexp.MustCompile(`^\s*(#|$|\w+:$|(format|extends|description|product):)`)
	for _, name := range Presets() {
		text, err := Source(name)
		require.NoError(t, err)
		for _, line := range strings.Split(text, "\n") {
			if !exempt.MatchString(line) {
				assert.Regexp(t, `# (documented|estimated|fitted to [a-z])`, line, name)
			}
		}
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range Keys() {
		assert.NotEmpty(t, k.Doc, k.Name)
		assert.False(t, seen[k.Name], "%s is defined twice", k.Name)
		seen[k.Name] = true
		c := defaults()
		if v := k.Value(&c); v.CanInt() || v.CanUint() || v.CanFloat() {
			assert.NotEqual(t, "text", k.Allowed, "%s needs a range", k.Name)
		}
	}
}

func TestDumpLoadsBack(t *testing.T) {
	for _, name := range Presets() {
		c, err := Load(name, "runtime.profile=hcc-2016", `description=a "b": #c`)
		require.NoError(t, err)
		again, err := Load(write(t, filepath.Join(t.TempDir(), "dump.yaml"), c.YAML()))
		require.NoError(t, err)
		assert.Equal(t, c, again)
	}
}

func TestExtendsAndOverrides(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/base/big.yaml", "extends: MI210\ngpus: 4\ngpu:\n  clock: 1.5GHz\n  l2: {size: 16MiB}\n")
	c, err := Load(write(t, dir+"/mine.yaml", "extends: base/big.yaml\ngpus: 3\n"), "gpus=2", " GPU.L1.Size = 64 KiB")
	require.NoError(t, err)
	assert.Equal(t, "mine", c.Name)
	assert.Equal(t, 2, c.GPUs)
	assert.Equal(t, 104, c.GPU.CUs)
	assert.Equal(t, 1500*sim.MHz, c.GPU.Clock)
	assert.Equal(t, 16*sim.MiB, c.GPU.Memory.L2.Size)
	assert.Equal(t, 64*sim.KiB, c.GPU.CU.L1.Size)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "extends: mi300x\ngpus: 10\ngpu:\n  l2:\n    size: 8MiB\n"
	wide := []byte{0xff, 0xfe}
	for _, u := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(u), byte(u>>8))
	}
	want, err := Load("mi300x", "gpus=10", "gpu.l2.size=8388608", "name=m", "description=")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"no-break spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
		"BOM":             "\ufeff" + clean,
		"UTF-16":          string(wide),
		"comments":        "# caf\xe9\n---\nformat: 1\n\n" + clean + "  l1:\n    # size: 1KiB\n...\n",
		"dotted":          "extends: \"MI300X\"\ngpus: 010 # ten\ngpu.l2.size: 8 MiB",
		"JSON":            `{"extends": "mi300x", "gpus": 10.0, "gpu": {"l2": {"size": 8388608}}}`,
	} {
		got, err := Load(write(t, filepath.Join(t.TempDir(), "m.yaml"), text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestBadFilesNameLineAndCause(t *testing.T) {
	t.Chdir(t.TempDir())
	const head = "extends: mi300x\n"
	for text, want := range map[string]string{
		head + "gpu:\n  l2:\n    sise: 8MiB": `m.yaml:4: unknown machine key "gpu.l2.sise" (did you mean gpu.l2.size?); gpu.l2 holds size, ways`,
		head + "gpus: 0":                     "m.yaml:2: gpus is 0; allowed: 1 to 63",
		head + "gpus: two":                   `m.yaml:2: gpus: "two" is not a whole number; allowed: 1 to 63`,
		head + "gpus:":                       `m.yaml:2: gpus: "" is not a whole number`,
		head + "gpus: [1, 2]":                "m.yaml:2: a machine file holds only",
		head + "gpu: 2":                      "m.yaml:2: gpu is a section",
		head + "gpus: {a: 1}":                "m.yaml:2: gpus takes one value",
		head + "gpu.l2.size: 8 MB":           `m.yaml:2: gpu.l2.size: "8 MB" is ambiguous: write 8MiB`,
		head + "gpu.l2.size: 1000":           "m.yaml:2: gpu.l2: size is 1000B, but must be a multiple of ways x line",
		head + "gpu.dram.efficiency: NaN":    "m.yaml:2: gpu.dram.efficiency is NaN; allowed",
		head + "gpu.cus: 8\ngpu:\n  cus: 9":  "m.yaml:4: gpu.cus was already set on line 2",
		head + "gpu:\n\tcus: 9":              "m.yaml:3: not valid YAML",
		head + "---\ngpus: 2":                "m.yaml:3: a second YAML document",
		head + "format: 2":                   `m.yaml:2: format is "2", but this gfxsim reads format 1`,
		head + "runtime.profile: rocm6":      "m.yaml:2: unknown runtime.profile",
		"extends: mi300":                     `m.yaml:1: extends: unknown machine "mi300"`,
		"extend: mi300x":                     "did you mean extends?",
		"extends: m.yaml":                    "circle",
		"gpus: 2":                            "target is not set",
		strings.Repeat("- ", 60000):          "more than the limit",
		"# nothing":                          "m.yaml is empty",
		strings.Repeat("#", 1<<20):           "larger than the limit",
	} {
		_, err := Load(write(t, "m.yaml", text))
		assert.ErrorContains(t, err, want)
	}
}

func TestBadOverrides(t *testing.T) {
	for set, want := range map[string]string{
		"gpus":              "--set gpus: write it as key=value",
		"l2.size=1MiB":      "did you mean gpu.l2.size?",
		"gpu.clock=2100":    "2100MHz",
		"gpu.target=gfx123": "gfx942",
		"gpu.cus=2":         "--set gpu.cus=2: gpu: cus is 2, but 4 shader_engines need at least 4",
	} {
		_, err := Load("", set)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzFile(f *testing.F) {
	f.Add("extends: mi210\ngpus: 2\ngpu:\n  l2: &a {size: 4MiB}\n  l3: *a\nname: |\n  x\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseFile("m.yaml", text, false)
		if err != nil {
			assert.Contains(t, err.Error(), "m.yaml")
		} else if c, err := resolve(append([]setting{{key: "gpu.target", value: "gfx90a"}}, parsed.settings...)); err == nil {
			assert.NoError(t, c.Validate())
		}
	})
}

func TestAPolicyIsFoundInAnyCaseOrElseSuggested(t *testing.T) {
	_, err := Load("", "gpu.l2.policy=FIFO", "gpu.cp.policy=Hardware")
	require.NoError(t, err)
	_, err = Load("", "gpu.l2.policy=fifa")
	assert.ErrorContains(t, err, "did you mean fifo?")
}
