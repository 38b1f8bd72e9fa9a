package robustness

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
)

// analyse runs a workload, and returns the rows of its kernel_analysis.csv. It has none if the machine cannot run it.
func analyse(t *testing.T, workload, size, preset string, settings ...string) (rows []map[string]string) {
	s, err := scenarios.Find(workload)
	require.NoError(t, err)
	o := scenarios.Options{Params: map[string]string{"size": size}, Stderr: io.Discard}
	o.Machine, o.Set = preset, settings
	if s.Check(t.Context(), o) != nil {
		return nil
	}
	o.Out = t.TempDir()
	_, err = s.Run(t.Context(), o)
	require.NoError(t, err, "%s %s %v", workload, preset, settings)
	file, err := os.Open(filepath.Join(o.Out, "kernel_analysis.csv"))
	require.NoError(t, err)
	defer file.Close()
	table, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	for _, values := range table[1:] {
		row := map[string]string{}
		for i, column := range table[0] {
			row[column] = values[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// figure reads a blank as 0.
func figure(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

var (
	percentColumn  = regexp.MustCompile(`Percent$|Hit$|^(VALUBusy|MfmaUtil|LDSBankConflict)$`)
	percentInWords = regexp.MustCompile(`(\d+)%`)
)

func checkPossible(t *testing.T, row map[string]string, what string) {
	const rounding = 1.001
	for column, text := range row {
		if percentColumn.MatchString(column) {
			assert.True(t, 0 <= figure(text) && figure(text) <= 100*rounding, "%s is %s: %s", column, text, what)
		}
	}
	for _, m := range percentInWords.FindAllStringSubmatch(row["Finding"], -1) {
		assert.LessOrEqual(t, figure(m[1]), 100.0, "%s: %s", row["Finding"], what)
	}
	for rate, roof := range map[string]string{
		"GFLOPs": "Compute_Roof_GFLOPs", "Bandwidth_GBps": "Memory_Roof_GBps", "OccupancyPercent": "Max_Occupancy_Percent",
	} {
		require.Contains(t, row, rate)
		assert.LessOrEqual(t, figure(row[rate]), figure(row[roof])*rounding, "%s passes its roof: %s", rate, what)
	}
}

var rateKey = regexp.MustCompile(`^gpu\.(alu\.|dram\.|simds|slots|issue_period|fabric|(l3_)?clock|.*\.(line|channels|.*width|port))`)

// The machines have few CUs, so that a small workload can keep a unit busy all the time.
func FuzzAnalysis(f *testing.F) {
	keys := slices.DeleteFunc(machine.Keys(), func(k machine.Key) bool { return !rateKey.MatchString(k.Name) || ends(k) == nil })
	addSeeds(f, 20)
	f.Fuzz(func(t *testing.T, seed uint64) {
		d := newDice(seed)
		preset, settings := pick(d, machine.Presets()...), []string(nil)
		try := func(more ...string) {
			if _, err := machine.Load(preset, slices.Concat(settings, more)...); err == nil {
				settings = append(settings, more...)
			}
		}
		try("gpu.xcds=1", "gpu.engines=1", "gpu.arrays=1", "gpu.cus="+pick(d, "2", "4"))
		try("gpu.l2.size=" + pick(d, "128KiB", "1MiB"))
		for range pick(d, 1, 4, 12) {
			k := pick(d, keys...)
			try(k.Name + "=" + anyValue(d, k))
		}
		workload, size, _ := strings.Cut(pick(d, "vecadd 60000", "matmul 64", "transpose 128", "nbody 256", "gemm 128", "attention 64", "histogram 20000"), " ")
		for _, row := range analyse(t, workload, size, preset, settings...) {
			checkPossible(t, row, workload+" -p size="+size+" -m "+preset+" --set "+strings.Join(settings, " --set "))
		}
	})
}

// L3 keeps the writes, so counting them as DRAM's gave more than its peak.
func TestWritesThatStayInL3AreNotDeviceMemorys(t *testing.T) {
	rows := analyse(t, "vecadd", "262144", "mi300x", "gpu.dram.bandwidth=20GB/s")
	require.Len(t, rows, 1)
	checkPossible(t, rows[0], "slow DRAM")
	assert.Greater(t, figure(rows[0]["Bandwidth_GBps"]), 20.0, "L3 must have taken a part")
}

// A SIMD of an MI300X issues a vector instruction every four cycles, however soon its ALU is free again.
func TestAnALUThatOutrunsIssueRaisesNoRoof(t *testing.T) {
	const cus, simds, lanes, flopsOfFMA, ghz, issuePeriod = 304, 4, 64, 2, 2.1, 4
	rows := analyse(t, "fir", "1024", "mi300x", "gpu.alu.fma32=1", "gpu.alu.plain=1", "gpu.alu.packed32=1")
	require.Len(t, rows, 1)
	assert.InDelta(t, cus*simds*lanes*flopsOfFMA*ghz/issuePeriod, figure(rows[0]["Compute_Roof_GFLOPs"]), 1)
}
