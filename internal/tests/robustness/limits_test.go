package robustness

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/sim"
)

// Each limit of docs/limits.md must be refused by a process that has 1 GiB of memory and 20 s of processor time.
func TestInputPastALimitIsRefusedQuickly(t *testing.T) {
	if !testenv.CI() || runtime.GOOS != "linux" {
		t.Skip("it builds the command, so it runs in CI; and only Linux enforces the cap on memory")
	}
	dir := t.TempDir()
	gfxsim := filepath.Join(dir, "gfxsim")
	output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), "build", "-buildvcs=false", "-o", gfxsim, "../../../cmd/gfxsim").CombinedOutput()
	require.NoError(t, err, "%s", output)

	files := 0
	file := func(extension string, content []byte) string {
		files++
		name := fmt.Sprint(files, extension)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return name
	}
	sparse := func(extension string, size sim.Bytes) string {
		name := file(extension, nil)
		require.NoError(t, os.Truncate(filepath.Join(dir, name), int64(size)))
		return name
	}
	script := func(text string) string { return "run " + file(".star", []byte(text)) }
	launch := func(arguments string) string {
		return script(`hip.launch(hip.shader("noop").kernel("noop"), ` + arguments + ")")
	}
	// claiming returns a compressed bundle whose header says that it holds so many bytes.
	claiming := func(size sim.Bytes) []byte {
		bundle, err := codeobject.Compress(codeobject.Bundle{}.Marshal())
		require.NoError(t, err)
		binary.LittleEndian.PutUint32(bundle[12:], uint32(size))
		return bundle
	}
	// npy returns a script that loads an array of zeros, whose header may claim another length.
	npy := func(claimed, length sim.Bytes) string {
		header := fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-118s", fmt.Sprintf("{'descr': '|u1', 'shape': (%d,)}", uint64(claimed)))
		name := file(".npy", []byte(header))
		require.NoError(t, os.Truncate(filepath.Join(dir, name), int64(len(header))+int64(length)))
		return script(fmt.Sprintf("array.load_npy(%q)", name))
	}
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	// compiled returns a script that loads a HIP source and does more with its kernel k.
	compiled := func(source, more string) string {
		return script(fmt.Sprintf("k = hip.module(%q).kernel('k')\n%s", file(".hip", []byte(source)), more))
	}
	variable := func(gib int) string {
		return compiled(fmt.Sprintf("__device__ char v[%dl << 30]; __global__ void k(char **p) { *p = v; }", gib), "")
	}
	const arguments = "struct S { char c[%d]; }; __global__ void k(S s) {}"
	chain := "mi210"
	for range 40 {
		chain = file(".yaml", []byte("extends: "+chain))
	}

	refused := func(memory sim.Bytes, command, want string) {
		capped := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d "$0" && ulimit -t 20 && exec "$@"`,
			fmt.Sprint(uint64(memory / sim.KiB)), gfxsim}, strings.Fields(command)...)...)
		capped.Dir = dir
		output, _ := capped.CombinedOutput()
		status := 2
		if strings.HasPrefix(want, "the host") { // it is out of memory, and the input is within the limits
			status = 1
		}
		assert.Equal(t, status, capped.ProcessState.ExitCode(), command)
		assert.Contains(t, string(output), want, command)
		assert.NotContains(t, string(output), "goroutine ", command)
	}
	for command, want := range map[string]string{
		npy(17*sim.GiB, 17*sim.GiB):                 "16GiB",
		npy(15*sim.GiB, 15*sim.GiB):                 "the host has no room",
		npy(15*sim.GiB, 1):                          "but it has 1",
		variable(65):                                "limit of 64 GiB",
		variable(63):                                "the host refused to map",
		compiled(fmt.Sprintf(arguments, 2<<20), ""): "the limit is 1048576",
		compiled(fmt.Sprintf(arguments, 1<<17), "hip.launch(k, grid = 1, block = 1, args = [array.zeros('u8', 1 << 17)])"): "command_buffer_size",
		"validate " + sparse(".csv", sim.GiB):                               "limit of 64MiB",
		script("x = [0] * 1000000000"):                                      "limit of 16777216",
		script("print([[0] * 100000] * 100000)"):                            "limit is 256MiB",
		"run scale --set gpus=64":                                           "allowed: 1 to 63",
		"run scale --threads 1025":                                          "allowed: 1 to 1024",
		"run scale -m /dev/zero":                                            "limit of 128KiB",
		"run scale -m " + chain:                                             "deeper than 32 files",
		"run scale -m " + file(".yaml", bytes.Repeat([]byte("["), 1e5)):     "4000",
		"run " + sparse(".star", 100*sim.GiB):                               "limit of 512KiB",
		script("while True: pass") + " --max-steps 1000000":                 "limit of 1000000 steps",
		script("def f(): f()\nf()"):                                         "stack overflow",
		script("list(range(1 << 29))"):                                      "range",
		script(`array.zeros("u8", 17 * GiB)`):                               "16GiB",
		script(`array.zeros("u8", 15 * GiB)`):                               "the host has no room",
		script(`hip.malloc(100 * GiB)`):                                     "the host refused to map",
		script(`result(**{"c%d" % i: i for i in range(1001)})`):             "1000",
		script("hip.sleep(31 * 24 * 3600 * 1000 * ms)"):                     "30 days",
		script("[hip.stream(own_queue = True) for _ in range(1025)]"):       "1024 queues",
		launch("grid = 1 << 32, block = 1"):                                 "4294967295 work-items",
		launch("grid = [1 << 31, 1 << 10], block = 1"):                      "limit of 2^40",
		launch("grid = 1, block = 1025"):                                    "1 to 1024 work-items",
		launch("grid = 1, block = 1, shared = 65 * KiB"):                    "can have 64KiB",
		"sweep scale --vary n=1..1e15":                                      "limit of 100000 points",
		"sweep scale --vary n=1..1000 --vary gpu.cus=4..400":                "limit of 100000 points",
		"disasm " + sparse(".hsaco", 3*sim.GiB):                             "limit of 2 GiB",
		"disasm " + file(".hsaco", claiming(3*sim.GiB)):                     "limit of 2 GiB",
		"disasm " + file(".hsaco", bytes.Repeat(claiming(sim.GiB), 3)):      "limit of 2 GiB",
		"disasm " + file(".hsaco", make(codeobject.Bundle, 1024).Marshal()): "the limit is 1024",
		script(fmt.Sprintf("hip.module(%q)", sparse(".cl", 300*sim.MiB))):   "256",
	} {
		refused(sim.GiB, command, want)
	}
	// A script reaches its 512 MiB before it is refused, and the collector lets garbage double that.
	for _, growth := range []string{"s = 'x'\nwhile True: s += s", "def f():\n  l = []\n  while True: l.append([0] * 100)\nf()",
		"x = ['x' * 1000 + str(i) for i in range(1 << 28)]"} {
		command := script("result(begun = True)\n" + growth)
		out := fmt.Sprint("out", files)
		refused(3*sim.GiB, command+" --out "+out, "limit of 512MiB")
		run, err := report.ReadRun(filepath.Join(dir, out))
		require.NoError(t, err)
		assert.Equal(t, report.Failed, run.Status)
	}
}
