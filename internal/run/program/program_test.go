package program_test

import (
	"cmp"
	"context"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/sim"
)

// build returns the shim, and a program from testdata for the MI210.
func build(t testing.TB, source string) (program.Library, string) {
	t.Helper()
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	testenv.Need(t, program.CheckBuildTools(t.Context()))
	dir := filepath.Join(t.TempDir(), "with space")
	library, err := program.InstallLibrary(t.Context(), gfxsim.Source, dir, io.Discard)
	require.NoError(t, err)
	return library, compile(t, source)
}

func compile(t testing.TB, source string, options ...string) string {
	t.Helper()
	return compileFor(t, ":xnack-", source, options...)
}

func compileFor(t testing.TB, features, source string, options ...string) string {
	t.Helper()
	clang, err := toolchain.Find()
	require.NoError(t, err)
	app := filepath.Join(t.TempDir(), "app")
	_, err = clang.Build(t.Context(), toolchain.Program{Inputs: []string{filepath.Join("testdata", source)}, Output: app,
		Targets: []isa.Target{isa.GFX90A}, Features: features, Options: append([]string{"-std=c++17", "--offload-compress"}, options...)})
	require.NoError(t, err)
	return app
}

type result struct {
	program.Outcome
	stdout, stderr string
	run            report.Run
}

func execute(ctx context.Context, t testing.TB, p program.Program) result {
	t.Helper()
	var stdout, stderr strings.Builder
	if p.Stdout == nil {
		p.Stdout = &stdout
	}
	if p.Settings.Machine == "" {
		p.Settings.Machine = "mi210"
	}
	p.Stderr, p.Quiet, p.Settings.Out = &stderr, true, t.TempDir()
	outcome, err := p.Run(ctx)
	require.NoError(t, err)
	r := result{Outcome: outcome, stdout: stdout.String(), stderr: stderr.String()}
	if outcome.Dir != "" {
		r.run, err = report.ReadRun(outcome.Dir)
		require.NoError(t, err)
	}
	return r
}

// onWrite calls a function when a program prints.
type onWrite func()

func (f onWrite) Write(text []byte) (int, error) {
	f()
	return len(text), nil
}

func TestUnmodifiedProgram(t *testing.T) {
	library, tour := build(t, "tour.hip")
	run := func(t *testing.T, settings session.Settings, command ...string) result {
		return execute(t.Context(), t, program.Program{Command: command, Library: library, Settings: settings})
	}
	for _, c := range []struct {
		area, stdout, stderr string
		settings             session.Settings
		exit                 int
		status               report.Status
		notReproducible      bool
	}{
		{area: "properties"}, {area: "graphs"}, {area: "clocks"}, {area: "floats"}, {area: "helper"},
		{area: "compiles", stderr: "^.*option 10000 is null\n.*not type 1\n.*not type 50\n$"},
		{area: "memory", stderr: "^gfxsim: warning: hipMemcpyToSymbol failed.*\n$"},
		{area: "memory", settings: session.Settings{Mode: session.Functional, Set: []string{"runtime.profile=hcc-2016"}}, stderr: "^gfxsim: warning: .*untimed.*\n.*hipMemcpyToSymbol.*\n$"},
		{area: "floats", settings: session.Settings{Threads: 2}},
		{area: "spin", notReproducible: true, stderr: "^gfxsim: warning: .*watchdog.*\n$"},
		{area: "threads"},
		{area: "errors", stderr: "hipDestroyTextureObject is not supported", status: report.Failed},
		{area: "impossible", stderr: "^gfxsim: warning: ", status: report.Failed},
		{area: "forks", stderr: "forked after the first GPU call"},
		{area: "printf", stdout: "^before\nkernel 1\nok\n$"},
		{area: "unwaited", stdout: "^ok\nkernel 2\n$"},
		{area: "assert", stderr: "(?s)n == 1.*insist", status: report.Failed},
		{area: "fault", stderr: "0x40.*append", status: report.Failed},
		{area: "too-large", settings: session.Settings{Set: []string{"gpu.slots=1"}}, stderr: "fits no", status: report.Failed},
		{area: "unmapped", stderr: "is not mapped", status: report.Failed},
		{area: "unmapped-asleep", stderr: "is not mapped", status: report.Failed},
		{area: "large-bar"}, {area: "closes"},
		{area: "abort", stdout: "^$", stderr: "killed by a signal: aborted", exit: 134, status: report.Failed},
		{area: "forever", settings: session.Settings{TimeLimit: sim.Millisecond}, stdout: "line", stderr: "(?s)time limit.*forever", exit: 3, status: report.TimeLimit},
		{area: "launch", settings: session.Settings{Machine: "mi100"}, stdout: "line", stderr: "gfx90a.*mi210, mi250x", exit: 3, status: report.Failed},
	} {
		t.Run(c.area, func(t *testing.T) {
			r := run(t, c.settings, tour, c.area)
			assert.Regexp(t, cmp.Or(c.stdout, "^ok\n$"), r.stdout)
			assert.Regexp(t, cmp.Or(c.stderr, "^$"), r.stderr)
			assert.Equal(t, c.exit, r.Status)
			assert.Equal(t, cmp.Or(c.status, report.Complete), r.run.Status)
			assert.Equal(t, c.area == "errors", slices.Contains(r.run.Unsupported, "hipDestroyTextureObject"))
			assert.Equal(t, c.notReproducible, len(r.run.NotReproducible) > 0, r.run.NotReproducible)
		})
	}

	for area, exit := range map[string]int{"crash": 139, "raise": 139, "abort": 134, "_exit": 0, "gives-up": 5} {
		t.Run(area+" keeps its rows, and is not complete", func(t *testing.T) {
			r := run(t, session.Settings{}, tour, area)
			assert.Equal(t, exit, r.Status)
			assert.Equal(t, report.Failed, r.run.Status)
			kernels, err := os.ReadFile(filepath.Join(r.Dir, "kernel_trace.csv"))
			require.NoError(t, err)
			assert.Equal(t, 300, strings.Count(string(kernels), "count"))
		})
	}
	t.Run("results that cannot be written fail a program that checks nothing", func(t *testing.T) {
		r := run(t, session.Settings{}, "sh", "-c", `trap "" XFSZ; ulimit -f 100; exec "$0" careless`, tour)
		assert.Equal(t, 1, r.Status)
		assert.Equal(t, report.Failed, r.run.Status)
		assert.Contains(t, r.stderr, "file too large")
	})
	t.Run("a program may do without a GPU", func(t *testing.T) {
		r := run(t, session.Settings{}, "sh", "-c", `HIP_VISIBLE_DEVICES=-1 exec "$0" careless`, tour)
		assert.Equal(t, program.Outcome{}, r.Outcome)
	})
	t.Run("no GPU call, no simulation", func(t *testing.T) {
		assert.Equal(t, result{stdout: "ok\n"}, run(t, session.Settings{}, tour, "nothing"))
	})
	t.Run("the processes of a script share a run directory", func(t *testing.T) {
		r := run(t, session.Settings{}, "sh", "-c", `exec 3</ 4</ 5</ 6</ && cd / && "$0" memory && "$0" memory`, tour)
		require.Equal(t, "ok\nok\n", r.stdout)
		assert.Len(t, r.run.Processes, 2)
		alone := run(t, session.Settings{}, tour, "memory")
		for table, want := range map[string]string{"hip_api_trace.csv": "hipMemcpyToSymbol", "kernel_trace.csv": "append"} {
			rows, err := os.ReadFile(filepath.Join(r.Dir, table))
			require.NoError(t, err)
			once, err := os.ReadFile(filepath.Join(alone.Dir, table))
			require.NoError(t, err)
			assert.Positive(t, strings.Count(string(once), want))
			assert.Equal(t, 2*strings.Count(string(once), want), strings.Count(string(rows), want))
		}
	})
	t.Run("unified memory", func(t *testing.T) {
		app := compileFor(t, "", "unified.hip")
		t.Setenv("HSA_XNACK", "1")
		for _, command := range [][]string{{app, "managed"}, {"sh", "-c", `"$0" managed && true`, app}, {app, "pageable"}, {app, "mapped"}} {
			r := run(t, session.Settings{}, command...)
			assert.Equal(t, "ok\n", r.stdout, "%v: %s", command, r.stderr)
			assert.NotContains(t, r.stderr, "not seen")
		}
		assert.Contains(t, run(t, session.Settings{}, tour, "launch").stderr, "turn XNACK off")
		assert.Contains(t, run(t, session.Settings{}, app, "wild").stderr, "0x123450000, which is not mapped in the program")
		assert.Contains(t, run(t, session.Settings{}, "sh", "-c", `"$0" pageable && true`, app).stderr, "as its only process")
	})
	t.Run("graphs and devices follow ROCm's rules", func(t *testing.T) {
		r := run(t, session.Settings{Set: []string{"runtime.profile=rocm-7", "gpus=2", "runtime.xnack=true"}}, compileFor(t, "", "rules.hip"))
		assert.Equal(t, "ok\n", r.stdout, r.stderr)
	})
	t.Run("threads and processes", func(t *testing.T) { testThreadsAndProcesses(t, library, tour) })
	t.Run("AMD's runtime", func(t *testing.T) { testAMDsRuntime(t, library) })
	t.Run("kernels in a shared library that comes and goes", func(t *testing.T) {
		r := run(t, session.Settings{}, tour, "memory", compile(t, "plugin.hip", "-shared", "-fPIC"))
		assert.Equal(t, "ok\n", r.stdout, r.stderr)
	})
	t.Run("what it reads is known", func(t *testing.T) {
		plugin := compile(t, "plugin.hip", "-shared", "-fPIC")
		dir := t.TempDir()
		t.Chdir(dir)
		want := []string{tour, plugin}
		for _, name := range []string{"stream", "stdio", "plain", "module", "script"} {
			require.NoError(t, os.WriteFile(name, []byte(`"$1" reads "$2"`), 0o600))
			want = append(want, filepath.Join(dir, name))
		}
		require.NoError(t, cmp.Or(os.Rename("stdio", "target"), os.Symlink("target", "stdio")))
		r := execute(t.Context(), t, program.Program{Command: []string{"sh", "script", tour, plugin}, Library: library, NoteReads: true})
		assert.Equal(t, "ok\n", r.stdout, r.stderr)
		noFile := func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || info.IsDir()
		}
		assert.ElementsMatch(t, want, slices.DeleteFunc(r.Reads.Files, noFile))
	})
	t.Run("settings win over the environment", func(t *testing.T) {
		t.Setenv("GPU_MAX_HW_QUEUES", "2")
		t.Setenv("HSA_ENABLE_SDMA", "0")
		r := run(t, session.Settings{Set: []string{"runtime.hardware_queues=7"}}, tour, "launch")
		assert.Equal(t, []string{"7", "off"}, []string{r.run.Machine["runtime.hardware_queues"], r.run.Machine["runtime.copy.sdma"]})
	})
	t.Run("an interrupt says what waits", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		r := execute(ctx, t, program.Program{Command: []string{tour, "forever"}, Library: library, Stdout: onWrite(interrupt)})
		assert.Equal(t, 130, r.Status)
		assert.Equal(t, report.Interrupted, r.run.Status)
		assert.Contains(t, r.stderr, "interrupted at")
	})
	t.Run("every symbol of the installed library resolves", func(t *testing.T) {
		installed, _ := filepath.Glob("/usr/lib/*/libamdhip64.so.[56]")
		if len(installed) == 0 {
			testenv.Need(t, os.ErrNotExist)
		}
		assert.Subset(t, exports(t, library.Path()), exports(t, installed[0]))
	})
}

func exports(t *testing.T, path string) (names []string) {
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	require.NoError(t, err)
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
			names = append(names, s.Name+"@"+s.Version)
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestBadRunsAreRefusedBeforeAnythingIsBuilt(t *testing.T) {
	require.ErrorContains(t, program.Program{Command: []string{"./no-such-program"}}.Check(), "./no-such-program")
	t.Setenv("GPU_MAX_HW_QUEUES", "0")
	require.ErrorContains(t, program.Program{Command: []string{"sh"}}.Check(), "GPU_MAX_HW_QUEUES=0")
}

func TestLibraryOfOtherSourceIsNeverUsed(t *testing.T) {
	t.Setenv("GFXSIM_CACHE", t.TempDir())
	t.Setenv("PATH", "") // so that a build is refused, naming what it lacks
	_, err := program.FindLibrary(t.Context(), gfxsim.Source, io.Discard)
	require.ErrorContains(t, err, "needs Go on PATH")
	source := fstest.MapFS{"a.go": {Data: []byte("1")}}
	before, err := program.LibraryName(source)
	require.NoError(t, err)
	source["a.go"].Data = []byte("2")
	after, err := program.LibraryName(source)
	require.NoError(t, err)
	assert.NotEqual(t, before, after)
}
