package program_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

// tables returns the bytes of each table and of the timeline.
func (r result) tables(t *testing.T) map[string]string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(r.Dir, "*.csv"))
	require.NoError(t, err)
	all := map[string]string{}
	for _, name := range append(names, filepath.Join(r.Dir, "trace.json")) {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		all[filepath.Base(name)] = string(text)
	}
	return all
}

// figures returns the numbers that a program printed.
func (r result) figures() (numbers []float64) {
	for word := range strings.FieldsSeq(r.stdout) {
		if n, err := strconv.ParseFloat(word, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func testThreadsAndProcesses(t *testing.T, library program.Library, tour string) {
	app := compile(t, "turns.hip")
	shell := func(t *testing.T, settings session.Settings, script string) result {
		return execute(t.Context(), t, program.Program{Command: []string{"sh", "-c", script, app, tour}, Library: library, Settings: settings})
	}
	// good runs a script in which $0 is the program, and $1 the tour.
	good := func(t *testing.T, script string, set ...string) result {
		r := shell(t, session.Settings{Set: set}, script)
		require.Equal(t, report.Complete, r.run.Status, r.stdout+r.stderr)
		require.True(t, strings.HasSuffix(r.stdout, "ok\n"), r.stdout)
		assert.Empty(t, r.run.NotReproducible)
		return r
	}
	repeats := func(t *testing.T, script string, set ...string) result {
		first, second := good(t, script, set...), good(t, script, set...)
		assert.Equal(t, first.stdout, second.stdout)
		assert.True(t, maps.Equal(first.tables(t), second.tables(t)), "the tables differ")
		return first
	}

	t.Run("neither a bystander nor the host's speed changes a time", func(t *testing.T) {
		alone := good(t, `exec "$0" bystander none 0`).stdout
		for _, kind := range []string{"sleep 60", "condition 1", "poll 1", "yield 1", "clock 1"} {
			assert.Equal(t, alone, good(t, `exec "$0" bystander `+kind).stdout, kind)
		}
	})
	t.Run("the host's computation can be charged", func(t *testing.T) {
		r := shell(t, session.Settings{HostTime: session.Measured}, `exec "$0" bystander none 20`)
		assert.Greater(t, r.figures()[0], 23000.0, "it computes for 20 + 1 + 1 + 1 ms")
		assert.NotEmpty(t, r.run.NotReproducible)
	})
	t.Run("workers take the same tasks in every run", func(t *testing.T) {
		assert.Subset(t, repeats(t, `exec "$0" pool 4`).figures(), []float64{0, 1, 2, 3})
		good(t, `exec "$0" pool 256`)
	})
	t.Run("it makes no difference which process has the node", func(t *testing.T) {
		// A node in another process keeps its own allocations apart, which moves the program's addresses.
		address := regexp.MustCompile(`(?m)^("[a-z-]+",)\d+`)
		tables := func(script string) map[string]string {
			all := good(t, script).tables(t)
			all["migrations.csv"] = address.ReplaceAllString(all["migrations.csv"], "$1")
			return all
		}
		for _, command := range []string{`"$0" waits`, `"$0" registered`, `"$0" pool 3`, `"$1" memory`, `"$1" graphs`, `"$1" clocks`, `"$1" printf`} {
			assert.Equal(t, tables("exec "+command), tables(command+"; true"), command)
		}
	})
	t.Run("replay sees the program's stores, and capture works, whichever process has the node", func(t *testing.T) {
		stores := compile(t, "stores.hip")
		for _, script := range []string{`exec "$0"`, `"$0"; true`} {
			settings := session.Settings{Mode: session.Sampled, Capture: "add@200"}
			r := execute(t.Context(), t, program.Program{Command: []string{"sh", "-c", script, stores}, Library: library, Settings: settings})
			assert.Equal(t, "ok\n", r.stdout, script)
			assert.Greater(t, strings.Count(r.tables(t)["trace.json"], `"replayed"`), 200, script)
			assert.FileExists(t, filepath.Join(r.Dir, "capture", "capture.star"), script)
		}
	})
	t.Run("two programs contend", func(t *testing.T) {
		alone := good(t, `"$0" tenant 2`).figures()[0]
		r := repeats(t, `"$0" tenant 2 & "$0" tenant 2; wait`)
		assert.Greater(t, r.figures()[1], 1.8*alone, "each fills the GPU")
		require.Len(t, r.run.Processes, 2)
		assert.Equal(t, report.Process{ID: 2, Command: []string{app, "tenant", "2"}}, r.run.Processes[1])
		assert.Contains(t, r.tables(t)["trace.json"], "Process 2 queue 2")
	})
	t.Run("a ring all-reduce through IPC", func(t *testing.T) {
		assert.Len(t, repeats(t, `exec "$0" ring 8`, "gpus=8").run.Processes, 8)
	})
	t.Run("Open MPI's ranks share the node", func(t *testing.T) {
		flags, err := exec.Command("mpicc", "--showme").Output()
		testenv.Need(t, err)
		solver := compile(t, "solver.hip", strings.Fields(string(flags))[1:]...)
		r := shell(t, session.Settings{Set: []string{"gpus=4"}}, "mpirun --allow-run-as-root -np 4 "+solver)
		assert.Equal(t, "15\n", r.stdout, r.stderr)
		assert.Equal(t, report.Complete, r.run.Status)
		assert.Len(t, r.run.Processes, 4)
	})
	t.Run("time passes while a process is stopped", func(t *testing.T) {
		r := good(t, `"$0" many 1; "$0" tenant 1 & sleep 0.00005; kill -STOP $!; sleep 1; kill -CONT $!; wait`)
		assert.InDelta(t, 1e6, r.figures()[0], 1e3, "its kernel was running when it was stopped for a second")
	})
	t.Run("time passes while a process has stopped itself", func(t *testing.T) {
		assert.Len(t, good(t, `"$0" many 1; "$0" suspend & sleep 1; kill -CONT $!; wait`).run.Processes, 2)
	})
	t.Run("a kernel prints into a pipe whose reader sleeps", func(t *testing.T) {
		assert.Equal(t, []float64{1024 + 1}, good(t, `"$0" talk | "$0" listen`).figures())
	})
	t.Run("a real timer is warned of if it expires", func(t *testing.T) {
		good(t, `exec "$0" timer 1000`)
		assert.Regexp(t, "timer", shell(t, session.Settings{}, `exec "$0" timer 0`).run.NotReproducible)
	})
	t.Run("GCC's OpenMP repeats, or is warned of", func(t *testing.T) {
		with := func(schedule string) string {
			app := filepath.Join(t.TempDir(), "app")
			output, err := exec.Command("gcc", "-fopenmp", "-DSCHEDULE="+schedule, "testdata/openmp.c", library.Path(), "-o", app).CombinedOutput()
			require.NoError(t, err, "%s", output)
			return `exec "` + app + `"`
		}
		repeats(t, with("static"))
		assert.Regexp(t, "OpenMP", shell(t, session.Settings{}, with("dynamic")).run.NotReproducible)
	})
	t.Run("an interrupt reaches what a shell waits for, or has left behind", func(t *testing.T) {
		for _, script := range []string{`"$1" forever; true`, `"$1" forever &`} {
			ctx, cancel := context.WithCancel(t.Context())
			r := execute(ctx, t, program.Program{Command: []string{"sh", "-c", script, app, tour}, Library: library, Stdout: onWrite(cancel)})
			assert.Equal(t, report.Interrupted, r.run.Status, script)
			assert.Equal(t, 130, r.Status, script)
		}
	})
	t.Run("a dispatch of any process can be captured", func(t *testing.T) {
		r := shell(t, session.Settings{Capture: "2"}, `"$0" many 2`)
		assert.Contains(t, r.stderr, "captured dispatch 2", "each process launches once")
		assert.DirExists(t, filepath.Join(r.Dir, "capture"))
	})
	t.Run("a shell's sleep is simulated, and its last job is waited for", func(t *testing.T) {
		r := good(t, `"$0" many 1; sleep 100; "$0" tenant 1 &`)
		assert.InDelta(t, 100e9, r.run.SimulatedNs, 1e6)
	})
	t.Run("a program that has the node serves its children", func(t *testing.T) {
		assert.Len(t, good(t, `exec "$0" parent "$0 many 3"`).run.Processes, 4)
	})
	for how, cause := range map[string]string{"kill": "process 1 .*was killed", "crash": "process 1 .*crashed", "fault": "process 1 .*page fault", "term": "^$"} {
		t.Run("a process frees the GPU and stops no other: "+how, func(t *testing.T) {
			r := shell(t, session.Settings{}, `exec "$0" victim `+how)
			assert.Equal(t, "ok\n", r.stdout)
			assert.Regexp(t, cause, r.run.Error)
			assert.Equal(t, how == "term", r.run.Status == report.Complete)
		})
	}
	t.Run("a process from elsewhere is refused", func(t *testing.T) {
		dir := t.TempDir()
		t.Chdir(dir)
		// The stranger must not descend from the process that runs the program, so that is a child of this one.
		supervisor := exec.Command(os.Args[0], "-test.run=^TestSupervisor$")
		supervisor.Env = append(os.Environ(), "TEST_LIBRARY="+string(library))
		stdin, err := supervisor.StdinPipe()
		require.NoError(t, err)
		stdout, err := supervisor.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, supervisor.Start())
		_, err = stdout.Read(make([]byte, 1))
		require.NoError(t, err)
		environ, err := os.ReadFile("environ")
		require.NoError(t, err)
		stranger := exec.Command(app, "tenant", "1")
		stranger.Env = strings.FieldsFunc(string(environ), func(r rune) bool { return r == 0 })
		output, err := stranger.CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(output), "not one of its own")
		require.NoError(t, stdin.Close())
		require.NoError(t, supervisor.Wait())
	})
}

// TestSupervisor is a run that shows its environment, and lasts until its input ends.
func TestSupervisor(t *testing.T) {
	library := os.Getenv("TEST_LIBRARY")
	if library == "" {
		t.Skip("it is a part of another test")
	}
	r := execute(t.Context(), t, program.Program{Command: []string{"sh", "-c", "env -0 >environ; echo; cat"},
		Library: program.Library(library), Stdin: os.Stdin, Stdout: os.Stdout})
	assert.Empty(t, r.Dir, "no process of its own used the GPU")
}
