package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var tritonPython = flag.String("triton", "", "a Python that has Triton, for BenchmarkFeatures")

// feature is a job of testdata/features, and the flags that turn the feature on.
type feature struct {
	name, job, flags string
	// plain is the job that does the same work without the feature, and its flags.
	plain, plainFlags string
	size              int    // workgroups or launches
	ways              string // the interfaces that have it
}

const everyWay = "run exec sweep go"

var features = []feature{
	{"sampled", "passes", "--mode sampled", "passes", "", 400, everyWay + " triton"},
	{"replay", "repeats", "--mode sampled", "repeats", "", 200, everyWay},
	{"capture", "passes", "--capture count@2", "passes", "", 400, "run exec captured"},
	{"threads", "threads", "", "launches", "", 2000, "exec go"},
	{"processes", "processes", "", "launches", "", 2000, everyWay},
	{"graphs", "graph", "", "launches", "", 2000, everyWay},
	{"pools", "pool", "", "launches", "", 2000, everyWay},
	{"triton", "passes", "", "passes", "", 400, "triton"},
	{"kfd-kernels", "passes", "--hip system", "passes", "", 400, "exec"},
	{"kfd-launches", "launches", "--hip system", "launches", "", 2000, "exec"},
	{"check-kernels", "passes", "--check --mode functional", "passes", "--mode functional", 400, everyWay + " triton"},
	{"check-launches", "launches", "--check --mode functional", "launches", "--mode functional", 2000, everyWay},
	{"profile-kernels", "passes", "--profile", "passes", "", 400, everyWay + " report"},
	{"profile-launches", "launches", "--profile", "launches", "", 2000, everyWay + " report"},
	{"trace-cu", "launches", "--trace-cu 0", "launches", "", 200, "run exec report"},
	{"migration", "managed", "--set runtime.xnack=true", "passes", "", 400, everyWay},
	{"extension", "passes", "--set gpu.wave_scheduler=round-robin", "passes", "", 400, everyWay},
	{"interval", "launches", "--interval 1us", "launches", "", 2000, everyWay + " report"},
}

// tinySize is the least that every job takes.
const tinySize = 20

// use is a feature through one interface.
type use struct {
	feature
	way string
}

func (u use) String() string { return u.name + "/" + u.way }

const jobSources = "testdata/features"

func absolute(b *testing.B, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(b, err)
	return path
}

// cost returns the CPU time of a job through an interface, with all its processes.
func cost(b *testing.B, way, job, flagText string, size int) time.Duration {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	command := func(words ...[]string) time.Duration {
		r, _ := measure(b, dir, 1, simulator(b), slices.Concat(words...)...)
		return r.cpu
	}
	program := build(b, "jobs", jobSources, simulator(b), "cc", "-g", "--target", "gfx942", "jobs.hip")
	n, flags := strconv.Itoa(size), strings.Fields(flagText)
	out := []string{"--out", "out", "--threads", "1"}
	scenario := []string{absolute(b, jobSources+"/jobs.star"), "-p", "program=" + program, "-p", "job=" + job}
	switch way {
	case "run":
		return command([]string{"run", "-p", "size=" + n}, scenario, out, flags)
	case "sweep":
		return command([]string{"sweep", "--vary", "size=" + n}, scenario, out, flags)
	case "exec":
		words := []string{"--", program, job, n}
		if job == "processes" {
			words = []string{"--", "sh", "-c", `"$0" launches $1 & "$0" launches $1 && wait $!`, program, strconv.Itoa(size / 2)}
		}
		return command([]string{"exec"}, out, flags, words)
	case "triton":
		return command([]string{"exec"}, out, flags, []string{"--", *tritonPython, absolute(b, jobSources+"/jobs.py"), n})
	case "go":
		path := build(b, "jobs-go", "..", "sh", "-c", `go build "$@" bench/`+jobSources+"/jobs.go", "sh")
		r, _ := measure(b, dir, 1, path, append([]string{program, job, n}, flags...)...)
		return r.cpu
	}
	// The others start from what a run left.
	ran := command([]string{"run", "-p", "size=" + n}, scenario, out, flags)
	switch {
	case flagText == "":
		return ran
	case way == "report":
		return command([]string{"report", "out"})
	}
	return command([]string{"run", "out/capture/capture.star", "-p", "launches=8", "--out", "again", "--threads", "1"})
}

// prepare gives a use the outside software that it needs, or skips it.
func (u use) prepare(b *testing.B) {
	if u.way == "triton" {
		if *tritonPython == "" {
			b.Skip("-triton names no Python")
		}
		b.Setenv("PYTHONPATH", absolute(b, "../examples/triton"))
		b.Setenv("PYTHONPYCACHEPREFIX", filepath.Join(binaries, "python"))
		b.Setenv("TRITON_CACHE_DIR", filepath.Join(binaries, "triton"))
	}
	if strings.Contains(u.flags, "--hip system") {
		libraries, links := os.Getenv("ROCM_LIBRARIES"), b.TempDir()
		if libraries == "" {
			b.Skip("ROCM_LIBRARIES does not name the folder of AMD's libamdhip64.so.6")
		}
		require.NoError(b, os.Symlink(filepath.Join(libraries, "libamdhip64.so.6"), filepath.Join(links, "libamdhip64.so.5"))) // for Debian's headers
		b.Setenv("LD_LIBRARY_PATH", links+":"+libraries)
	}
}

// BenchmarkFeatures gives the CPU time of each feature through each interface: on a tiny job, on a small one, and on ten
// times that. 10x-cost-x is the last over ten times the second, and plain-x the last over the same work without the feature.
func BenchmarkFeatures(b *testing.B) {
	var uses []use
	for _, f := range features {
		for way := range strings.FieldsSeq(f.ways) {
			uses = append(uses, use{f, way})
		}
	}
	plainCosts := map[string]time.Duration{}
	forEach(b, uses, func(b *testing.B, u use) ratios {
		u.prepare(b)
		at := func(size int) time.Duration { return cost(b, u.way, u.job, u.flags, size) }
		tiny := min(at(tinySize), at(tinySize), at(tinySize)) // the first may compile
		small, large := at(u.size), at(10*u.size)
		way := u.way
		if u.name == "triton" {
			way = "exec"
		}
		key := fmt.Sprint(way, u.plain, u.plainFlags, u.size)
		if plainCosts[key] == 0 {
			cost(b, way, u.plain, u.plainFlags, tinySize)
			plainCosts[key] = cost(b, way, u.plain, u.plainFlags, 10*u.size)
		}
		for unit, spent := range map[string]time.Duration{"tiny-ms": tiny, "small-ms": small, "large-ms": large} {
			b.ReportMetric(float64(spent.Milliseconds()), unit)
		}
		return ratios{"10x-cost-x": large.Seconds() / (10 * small.Seconds()), "plain-x": large.Seconds() / plainCosts[key].Seconds()}
	})
}
