package report

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/sim"
)

const awkwardLine = `  x = in[i]; // </script><script>document.title='run'</script>`

// profiledRun has one wave, whose load on line 2 keeps it for 90 of its 100 cycles at a wait on line 4.
func profiledRun(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "k.hip")
	require.NoError(t, os.WriteFile(path, []byte("\ufeffsecret\r\n"+awkwardLine+"\r\n=between\r\nuse(x);\r\n"), 0o600))
	load := sim.InstructionProfile{Text: "global_load_dword v0", Count: 1, Cycles: 4, File: "k.hip", Path: path, Line: 2, CausedWait: 90, Lanes: 64}
	load.Counters[sim.AddressCycles] = 4
	wait := sim.InstructionProfile{Offset: 8, Text: "s_waitcnt vmcnt(0)", Count: 1, Cycles: 96, MemoryWait: 90, File: "k.hip", Path: path, Line: 4}
	wait.Counters[sim.MemoryWaitCycles] = 90
	gone := sim.InstructionProfile{Offset: 12, Text: "s_endpgm", Count: 1, File: "gone.h", Path: t.TempDir(), Line: 7}

	w := create(t)
	d := dispatch(1, "k", span(1000, 1100))
	d.WavesPerCU = 32
	d.Counters = sim.Counters{sim.Waves: 1, sim.WaveCycles: 100, sim.MemoryWaitCycles: 90}
	w.Record(d)
	w.Record(&sim.Profile{Kernel: "k", Instructions: []sim.InstructionProfile{load, wait, gone}})
	wave := &wavetrace.Wave{Kernel: "k", Dispatch: 1, SIMD: 2}
	require.NoError(t, w.WriteWaves(&wavetrace.Trace{Waves: 1, CU: 5, Steps: []wavetrace.Step{
		{Wave: wave, Instruction: &load, Start: 1000, End: 1004},
		{Wave: wave, Instruction: &wait, Start: 1004, End: 1100, Wait: wavetrace.Wait{From: 1008, Cycles: 90, On: sim.MemoryWaitCycles, Cause: &load}},
	}}))
	finish(t, w)
	return w.dir
}

func TestSourceLinesGetTheWaitsThatTheyCause(t *testing.T) {
	dir := profiledRun(t)
	var got [][]string
	for _, r := range rows(t, dir, sourceTable.name) {
		got = append(got, []string{r["File"], r["Line"], r["Source"], r["Percentage"], r["Charged_Percent"]})
	}
	assert.Equal(t, [][]string{
		{"gone.h", "7", "", "0", "0"}, {"k.hip", "2", awkwardLine, "4", "94"}, {"k.hip", "3", "'=between", "", ""}, {"k.hip", "4", "use(x);", "96", "6"},
	}, got)
	assert.Equal(t, "2", rows(t, dir, "findings.csv")[0]["Line"])
}

func TestAWavesSlicesCoverItsLife(t *testing.T) {
	waves, err := readWaves(profiledRun(t))
	require.NoError(t, err)
	require.Len(t, waves, 1)
	assert.Equal(t, "1: k", waves[0].Label)
	assert.Equal(t, []storedSlice{{0, 0.008, 0, 1}, {0.008, 0.098, 1, 1}, {0.098, 0.1, 2, 1}}, waves[0].Lanes[0].Slices)
	assert.Equal(t, [2]string{"memory wait", "memory wait: global_load_dword at +0x0, k.hip:2"}, waves[0].Kinds[1])
}

func TestTheFirstDispatchesOfATraceAreReadWholeThoughLaterOnesOverlapThem(t *testing.T) {
	const dispatches, steps = pageTimelines + 5, 3
	in := &sim.InstructionProfile{Text: "s_waitcnt"}
	trace := &wavetrace.Trace{Waves: dispatches}
	for n := range dispatches {
		wave := &wavetrace.Wave{Number: n, Kernel: "k", Dispatch: uint64(n + 1), Slot: n}
		for step := range sim.Cycles(steps) {
			start := 100*step + sim.Cycles(n)
			wait := wavetrace.Wait{From: start, Cycles: 100, On: sim.MemoryWaitCycles, Cause: in}
			trace.Steps = append(trace.Steps, wavetrace.Step{Wave: wave, Instruction: in, Start: start, End: start + 100, Wait: wait})
		}
	}
	w := create(t)
	require.NoError(t, w.WriteWaves(trace))
	finish(t, w)
	waves, err := readWaves(w.dir)
	require.NoError(t, err)
	require.Len(t, waves, pageTimelines)
	for _, drawn := range waves {
		assert.Equal(t, steps, drawn.slices, drawn.Label)
	}
}

func TestThePageShowsSourceBesideAssembly(t *testing.T) {
	const click = `setTimeout(() => document.querySelector('.panes tr[data-place="k.hip:4"]').click(), 500);`
	dom := rendered(t, profiledRun(t), click)
	assert.Contains(t, dom, awkwardLine)
	assert.Contains(t, dom, "GPU 0: CU 5 SIMD 2 slot 0")
	assert.Regexp(t, `<li>It is too small[^\n]*?>k.hip:2  x = in`, dom)
	assert.Regexp(t, `(?s)"k.hip:4" class="chosen">.*use\(x\);.*"k.hip:4" class="chosen">.*s_waitcnt`, dom)
	assert.NotContains(t, dom, `"k.hip:2" class="chosen"`)
}
