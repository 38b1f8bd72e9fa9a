package scenarios_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrintfScenario(t *testing.T) {
	assert.Equal(t, "item 0: hello 0.00 0,0\nitem 1: hello 0.50 1,-1\n", runStudy(t, "printf", "", "items=2").stdout)

	results, _ := runTables(t, "printf", "r9-nano", "runtime.profile=hcc-2016", "")
	assert.Equal(t, []csvRow{{"silent_launches": "1000", "buffers_held": "0", "buffers_allocated": "1"}}, results)
}

func columnsOf(row csvRow, names string) (values []string) {
	for _, name := range strings.Fields(names) {
		values = append(values, strings.ToLower(row[name]))
	}
	return values
}

func TestKernelHintsScenario(t *testing.T) {
	results, _ := runTables(t, "kernel-hints", "mi210", "", "")
	require.Len(t, results, 3)
	for i, want := range [][]string{
		{" work_group_size_hint(8,16,32) vec_type_hint(int4)", "8x16x32", "12", "int4", "4", "true"},
		{"reqd_work_group_size(512,1,1)", "0x0x0", "12", "", "0", "false"},
		{"", "0x0x0", "12", "", "0", "true"},
	} {
		assert.Equal(t, want, columnsOf(results[i], "attributes work_group_size_hint work_group_size_hint_bytes vec_type_hint vec_type_hint_bytes launched"))
	}
}

func TestDeviceCapsScenario(t *testing.T) {
	const sizes = "max_work_group_size preferred_work_group_size_amd max_work_group_size_amd"
	for _, c := range []struct{ machine, settings, columns, want string }{
		{"mi210", "", "board clock_khz memory_clock_khz channels", "amd instinct mi210,1700000,1600000,128"},
		{"mi210", "", "version " + sizes, "opencl 1.2 amd-app (3581.0),256,256,1024"},
		{"r9-nano", "runtime.profile=hcc-2016", "version " + sizes, "opencl 1.2 amd-app (2222.0),256,refused,refused"},
		{"r9-290x", "", "name svm_capabilities svm_atomics atomic_count", "gfx701,3,false,1024"},
		{"r9-nano", "", "name svm_capabilities svm_atomics atomic_count", "gfx803,11,true,1024"},
		{"kaveri", "", "name svm_capabilities", "gfx700,15"},
	} {
		results, _ := runTables(t, "device-caps", c.machine, c.settings, "")
		assert.Equal(t, c.want, strings.Join(columnsOf(results[0], c.columns), ","))
	}
}

func TestMemoryGrowthScenario(t *testing.T) {
	results, _ := runTables(t, "memory-growth", "mi25", "", "")
	first, last := results[0], results[len(results)-1]
	assert.Equal(t, "10000", last["rounds"])
	assert.Equal(t, columnsOf(first, "live_bytes command_bytes"), columnsOf(last, "live_bytes command_bytes"))
	assert.Equal(t, strconv.Itoa(8*64<<10), last["command_bytes"])
	// Over 100 MiB have been released, in buffers of less than 2.
	assert.InDelta(t, 63<<20, last.number("cached_bytes"), 1<<20)
}

func TestLatencySamplePrintsEightRowsFor60722Launches(t *testing.T) {
	results, _ := runTables(t, "dispatch-latency", "mi25", "", "launches=10120 groups=1 block=1")
	launches := 0.0
	for _, row := range results {
		launches += row.number("launches")
	}
	assert.Len(t, results, 8)
	assert.EqualValues(t, 60722, launches)
}
