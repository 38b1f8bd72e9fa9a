package oracles

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	mode    = flag.String("mode", session.Timing, "timing or functional")
	checked = flag.Bool("check", false, "run programs with --check, and fail on a finding")
	all     = flag.Bool("all", false, "run all of piglit, and random kernels on every target")
)

// thorough is false for a plain go test, which must be quick.
func thorough() bool { return *all || testenv.CI() }

// TestMain keeps builds out of the user's cache, unless GFXSIM_CACHE names one to make reruns cheap.
func TestMain(m *testing.M) {
	if os.Getenv("GFXSIM_CACHE") == "" {
		dir, err := os.MkdirTemp("", "gfxsim-oracles-")
		if err == nil {
			err = os.Setenv("GFXSIM_CACHE", dir)
		}
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
	}
	m.Run()
}

var library = sync.OnceValues(func() (program.Library, error) {
	return program.FindLibrary(context.Background(), gfxsim.Source, io.Discard)
})

var toolsPresent = sync.OnceValue(func() error {
	if err := toolchain.Check(toolchain.OpenCL); err != nil {
		return err
	}
	return program.CheckBuildTools(context.Background())
})

// simulate runs a program as gfxsim exec does, and returns all that it printed.
func simulate(t testing.TB, settings session.Settings, command ...string) (output string, outcome program.Outcome) {
	t.Helper()
	testenv.Need(t, toolsPresent())
	shim, err := library()
	require.NoError(t, err)
	var text strings.Builder
	settings.Mode, settings.Out, settings.TimeLimit = *mode, t.TempDir(), 10*sim.Second
	settings.Checked = settings.Checked || *checked
	outcome, err = program.Program{Command: command, Settings: settings, Library: shim, Quiet: true, Stdout: &text, Stderr: &text}.Run(t.Context())
	if checks := outcome.Run.Checks; checks == nil || checks.Findings == 0 {
		require.NoError(t, err)
	}
	if *checked {
		assert.NotContains(t, text.String(), "gfxsim: check:")
	}
	return text.String(), outcome
}

// hostProgram compiles an OpenCL program of testdata against the system's loader.
func hostProgram(t testing.TB, name string) string {
	t.Helper()
	_, err := os.Stat("/usr/include/CL/cl.h") // of the package ocl-icd-opencl-dev
	testenv.Need(t, err)
	path := filepath.Join(t.TempDir(), name)
	output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "cc"), "-O1", filepath.Join("testdata", name+".c"), "-o", path, "-lOpenCL", "-pthread").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// onPocl prepares a command whose only OpenCL driver is pocl, which runs kernels on the CPU.
func onPocl(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	const driver = "/etc/OpenCL/vendors/pocl.icd"
	_, err := os.Stat(driver)
	testenv.Need(t, err)
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(os.Environ(), "OCL_ICD_VENDORS="+driver, "POCL_CACHE_DIR="+filepath.Join(os.Getenv("GFXSIM_CACHE"), "pocl"))
	return cmd
}
