package bottlenecks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/scenarios"
)

// busiest returns the row of the instruction that ran most often, of those with an opcode.
func busiest(t *testing.T, profile []row, opcode string) (most row) {
	for _, r := range profile {
		if strings.HasPrefix(r["Instruction"], opcode) && r.number("Count") > most.number("Count") {
			most = r
		}
	}
	require.NotNil(t, most, opcode)
	return most
}

func profileOf(t *testing.T, command string) []row {
	return rows(t, run(t, command, nil), "instruction_profile.csv")
}

func TestAnInstructionsFiguresFollowFromItsAddresses(t *testing.T) {
	// 64 lanes read 16 adjacent bytes each, once, in lines of 128 bytes.
	load := busiest(t, profileOf(t, "mi300x stream groups=64"), "global_load")
	assert.Equal(t, []string{"64", "8", "0", "0", "0", ""}, []string{load["Active_Lanes"], load["Lines_Per_Access"],
		load["L1_Hit_Percent"], load["L2_Hit_Percent"], load["L3_Hit_Percent"], load["Bank_Conflict_Cycles"]})

	// Each half of a wave takes 32 cycles in one bank, where it would take 1.
	read := busiest(t, profileOf(t, "mi210 columns n=16"), "ds_read")
	assert.InDelta(t, 2*31*read.number("Count"), read.number("Bank_Conflict_Cycles"), 0)

	// One lane in eight takes the branch. Four waves read the same lines, so the last three hit.
	assert.Equal(t, "8", busiest(t, profileOf(t, "mi210 divergent n=64"), "v_sqrt")["Active_Lanes"])
	assert.Equal(t, "64", busiest(t, profileOf(t, "mi210 roots n=64"), "v_sqrt")["Active_Lanes"])
	assert.Equal(t, "75", busiest(t, profileOf(t, "mi210 rows n=1"), "global_load")["L1_Hit_Percent"])
}

func TestAWaitIsChargedToItsLoad(t *testing.T) {
	dir := run(t, "mi210 chase n=64 block=64", nil)
	profile := rows(t, dir, "instruction_profile.csv")
	loads := slices.DeleteFunc(slices.Clone(profile), func(r row) bool { return !strings.HasPrefix(r["Instruction"], "global_load") })
	assert.Zero(t, sum(loads, "Memory_Wait_Cycles"))
	assert.Positive(t, sum(profile, "Memory_Wait_Cycles"))
	assert.InDelta(t, sum(profile, "Memory_Wait_Cycles"), sum(loads, "Caused_Wait_Cycles")-sum(loads, "Fetch_Wait_Cycles"), 0)

	lines := rows(t, dir, "source_profile.csv")
	hottest := slices.MaxFunc(lines, func(a, b row) int { return int(a.number("Charged_Percent") - b.number("Charged_Percent")) })
	assert.Equal(t, []string{"testdata/kernels.cl", markedLine(t, "chase")}, []string{hottest["File"], hottest["Line"]})
	assert.Contains(t, hottest["Source"], "at += 1024")
}

func TestATraceAndAProfileAgreeAndDoNotDependOnThreads(t *testing.T) {
	for _, command := range []string{"mi210 matmul size=64 gpu.cus=1 gpu.shader_engines=1", "rx9070xt reduce size=20000", "mi300x histogram size=20000"} {
		traced := func(threads int) string {
			return run(t, command, func(o *scenarios.Options) { o.Profile, o.TraceCU, o.Threads = false, "0", threads })
		}
		one, three := traced(1), traced(3)
		for _, name := range []string{"instruction_profile.csv", "findings.csv", "wave_trace.csv", "wave_trace.json"} {
			a, err := os.ReadFile(filepath.Join(one, name))
			require.NoError(t, err)
			b, _ := os.ReadFile(filepath.Join(three, name))
			assert.True(t, slices.Equal(a, b), "%s of %s", name, command)
		}

		profile, steps := rows(t, one, "instruction_profile.csv"), rows(t, one, "wave_trace.csv")
		waits := sum(profile, "Memory_Wait_Cycles", "LDS_Scalar_Wait_Cycles", "Barrier_Cycles", "Fetch_Wait_Cycles")
		assert.InDelta(t, waits, sum(profile, "Caused_Wait_Cycles"), 0, "every wait has one cause")
		require.NotEmpty(t, steps)
		checkWavesAreWhole(t, steps)
		if strings.Contains(command, "gpu.cus=1") {
			assert.InDelta(t, sum(profile, "Count"), len(steps), 0)
			assert.InDelta(t, sum(profile, "Cycles"), sum(steps, "Issue_Cycle")-sum(steps, "Start_Cycle"), 0)
			assert.InDelta(t, waits, sum(steps, "Wait_Cycles"), 0)
		}
	}
}

// checkWavesAreWhole checks that each wave's steps follow each other without a gap, up to its end.
func checkWavesAreWhole(t *testing.T, steps []row) {
	last := map[string]row{}
	for _, s := range steps {
		wave := fmt.Sprint(s["Dispatch_Id"], ",", s["Workgroup_X"], ",", s["Workgroup_Y"], ",", s["Wave"])
		if before := last[wave]; before != nil {
			require.Equal(t, before["Issue_Cycle"], s["Start_Cycle"])
		}
		require.LessOrEqual(t, s.number("Wait_Cycles"), s.number("Issue_Cycle")-s.number("Start_Cycle"), s)
		last[wave] = s
	}
	for _, s := range last {
		assert.Equal(t, "s_endpgm", s["Instruction"])
	}
}
