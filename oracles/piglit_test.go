package oracles

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

// piglitMachines has one machine for each encoding of the instruction set.
var piglitMachines = []string{"mi300x", "mi355x", "mi25", "r9-nano", "kaveri", "rx6900xt", "rx7900xtx", "rx9070xt"}

// sampled reports whether to run the nth of piglit's files on a machine. Each machine has other ones.
func sampled(n, machine int) bool {
	n += 11 * machine
	return *all || testenv.CI() && n%31 == 0 || n%641 == 400
}

// An exception is a file that cannot pass on some machines. Its output must hold the evidence,
// so that the exception cannot go stale, and no cases may fail but those named.
type exception struct{ machines, file, evidence, cases string }

// docs/opencl.md explains each of these.
var exceptions = []exception{
	{".", `^(image-.*|sampler)\.cl$`, `"result": "skip"`, ""},
	{".", `^program-tester-check-local-size-test-should-skip\.cl$`, `"result": "skip"`, ""},
	{".", `^vstorea_half-(float|double)-private\.cl$`, `Expecting 121\.0+ .* but got 0\.0`, `.* (float|double)3`},
	{"^rx", `^vstorea_half-float-global\.cl$`, `Error at half\[7\]|"result": "pass"`, `.* float3`}, // it depends on what a register last held
	{".", `^call-clobbers-amdgcn\.cl$`, `Error at int\[0\]`, `(Conditional call.*|callee saved sgpr)`},
	{"kaveri", `^calls\.cl$`, `instruction not supported on this GPU\s+\d+ \|\s+__asm\("v_lshlrev_b64`, ""},
}

var failedCase = regexp.MustCompile(`"([^"]*)" : "fail"}}`)

// excepted reports whether a file has an exception, and checks its output against that.
func excepted(t *testing.T, machine, file, output string) bool {
	for _, e := range exceptions {
		if regexp.MustCompile(e.machines).MatchString(machine) && regexp.MustCompile(e.file).MatchString(file) {
			require.Regexp(t, e.evidence, output)
			for _, failed := range failedCase.FindAllStringSubmatch(output, -1) {
				require.Regexp(t, "^"+e.cases+"$", failed[1], output)
			}
			return true
		}
	}
	return false
}

// piglit returns the root of Debian's package, installed or unpacked.
func piglit(t *testing.T) string {
	root := cmp.Or(os.Getenv("PIGLIT_DIR"), "/usr/lib/x86_64-linux-gnu/piglit")
	testenv.Tool(t, filepath.Join(root, "bin", "cl-program-tester"))
	t.Setenv("LD_LIBRARY_PATH", filepath.Join(root, "lib"))
	return root
}

func programTests(t *testing.T, root string) (files []string) {
	for _, dir := range []string{"tests/cl/program/execute", "generated_tests/cl"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); ext == ".cl" || ext == ".program_test" {
				files = append(files, path)
			}
			return err
		}))
	}
	require.NotEmpty(t, files)
	return files
}

// runnable returns a file that the tester will not skip for the device's version. The device
// says OpenCL C 1.2, but its compiler takes 2.0, so a test of that gets a copy that asks for it.
func runnable(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	before, after, found := strings.Cut(string(text), "clc_version_min: 20")
	if found {
		file = filepath.Join(t.TempDir(), filepath.Base(file))
		require.NoError(t, os.WriteFile(file, []byte(before+"build_options: -cl-std=CL2.0"+after), 0o600))
	}
	return file
}

func TestPiglit(t *testing.T) {
	root := piglit(t)
	files := programTests(t, root)
	for n, machine := range piglitMachines {
		t.Run(machine, func(t *testing.T) {
			var passedFiles, passedCases, skippedCases atomic.Int64
			t.Cleanup(func() {
				t.Logf("%s: %d files and %d cases passed; %d cases skipped themselves", machine, passedFiles.Load(), passedCases.Load(), skippedCases.Load())
			})
			for i, file := range files {
				if !sampled(i, n) {
					continue
				}
				t.Run(filepath.Base(file), func(t *testing.T) {
					t.Parallel()
					output, _ := simulate(t, session.Settings{Machine: machine}, filepath.Join(root, "bin", "cl-program-tester"), runnable(t, file))
					passedCases.Add(int64(strings.Count(output, `" : "pass"}}`)))
					skippedCases.Add(int64(strings.Count(output, `" : "skip"}}`)))
					if excepted(t, machine, filepath.Base(file), output) {
						return
					}
					if !strings.Contains(output, `PIGLIT: {"result": "pass" }`) {
						t.Fatal(withoutPasses.ReplaceAllString(output, ""))
					}
					passedFiles.Add(1)
				})
			}
		})
	}
}

var withoutPasses = regexp.MustCompile(`(?m)^(Using kernel|Setting kernel|Running the|Validating|> Running| Argument \d+: PASS|.*"pass"}}).*\n`)

// TestPiglitAPI runs the tests of the host API that apply to the device. docs/opencl.md names the others.
func TestPiglitAPI(t *testing.T) {
	programs, err := filepath.Glob(filepath.Join(piglit(t), "bin", "cl-api-*"))
	require.NoError(t, err)
	require.NotEmpty(t, programs)
	other := regexp.MustCompile(`(fill-image|get-image-info|with-binary|for-platform|get-kernel-info|get-kernel-arg-info)$`)
	for i, program := range programs {
		if !other.MatchString(program) && (thorough() || i%8 == 0) {
			t.Run(filepath.Base(program), func(t *testing.T) {
				t.Parallel()
				output, _ := simulate(t, session.Settings{Machine: "mi25"}, program)
				require.Contains(t, output, `PIGLIT: {"result": "pass" }`)
			})
		}
	}
}
