package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/sim"
)

// A 1 GHz clock makes a cycle a nanosecond.
var testHardware = Hardware{GPUs: 2, Product: "Test", Target: "gfx942", Clock: 1000 * sim.MHz, XCDs: 1, Engines: 2, Arrays: 1,
	CUs: 10, SIMDs: 4, Slots: 8, WaveSize: 64, LDS: 64 * sim.KiB, Memory: sim.GiB, Bandwidth: 100 * sim.GBps, L3Bandwidth: 400 * sim.GBps,
	Peaks: Peaks{L2: Peak{Read: 1000 * sim.GBps, Write: 500 * sim.GBps}, DRAM: Peak{Read: 100 * sim.GBps, Write: 100 * sim.GBps}}}

var awkwardNames = []string{`=cmd|' /C calc'!A0`, `f<a, "b">(int, char*)`, "</script><script>document.title='run'</script>", "two\nlines", "@x", "-y"}

func span(start, end int) sim.Span {
	return sim.Span{Start: sim.Time(start) * sim.Nanosecond, End: sim.Time(end) * sim.Nanosecond}
}

func create(t testing.TB) *Writer {
	w, err := Create(t.TempDir(), Run{Scenario: "test", Mode: "timing", Machine: map[string]string{"name": "m"}}, testHardware)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = w.Close(0, 0, nil) })
	return w
}

func finish(t require.TestingT, w *Writer) Summary {
	s, err := w.Close(sim.Millisecond, 0, nil)
	require.NoError(t, err)
	return s
}

// rows reads a table with the standard library's strict parser.
func rows(t require.TestingT, dir, name string) (all []map[string]string) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	require.NoError(t, err)
	require.NotEmpty(t, records, "%s has no header", name)
	for _, values := range records[1:] {
		named := map[string]string{}
		for i, column := range records[0] {
			named[column] = values[i]
		}
		all = append(all, named)
	}
	return all
}

func dispatch(id int, name string, s sim.Span) *sim.Dispatch {
	return &sim.Dispatch{Span: s, Origin: sim.Origin{Correlation: uint64(id), Process: 1, Thread: 1}, ID: uint64(id), Agent: 1, Queue: 1,
		KernelID: 1, Kernel: name, Grid: [3]uint32{1024, 2, 1}, Workgroup: [3]uint32{64, 2, 1}, LDS: 100, VGPRs: 8, SGPRs: 16,
		WavesPerCU: 32, OccupancyLimit: "wave slots", Timed: true, Counters: sim.Counters{sim.Waves: 32, sim.Insts: 640, sim.WaveCycles: 3200}}
}

func TestRowsAreWrittenAsRocprofv3Does(t *testing.T) {
	w := create(t)
	w.Record(dispatch(7, "k(int, int)", span(1000, 3500)))
	w.Record(&sim.Copy{Span: span(5, 9), Origin: sim.Origin{Correlation: 3, Stream: 2}, From: 2, To: sim.Host})
	w.Record(&sim.APICall{Span: span(1, 2), Origin: sim.Origin{Correlation: 3, Process: 4, Thread: 5}, Function: "hipMemcpy"})
	w.Record(&sim.Preemption{Agent: 1, Queue: 2, Reason: "quantum", Waves: 3, Bytes: 4, Request: 5000, Saved: 6000})
	finish(t, w)
	for name, want := range map[string]string{
		"kernel_trace.csv":       `"KERNEL_DISPATCH","Agent 1",1,0,1,7,1,"k(int, int)",7,1000,3500,512,0,8,0,16,64,2,1,1024,2,1`,
		"memory_copy_trace.csv":  `"MEMORY_COPY","MEMORY_COPY_DEVICE_TO_HOST",2,"Agent 2","Agent 0",3,5,9`,
		"hip_api_trace.csv":      `"HIP_RUNTIME_API_EXT","hipMemcpy",4,5,3,1,2`,
		"counter_collection.csv": `7,7,"Agent 1",1,1,1,2048,1,"k(int, int)",128,512,0,8,0,16,"SQ_WAVES",32,1000,3500`,
		"preemptions.csv":        `2,"quantum",3,4,5,6,,,"Agent 1",0`,
	} {
		data, err := os.ReadFile(filepath.Join(w.dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, strings.Split(string(data), "\n")[1], name)
	}
	agents := rows(t, w.dir, "agent_info.csv")
	require.Len(t, agents, 3)
	assert.Len(t, agents[0], 53)
	assert.Equal(t, []string{"CPU", "GPU", "40", ""}, []string{agents[0]["Agent_Type"], agents[2]["Agent_Type"], agents[2]["Simd_Count"], agents[2]["Fw_Version"]})
}

func TestStatsLeaveOutUntimedDispatches(t *testing.T) {
	w := create(t)
	for i, ns := range []int{100, 200, 600} {
		w.Record(dispatch(i+1, "a", span(1000*i, 1000*i+ns)))
	}
	w.Record(dispatch(4, "b", span(5000, 7700)))
	untimed := dispatch(5, "a", span(8000, 9000))
	untimed.Timed = false
	w.Record(untimed)
	assert.True(t, finish(t, w).Run.Untimed)

	stats := rows(t, w.dir, "kernel_stats.csv")
	assert.Equal(t, "b", stats[0]["Name"])
	assert.Equal(t, map[string]string{"Name": "a", "Calls": "3", "TotalDurationNs": "900", "AverageNs": "300", "Percentage": "25",
		"MinNs": "100", "MaxNs": "600", "StdDev": "264.575"}, stats[1]) // the square root of 140000 / 2
	assert.Equal(t, "KERNEL_DISPATCH_UNTIMED", rows(t, w.dir, "kernel_trace.csv")[4]["Kind"])
	var names []string
	for _, r := range rows(t, w.dir, "counter_collection.csv") {
		if r["Dispatch_Id"] == "5" {
			names = append(names, r["Counter_Name"])
		}
	}
	assert.Contains(t, names, "SQ_INSTS")
	assert.NotContains(t, names, "SQ_WAVE_CYCLES")
}

// AMD's OccupancyPercent is 400 * SQ_WAVE_CYCLES / (cycles * slots) on CDNA, and 100 * the same on RDNA.
func TestTheSQCountsQuadCyclesExceptOnRDNA(t *testing.T) {
	a := activity{hardware: &Hardware{}}
	a.Counters = sim.Counters{sim.WaveCycles: 4000, sim.MemoryWaitCycles: 1000, sim.QueueWaitCycles: 400, sim.SleepCycles: 200, sim.VALUCycles: 80}
	for rdna, unit := range map[bool]float64{false: 4, true: 1} {
		a.hardware.RDNA = rdna
		got := map[string]float64{}
		for _, c := range counters {
			got[c.Name] = c.inUnit(&a)
		}
		assert.Equal(t, 4000/unit, got["SQ_WAVE_CYCLES"])
		assert.Equal(t, (1000-400+200)/unit, got["SQ_WAIT_ANY"], "waiting to issue is not in it, and sleeping is")
		assert.Equal(t, 80/unit, got["SQ_ACTIVE_INST_VALU"])
	}
}

func TestAnalysisFollowsItsFormulas(t *testing.T) {
	d := dispatch(1, "k", span(0, 1000))
	d.WavesPerCU, d.OccupancyLimit = 8, "VGPRs"
	d.Counters = sim.Counters{sim.Waves: 500, sim.WaveCycles: 64000, sim.DispatchCycles: 16000, sim.MemoryWaitCycles: 40000,
		sim.LGKMWaitCycles: 8000, sim.LDSWaitCycles: 6000, sim.VALUCycles: 4000, sim.L1Accesses: 120, sim.L1Writes: 20, sim.L1ReadMisses: 10,
		sim.L2Hits: 30, sim.L2Misses: 10, sim.FetchBytes: 15000, sim.WriteBytes: 5000,
		sim.DRAMReadBytes: 15000, sim.DRAMWriteBytes: 5000, sim.FLOPs: 64000, sim.FLOPCycles: 2000}
	w := create(t)
	w.Record(d)
	finish(t, w)
	got := rows(t, w.dir, "kernel_analysis.csv")[0]
	for column, want := range map[string]string{
		"Issue_Percent": "20", "Memory_Wait_Percent": "50", "LDS_Wait_Percent": "7.5", "Scalar_Wait_Percent": "2.5", "Dispatch_Percent": "20",
		"OccupancyPercent": "20", "Max_Occupancy_Percent": "25", "VALUBusy": "10", "L1CacheHit": "90", "L2CacheHit": "75", "L3CacheHit": "",
		"Bandwidth_GBps": "20", "Memory_Roof_GBps": "100", "DRAM_Percent": "20",
		"Arithmetic_Intensity": "3.2", "GFLOPs": "64", "Compute_Roof_GFLOPs": "1280", "Roofline_Bound": "memory",
	} {
		assert.Equal(t, want, got[column], column)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	w := create(t)
	for i, name := range awkwardNames {
		w.Record(dispatch(i+1, name, span(i, i+1)))
		require.NoError(t, w.Result(Field{Name: name, Value: name}, Field{Name: "n", Value: "-1.5"}))
	}
	finish(t, w)
	traced, results := rows(t, w.dir, "kernel_trace.csv"), rows(t, w.dir, "results.csv")
	for i, name := range awkwardNames {
		if strings.ContainsAny(name[:1], "=@-") {
			name = "'" + name
		}
		assert.Equal(t, name, traced[i]["Kernel_Name"])
		assert.Equal(t, name, results[i][name])
		assert.Equal(t, "-1.5", results[i]["n"])
	}
	var sliced []string
	for _, e := range events(t, w.dir) {
		if e.Ph == "X" {
			sliced = append(sliced, e.Name)
		}
	}
	assert.Equal(t, awkwardNames, sliced)
}

func TestTransfersComeOutInStartOrderWhateverTheFlushes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		lengths := rapid.SliceOf(rapid.IntRange(0, 50)).Draw(rt, "lengths")
		w := create(t)
		var want []int
		for i, length := range lengths {
			w.Record(&sim.Transfer{Span: span(100+i-length, 100+i), Engine: "cpu", Bytes: sim.Bytes(i)})
			if want = append(want, i); rapid.Bool().Draw(rt, "flush") {
				w.Flush()
			}
		}
		finish(rt, w)
		slices.SortStableFunc(want, func(a, b int) int { return a - lengths[a] - (b - lengths[b]) })
		var got []int
		for _, r := range rows(rt, w.dir, "transfers.csv") {
			i, _ := strconv.Atoi(r["Bytes"])
			got = append(got, i)
		}
		assert.Equal(rt, want, got)
	})
}

type testEvent struct {
	traceEvent
	ID int
	Bp string
}

func events(t *testing.T, dir string) []testEvent {
	data, err := os.ReadFile(filepath.Join(dir, "trace.json"))
	require.NoError(t, err)
	var trace struct{ TraceEvents []testEvent }
	require.NoError(t, json.Unmarshal(data, &trace))
	return trace.TraceEvents
}

// The rules are those of the trace event format: named tracks, slices that do not overlap, and flows that lie in slices.
func TestTimelineHasTracksAndFlows(t *testing.T) {
	w := create(t)
	origin := func(n uint64) sim.Origin { return sim.Origin{Correlation: n, Process: 1, Thread: 1} }
	w.Record(&sim.APICall{Span: span(0, 10), Origin: origin(1), Function: "hipLaunchKernel"})
	w.Record(&sim.APICall{Span: span(10, 20), Origin: origin(2), Function: "hipLaunchKernel"})
	w.Record(dispatch(1, "first", span(15, 1500)))
	w.Record(dispatch(2, "overlapping", span(25, 1600)))
	for i := range 2 { // a blocking copy's work is recorded before its call
		w.Record(&sim.Transfer{Span: span(2100+100*i, 2200+100*i), Origin: origin(3), Path: sim.PathDirect, Engine: "GPU[1].SDMA[0]", To: 2})
	}
	w.Record(&sim.APICall{Span: span(2000, 2400), Origin: origin(3), Function: "hipMemcpy"})
	w.Record(&sim.Preemption{Process: 1, Agent: 1, Queue: 1, Request: 100_000, Saved: 200_000, Restore: 300_000, Resumed: 400_000})
	finish(t, w)

	all := events(t, w.dir)
	groups, tracks, free := map[int32]string{}, map[place]string{}, map[place]float64{}
	flows := map[int]string{}
	var drawn []string
	for _, e := range all {
		switch at := (place{e.Pid, e.Tid}); {
		case e.Name == "process_name":
			groups[e.Pid] = e.Args.Name
		case e.Name == "thread_name":
			tracks[at] = groups[e.Pid] + "/" + e.Args.Name
		case e.Ph == "X":
			assert.GreaterOrEqual(t, e.Ts+1e-9, free[at])
			free[at], drawn = e.Ts+e.Dur, append(drawn, fmt.Sprint(tracks[at], " ", e.Name, " ", e.Ts, "+", e.Dur))
		default:
			i := slices.IndexFunc(all, func(s testEvent) bool { return s.Ph == "X" && s.Tid == e.Tid && s.Ts <= e.Ts && e.Ts < s.Ts+s.Dur })
			require.GreaterOrEqual(t, i, 0, "a flow lies outside every slice")
			flows[e.ID] += e.Ph + e.Bp + ":" + all[i].Name + " "
		}
	}
	assert.Subset(t, drawn, []string{"Host/Process 1 thread 1 hipMemcpy 2+0.4", "GPU 0/Process 1 queue 1 first 0.015+1.485", "GPU 0/Process 1 queue 1 (2) overlapping 0.025+1.575",
		"GPU 1/SDMA[0] direct 2.2+0.1", "GPU 0/Process 1 queue 1 preemptions save 0.1+0.1", "GPU 0/Process 1 queue 1 preemptions restore 0.3+0.1"})
	assert.Equal(t, map[int]string{1: "s:hipLaunchKernel fe:first ", 2: "s:hipLaunchKernel fe:overlapping ", 3: "s:hipMemcpy fe:direct "}, flows)
}

func status(t *testing.T, dir string) Status {
	run, err := ReadRun(dir)
	require.NoError(t, err)
	return run.Status
}

func TestAnUnfinishedRunIsReadableAndSaysSo(t *testing.T) {
	w := create(t)
	w.Record(dispatch(1, "k", span(0, 1)))
	w.Flush()
	assert.Equal(t, Running, status(t, w.dir))
	assert.Len(t, rows(t, w.dir, "kernel_trace.csv"), 1)
	assert.NotEmpty(t, events(t, w.dir))
	for _, table := range tables[:traceJSON] {
		rows(t, w.dir, table.name)
	}
	_, err := w.Close(0, 0, fmt.Errorf("waiting: %w", sim.ErrInterrupted))
	require.NoError(t, err)
	assert.Equal(t, Interrupted, status(t, w.dir))
}

func TestAFailedWriteStopsTheRunAndFailsIt(t *testing.T) {
	w := create(t)
	stopped := make(chan bool, 2)
	w.OnError(func() { stopped <- true })
	require.NoError(t, w.files[kernelTrace].os.Close())
	w.Record(dispatch(1, "k", span(0, 1)))
	w.Flush()
	assert.NotEmpty(t, stopped)
	_, err := w.Close(0, 0, nil)
	_, unwritten := errors.AsType[*WriteError](err)
	assert.True(t, unwritten)
	assert.Equal(t, Failed, status(t, w.dir))
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "results.csv")
	require.NoError(t, os.WriteFile(mine, []byte("mine"), 0o600))
	_, err := Create(dir, Run{}, testHardware)
	require.ErrorContains(t, err, "already holds results (results.csv)")

	w := create(t)
	finish(t, w)
	require.ErrorContains(t, WriteHTML(w.dir, mine), "not overwritten")
	data, err := os.ReadFile(mine)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(data))
}

// An operation is one launch: its call, its trace row, its counters and its slices.
func BenchmarkLaunch(b *testing.B) {
	w, d := create(b), dispatch(0, "saxpy(float, float*, int)", sim.Span{})
	for i := range d.Counters {
		d.Counters[i] += 12345
	}
	call := &sim.APICall{Function: "hipLaunchKernel"}
	b.ReportAllocs()
	for i := 1; b.Loop(); i++ {
		d.Span, d.ID, d.Correlation = span(5000*i, 5000*i+3000), uint64(i), uint64(i)
		call.Span, call.Origin = span(5000*i-900, 5000*i), d.Origin
		w.Record(call)
		w.Record(d)
	}
}
