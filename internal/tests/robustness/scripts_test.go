package robustness

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// scriptThings has a good and a stale value of each type.
const scriptThings = `
a, empty = array.arange("f32", 1024), array.zeros("u8", 0)
p, freed, pinned = hip.malloc(4096), hip.host_malloc(4096), hip.host_malloc(4096)
s, gone, e, unrecorded = hip.stream(own_queue = True), hip.stream(), hip.event().record(), hip.event()
module, other = hip.module("gfxsim:kernels/scale.hsaco"), hip.process()
k, ended = module.kernel("scale"), hip.process()
theirs = ended.stream()
ended.exit()
gone.destroy()
hip.free(freed)
`

func runScript(t testing.TB, dir, text string) (string, error) {
	file, out := filepath.Join(dir, "s.star"), filepath.Join(dir, "out")
	require.NoError(t, os.WriteFile(file, []byte(scriptThings+text), 0o600))
	defer os.RemoveAll(out)
	scenario, err := scenarios.Find(file)
	require.NoError(t, err)
	var printed strings.Builder
	o := scenarios.Options{Stdout: &printed, Stderr: io.Discard}
	o.Machine, o.Set, o.Out, o.TimeLimit = "mi210", []string{"gpus=2"}, out, 300*sim.Microsecond
	_, err = scenario.Run(t.Context(), o)
	return printed.String(), err
}

// Any function of the scenario language, given anything, must work or say what is wrong.
func FuzzScriptCalls(f *testing.F) {
	listed, err := runScript(f, f.TempDir(), `
for name, x in dict(hip = hip, ended = ended, array = array, machine = machine, a = a, empty = empty, p = p, freed = freed,
                    pinned = pinned, s = s, gone = gone, theirs = theirs, e = e, module = module).items():
    print(*[name + "." + f for f in dir(x) if type(getattr(x, f)) == "builtin_function_or_method"])`)
	require.NoError(f, err)
	functions := append(strings.Fields(listed), "check", "check_equal", "check_close", "param", "result")
	require.Contains(f, functions, "hip.memcpy_3d_async")
	numbers := strings.Fields(`-1 0 1 2 7 64 4096 1<<20 1<<40 (1<<63)-1 -(1<<63) 1<<70 2.5 float("nan")`)
	places := strings.Fields(`p p+4090 p-1 freed pinned a empty a[1:3] None`)
	things := strings.Fields(`"" "f32" "u8" "scale" "4KiB" True [] [0] [1,2,3,4] [2.0,p,1] [-1,None] {} s gone theirs e unrecorded k module other len`)
	addSeeds(f, 2)
	f.Fuzz(func(t *testing.T, seed uint64) {
		d, dir := newDice(seed), t.TempDir()
		for range 5 {
			function := pick(d, functions...)
			// Arguments are added while more are missing, and changed while they are of the wrong type, so that calls get far.
			var args []string
			for range 12 {
				call := fmt.Sprintf("%s(%s)", function, strings.Join(args, ", "))
				_, err := runScript(t, dir, "x = str("+call+")")
				message := fmt.Sprint(err)
				require.NotContains(t, message, "internal error", call)
				value := pick(d, pick(d, numbers, places, things)...)
				if wrong := strings.Contains(message, "for parameter") || strings.Contains(message, "at most"); wrong && len(args) > 0 {
					args[len(args)-1] = value
				} else {
					args = append(args, value)
				}
			}
		}
	})
}
