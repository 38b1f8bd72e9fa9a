package bench

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// binaries holds the programs, each built when first needed.
var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "gfxsim-bench-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binaries)
	m.Run()
}

// build runs a command that makes a program, given "-o" and its path, unless it has run already.
func build(b *testing.B, name, dir string, command ...string) string {
	path := filepath.Join(binaries, name)
	if _, err := os.Stat(path); err != nil {
		cmd := exec.Command(command[0], append(command[1:], "-o", path)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", out)
	}
	return path
}

func simulator(b *testing.B) string { return build(b, "gfxsim", "../cmd/gfxsim", "go", "build") }

// run is the cost of a whole process: start-up, inputs, simulation, verification and output.
type run struct {
	wall, cpu time.Duration
	peakMiB   float64
	results
}

func (r run) rate() float64 { return r.instructions / r.cpu.Seconds() }

// measure runs a program in dir on that many host threads, garbage collection included.
func measure(b *testing.B, dir string, threads int, path string, args ...string) (run, []byte) {
	cmd := exec.CommandContext(b.Context(), path, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), fmt.Sprint("GOMAXPROCS=", threads))
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	require.NoError(b, err, "%v\n%s", cmd, out)
	state := cmd.ProcessState
	return run{wall: wall, cpu: state.UserTime() + state.SystemTime(), peakMiB: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, out
}

// gfxsim measures `gfxsim run` or `gfxsim exec`.
func gfxsim(b *testing.B, threads int, command string, args ...string) run {
	dir := b.TempDir()
	defer os.RemoveAll(dir) // a million launches write gigabytes
	r, _ := measure(b, dir, threads, simulator(b), slices.Concat([]string{command, "--threads", strconv.Itoa(threads), "--out", "out"}, args)...)
	r.results = readResults(b, filepath.Join(dir, "out"))
	return r
}

// workload measures a bundled workload at a size, timed and on one thread.
func workload(b *testing.B, machine, name string, size int) run {
	return gfxsim(b, 1, "run", name, "--machine", machine, "--param", fmt.Sprint("size=", size))
}

var library sync.Once

// hipProgram measures testdata/algorithms.hip.
func hipProgram(b *testing.B, machine, name string, size int) run {
	path := build(b, "algorithms", "testdata", simulator(b), "cc", "--target", "gfx942", "algorithms.hip")
	// The first exec of a build compiles the HIP library.
	library.Do(func() { gfxsim(b, 2, "exec", "--", path, "launches", "1") })
	return gfxsim(b, 1, "exec", "--machine", machine, "--", path, name, strconv.Itoa(size))
}

// typical repeats a short run, and returns the one of median wall time.
func typical(times int, once func() run) run {
	runs := make([]run, times)
	for i := range runs {
		runs[i] = once()
	}
	slices.SortFunc(runs, func(x, y run) int { return int(x.wall - y.wall) })
	return runs[times/2]
}

var peerCount = regexp.MustCompile(`(?m)^instructions (\d+)$`)

func peer(b *testing.B, args ...string) (run, []byte) {
	return measure(b, b.TempDir(), 1, build(b, "peer", "peer", "go", "build"), args...)
}

func peerEmulated(b *testing.B, name string, size int) run {
	r, out := peer(b, name, strconv.Itoa(size))
	count := peerCount.FindSubmatch(out)
	require.NotNil(b, count, "%s", out)
	r.instructions = number(b, string(count[1]))
	return r
}

func peerTimed(b *testing.B, name string, size int) run {
	r, _ := peer(b, "-timing", name, strconv.Itoa(size))
	r.instructions = peerEmulated(b, name, size).instructions
	return r
}
