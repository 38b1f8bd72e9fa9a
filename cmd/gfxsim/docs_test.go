package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/scenarios"
)

var (
	checkout  = os.DirFS("../..")
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
)

func read(t *testing.T, name string) string {
	text, err := fs.ReadFile(checkout, name)
	require.NoError(t, err)
	return string(text)
}

func pages() []string {
	top, _ := fs.Glob(checkout, "*.md") // the patterns are well formed
	manual, _ := fs.Glob(checkout, "docs/*.md")
	return slices.Concat(top, manual, walkThroughs())
}

func walkThroughs() []string {
	pages, _ := fs.Glob(checkout, "docs/walkthroughs/*.md")
	return pages
}

// blocks returns a page's code blocks in some languages.
func blocks(t *testing.T, page string, languages ...string) (texts []string) {
	for _, m := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
		if slices.Contains(languages, m[1]) {
			texts = append(texts, m[2])
		}
	}
	return texts
}

// shell runs commands in a directory and returns what they print. TestMain has put gfxsim on PATH.
func shell(t *testing.T, dir, commands string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", commands)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", commands, output)
	return string(output)
}

func TestREADME(t *testing.T) {
	commands := blocks(t, "README.md", "sh")
	require.Len(t, commands, 2)
	// This package is what go run builds, and this test is part of go test.
	job, isTest := strings.CutSuffix(commands[0], "go test ./...\n")
	job, isRun := strings.CutPrefix(job, "go run ./cmd/gfxsim ")
	require.True(t, isRun && isTest, commands[0])
	dir := t.TempDir()
	assert.Contains(t, shell(t, dir, "gfxsim "+job), ": complete")
	assert.Contains(t, shell(t, dir, "cat gfxsim-out/matmul-1/results.csv"), "True")
}

// changeable matches what a change of the model or the compiler may change: times, shares, and instructions with their offsets.
var changeable = regexp.MustCompile(`[\d.]+ [mun]?s\b|[\d.]+%|\d+\.\d+ times|\+0x.*`)

func lasting(output string) string {
	return strings.Join(strings.Fields(changeable.ReplaceAllString(output, "_")), " ")
}

// A walk-through's text blocks are lines that the commands before them print.
func TestTheManualsProgramsRun(t *testing.T) {
	if !testenv.CI() {
		t.Skip("it builds the HIP library; set CI to run it")
	}
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	testenv.Need(t, program.CheckBuildTools(t.Context()))
	t.Setenv("GFXSIM_CACHE", t.TempDir())
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))

	shell(t, dir, blocks(t, "README.md", "sh")[1])
	shell(t, dir, `grep -q gpu.l2.size l2/report.html
		awk -F, 'NR == 2 { first = $4 } END { exit !(NR > 2 && $4 < first) }' l2/points.csv`)

	require.NotEmpty(t, walkThroughs())
	for _, page := range walkThroughs() {
		var printed string
		for _, block := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
			if block[1] == "sh" {
				printed = shell(t, dir, block[2])
				continue
			}
			for line := range strings.Lines(block[2]) {
				assert.Contains(t, lasting(printed), lasting(line), page)
			}
		}
	}
}

func TestTheManualsCommandsHaveTheirFlags(t *testing.T) {
	command := regexp.MustCompile(`(?m)^gfxsim ((?:\\\n|[^\n#>|&])+)`)
	checked := 0
	for _, page := range pages() {
		for _, m := range command.FindAllStringSubmatch(strings.Join(blocks(t, page, "", "sh"), ""), -1) {
			cmd, args, err := newRoot().Find(strings.Fields(strings.ReplaceAll(m[1], "\\\n", "")))
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			assert.NoError(t, err, "%s: %s", page, m[0])
			checked++
		}
	}
	assert.Positive(t, checked)
}

func TestTheManualsFilesWork(t *testing.T) {
	for language, command := range map[string]string{"python": "gfxsim run ./example", "yaml": "gfxsim show ./example --resolved"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "scale.hsaco"), []byte(read(t, "scenarios/bundled/kernels/scale.hsaco")), 0o600))
		for _, page := range pages() {
			for _, text := range blocks(t, page, language) {
				require.NoError(t, os.WriteFile(filepath.Join(dir, "example"), []byte(text), 0o600))
				shell(t, dir, command+" # from "+page)
			}
		}
		assert.FileExists(t, filepath.Join(dir, "example"))
	}
}

func TestEveryBehaviourHasItsScenarioTestAndSource(t *testing.T) {
	rows := regexp.MustCompile(`(?m)^\| ([^|]+) \|([^|]+)\| ([^|]+) \| [^|]+ \|$`).FindAllStringSubmatch(read(t, "docs/behaviours.md"), -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		if row[1] == "Behaviour" {
			continue
		}
		if name := strings.Trim(row[2], " `"); name != "" {
			assert.Contains(t, scenarios.Names(), name)
		}
		for test := range strings.SplitSeq(row[3], ",") {
			dir, name, _ := strings.Cut(strings.Trim(test, " `"), ".")
			files, _ := fs.Glob(checkout, dir+"/*_test.go")
			assert.True(t, slices.ContainsFunc(files, func(file string) bool { return strings.Contains(read(t, file), "\nfunc "+name+"(") }),
				"there is no test %s", test)
		}
	}
}
