package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"gfxsim": main,
		"buggy-gfxsim": func() {
			commands = append(commands, func() *cobra.Command {
				return &cobra.Command{Use: "bug", Run: func(_ *cobra.Command, args []string) { _ = args[7] }}
			})
			main()
		},
	})
}

func runScripts(t *testing.T, dir string, variables ...string) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HIP_DEVICE_LIB_PATH", os.Getenv("HIP_DEVICE_LIB_PATH"))
			env.Vars = append(env.Vars, variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "sametables": sameTables, "await": await},
	})
}

func TestScripts(t *testing.T) { runScripts(t, "script") }

func TestScriptsThatCompile(t *testing.T) {
	testenv.Need(t, toolchain.Check(toolchain.OpenCL))
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	_, err := exec.LookPath("make")
	testenv.Need(t, err)
	runScripts(t, "compiling")
}

func TestScriptsThatRunPrograms(t *testing.T) {
	if !testenv.CI() {
		t.Skip("they build the HIP library; set CI to run them")
	}
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	testenv.Need(t, program.CheckBuildTools(t.Context()))
	cache := t.TempDir()
	_, err := program.InstallLibrary(t.Context(), gfxsim.Source, cache, io.Discard)
	require.NoError(t, err)
	runScripts(t, "programs", "GFXSIM_CACHE="+cache)
}

// exits STATUS COMMAND... runs a command that must end with that status, and without a Go traceback.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] || bytes.Contains([]byte(ts.ReadFile("stderr")), []byte("goroutine ")) {
		ts.Fatalf("exit status %d, want %s and no traceback", got, args[0])
	}
}

// sametables DIR DIR compares every CSV file and the timeline, byte for byte.
func sameTables(ts *testscript.TestScript, _ bool, args []string) {
	tables, _ := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*.csv"))
	if len(tables) == 0 {
		ts.Fatalf("%s has no tables", args[0])
	}
	timelines, _ := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "trace.json"))
	for _, path := range append(tables, timelines...) {
		if ts.ReadFile(path) != ts.ReadFile(filepath.Join(args[1], filepath.Base(path))) {
			ts.Fatalf("%s differs", filepath.Base(path))
		}
	}
}

// await FILE TEXT waits for a command in the background to write some text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for range 6000 {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); bytes.Contains(data, []byte(args[1])) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	ts.Fatalf("%s never held %q", args[0], args[1])
}

// The script follows docs/tutorial.md, whose Go file it is given.
func TestBuildingWithExtensions(t *testing.T) {
	if !testenv.CI() {
		t.Skip("it builds gfxsim and the HIP library; set CI to run it")
	}
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	testenv.Need(t, program.CheckBuildTools(t.Context()))
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	idea := filepath.Join(t.TempDir(), "runs.go")
	require.NoError(t, os.WriteFile(idea, []byte(blocks(t, "docs/tutorial.md", "go")[0]), 0o600))
	variables := []string{"GFXSIM_CACHE=" + t.TempDir(), "EXAMPLES=" + examples, "IDEA=" + idea}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GONOSUMDB", "GOSUMDB"} {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		require.NoError(t, err)
		variables = append(variables, name+"="+string(bytes.TrimSpace(value)))
	}
	runScripts(t, "building", variables...)
}
