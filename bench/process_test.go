package bench

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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

func program(b *testing.B, dir string) string {
	path := filepath.Join(binaries, filepath.Base(dir))
	if _, err := os.Stat(path); err != nil {
		out, err := exec.Command("go", "build", "-C", dir, "-o", path, ".").CombinedOutput()
		require.NoError(b, err, "%s", out)
	}
	return path
}

// run is the cost of a whole process: start-up, inputs, simulation, verification and output.
type run struct {
	wall, cpu    time.Duration
	peakMiB      float64
	instructions float64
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

// gfxsim measures `gfxsim run`.
func gfxsim(b *testing.B, threads int, args ...string) run {
	dir := b.TempDir()
	args = slices.Concat([]string{"run"}, args, []string{"--threads", strconv.Itoa(threads), "--out", "out"})
	r, _ := measure(b, dir, threads, program(b, "../cmd/gfxsim"), args...)

	file, err := os.ReadFile(filepath.Join(dir, "out", "counter_collection.csv"))
	require.NoError(b, err)
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	require.NoError(b, err)
	name, value := slices.Index(rows[0], "Counter_Name"), slices.Index(rows[0], "Counter_Value")
	for _, row := range rows[1:] {
		if row[name] == "SQ_INSTS" {
			n, err := strconv.ParseFloat(row[value], 64)
			require.NoError(b, err)
			r.instructions += n
		}
	}
	return r
}

var peerCount = regexp.MustCompile(`(?m)^instructions (\d+)$`)

func peerEmulated(b *testing.B, name string, size int) run {
	r, out := measure(b, b.TempDir(), 1, program(b, "peer"), name, strconv.Itoa(size))
	count := peerCount.FindSubmatch(out)
	require.NotNil(b, count, "%s", out)
	n, err := strconv.ParseFloat(string(count[1]), 64)
	require.NoError(b, err)
	r.instructions = n
	return r
}

func peerTimed(b *testing.B, name string, size int) run {
	r, _ := measure(b, b.TempDir(), 1, program(b, "peer"), "-timing", name, strconv.Itoa(size))
	r.instructions = peerEmulated(b, name, size).instructions
	return r
}
