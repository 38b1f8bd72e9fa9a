package program_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/sim"
)

// columns returns some columns of a run's table, each row joined with spaces.
func columns(t *testing.T, r result, table string, names ...string) (rows []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(r.Dir, table))
	require.NoError(t, err)
	all, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	for _, row := range all[1:] {
		var cells []string
		for _, name := range names {
			cells = append(cells, row[slices.Index(all[0], name)])
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

// kernelTime returns the nanoseconds of a run's nth kernel.
func kernelTime(t *testing.T, r result, n int) int {
	t.Helper()
	var start, end int
	_, err := fmt.Sscan(columns(t, r, "kernel_trace.csv", "Start_Timestamp", "End_Timestamp")[n], &start, &end)
	require.NoError(t, err)
	return end - start
}

const deviceRefused = "/dev/kfd cannot be opened: only a program that `gfxsim exec` starts itself"

// testAMDsRuntime runs programs on ROCr and AMD's HIP, from their packages.
func testAMDsRuntime(t *testing.T, library program.Library) {
	run := func(t *testing.T, settings session.Settings, command ...string) result {
		return execute(t.Context(), t, program.Program{Command: command, Library: library, Settings: settings})
	}
	t.Run("rocminfo", func(t *testing.T) {
		rocminfo := testenv.Tool(t, "rocminfo")
		r := run(t, session.Settings{Set: []string{"gpus=2"}}, rocminfo)
		assert.Empty(t, r.stderr)
		text := strings.Join(strings.Fields(r.stdout), " ")
		for _, want := range []string{"Marketing Name: AMD Instinct MI210", "Compute Unit: 104", "Max Clock Freq. (MHz): 1700", "L2: 8192(0x2000) KB",
			"COARSE GRAINED Size: 67108864(0x4000000) KB", "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"} {
			assert.Equal(t, 2, strings.Count(text, want), want)
		}
		r = run(t, session.Settings{}, "sh", "-c", `"$0"; true`, rocminfo)
		assert.Contains(t, r.stderr, deviceRefused)
	})
	t.Run("OpenMP", func(t *testing.T) {
		clang, app := testenv.Tool(t, "clang-"+llvm.FittedVersion), filepath.Join(t.TempDir(), "offload")
		libraries := "/usr/lib/llvm-" + llvm.FittedVersion + "/lib"
		_, err := os.Stat(filepath.Join(libraries, "libomptarget.devicertl.a"))
		testenv.Need(t, err)
		output, err := exec.CommandContext(t.Context(), clang, "-O2", "-fopenmp", "--offload-arch=gfx90a", "-nogpulib", "testdata/offload.c",
			"-o", app, "-L"+libraries, "-lomptarget.devicertl", "-Wl,-rpath,"+libraries).CombinedOutput()
		require.NoError(t, err, "%s", output)
		const n = 20000
		for _, mode := range session.Modes {
			r := run(t, session.Settings{Mode: mode}, app)
			assert.Equal(t, strconv.Itoa((n-1)*n*(2*n-1)/6)+" on the GPU\n", r.stdout, r.stderr)
			assert.Equal(t, report.Complete, r.run.Status)
			assert.Regexp(t, `^__omp_offloading_\w+_main_l11,__omp_offloading_\w+_main_l13$`, strings.Join(columns(t, r, "kernel_trace.csv", "Kernel_Name"), ","))
			assert.Contains(t, columns(t, r, "transfers.csv", "Bytes", "Destination_Agent_Id"), strconv.Itoa(8*n)+" Agent 1")
		}
		var said strings.Builder
		checked := session.Settings{Machine: "mi210", Checked: true, Out: t.TempDir()}
		refused, err := program.Program{Command: []string{app}, Library: library, Settings: checked, Stdout: &said, Stderr: &said}.Run(t.Context())
		require.NoError(t, err)
		assert.Equal(t, session.ExitBadInput, refused.Status)
		assert.Equal(t, "gfxsim: --capture and --check need the built-in runtime, and this program runs on AMD's\n", said.String())
		for _, script := range []string{`"$0" & "$0"; wait`, `"$0"; "$0"`} {
			r := run(t, session.Settings{}, "sh", "-c", script, app)
			assert.Equal(t, 2, strings.Count(r.stderr, deviceRefused), r.stderr)
			assert.Equal(t, report.Failed, r.run.Status, "OpenMP has run on the host")
			assert.Contains(t, r.run.Error, deviceRefused)
		}
	})
	t.Run("HIP", func(t *testing.T) {
		libraries := os.Getenv("ROCM_LIBRARIES")
		if libraries == "" {
			testenv.Need(t, errors.New("ROCM_LIBRARIES does not name the folder of AMD's libamdhip64.so.6"))
		}
		app, links := compile(t, "rocm.hip", "--offload-arch=gfx90a:xnack-,gfx942", "--no-offload-compress"), t.TempDir()      // HIP 6.3 cannot read clang 22's compression
		require.NoError(t, os.Symlink(filepath.Join(libraries, "libamdhip64.so.6"), filepath.Join(links, "libamdhip64.so.5"))) // for Debian's headers
		t.Setenv("LD_LIBRARY_PATH", links+":"+libraries)
		t.Setenv("GFXSIM_CACHE", t.TempDir())
		testBothHIPs(t, func(t *testing.T, settings session.Settings, area string) result { return run(t, settings, app, area) })

		system, tour := session.Settings{HIP: session.System}, compile(t, "tour.hip", "--no-offload-compress")
		t.Run("error codes", func(t *testing.T) {
			r := run(t, session.Settings{HIP: session.System, Set: []string{"gpus=2"}}, compile(t, "codes.hip", "--no-offload-compress"), "6")
			assert.Equal(t, "done\n", r.stdout, r.stderr)
		})
		t.Setenv("TOUR_ON_AMDS_HIP", "1")
		for _, area := range []string{"properties", "errors", "memory", "graphs", "clocks", "compiles", "threads", "floats", "large-bar", "closes"} {
			t.Run(area, func(t *testing.T) {
				r := run(t, system, tour, area)
				assert.Equal(t, "ok\n", r.stdout, r.stderr)
				assert.Equal(t, report.Complete, r.run.Status)
				assert.Empty(t, r.run.NotReproducible)
			})
		}
		for area, want := range map[string]string{
			"assert":         "(?s)`n == 1' failed.*HSA_STATUS_ERROR_EXCEPTION",
			"unmapped":       "the program's address 0x[0-9a-f]+ is not mapped",
			"forks":          "does not survive a fork",
			"child-launches": "forked after /dev/kfd was opened has crashed",
		} {
			t.Run(area+" says what has ended it", func(t *testing.T) { assert.Regexp(t, want, run(t, system, tour, area).stderr) })
		}
		t.Run("a second process is refused while the first has the device", func(t *testing.T) {
			r := run(t, system, app, "spawns")
			assert.Regexp(t, "hipMalloc.*\nok\n$", r.stdout)
			assert.Contains(t, r.run.Error, deviceRefused)
		})
	})
}

func testBothHIPs(t *testing.T, run func(*testing.T, session.Settings, string) result) {
	for _, machine := range []string{"mi210", "mi300x"} {
		builtin, system := session.Settings{Machine: machine}, session.Settings{Machine: machine, HIP: session.System}
		t.Run("the same dispatches reach an "+machine+", alike in every run", func(t *testing.T) {
			ours, theirs, again := run(t, builtin, "work"), run(t, system, "work"), run(t, system, "work")
			require.Equal(t, "kernel 7\nok\n", theirs.stdout, theirs.stderr)
			assert.Empty(t, theirs.run.NotReproducible)
			packet := []string{"Kernel_Name", "Grid_Size_X", "Workgroup_Size_X", "LDS_Block_Size", "Scratch_Size", "VGPR_Count"}
			assert.Equal(t, columns(t, ours, "kernel_trace.csv", packet...), columns(t, theirs, "kernel_trace.csv", packet...))
			const first, repeated, pageWalk = 0, 2, 500
			assert.InDelta(t, kernelTime(t, ours, first), kernelTime(t, theirs, first), pageWalk, "both find their code in L3")
			assert.InEpsilon(t, kernelTime(t, ours, repeated), kernelTime(t, theirs, repeated), 0.03)
			for _, table := range []string{"kernel_trace.csv", "transfers.csv", "counter_collection.csv"} {
				first, err := os.ReadFile(filepath.Join(theirs.Dir, table))
				require.NoError(t, err)
				second, err := os.ReadFile(filepath.Join(again.Dir, table))
				require.NoError(t, err)
				assert.Equal(t, string(first), string(second))
			}
		})
	}
	t.Run("memory moves in the same pieces, and is filled by the same grids", func(t *testing.T) {
		work := func(hip string) (pieces, grids []string) {
			r := run(t, session.Settings{HIP: hip, Mode: session.Functional}, "copies")
			require.Equal(t, "ok\n", r.stdout, r.stderr)
			pieces = columns(t, r, "transfers.csv", "Source_Agent_Id", "Destination_Agent_Id", "Bytes")
			unseen := []string{"Agent 0 Agent 0 0", "Agent 0 Agent 0 64"} // pinning, and staging of less than a page
			return slices.DeleteFunc(pieces, func(row string) bool { return slices.Contains(unseen, row) }),
				columns(t, r, "kernel_trace.csv", "Grid_Size_X", "Workgroup_Size_X")
		}
		theirPieces, theirGrids := work(session.System)
		ourPieces, ourGrids := work(session.Builtin)
		assert.Len(t, theirPieces, 6*3+3*2, "three copies of each size, and the staging of three sizes in each direction")
		assert.Len(t, theirGrids, 6)
		assert.Equal(t, theirPieces, ourPieces)
		assert.Equal(t, theirGrids, ourGrids)
	})
	t.Run("a fault reaches the runtime", func(t *testing.T) {
		r := run(t, session.Settings{HIP: session.System}, "fault")
		assert.Regexp(t, `(?s)page fault: read of address 0x40.*kernel scale.*Memory access fault by GPU node-1`, r.stderr)
		assert.Equal(t, report.Failed, r.run.Status)
	})
	t.Run("the time limit ends the program", func(t *testing.T) {
		r := run(t, session.Settings{HIP: session.System, TimeLimit: sim.Millisecond}, "work")
		assert.Equal(t, report.TimeLimit, r.run.Status)
	})
}
