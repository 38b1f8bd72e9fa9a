package report

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/sim"
)

func TestAFindingIsOneRowWithItsLastCountAndIsOnThePage(t *testing.T) {
	dir := t.TempDir()
	w, err := Create(dir, Run{Checks: &Checks{}, Machine: map[string]string{"name": "m"}}, testHardware)
	require.NoError(t, err)
	f := sim.Finding{ID: 1, Kind: "lds-race", Kernel: awkwardNames[2], Text: "it reads", Count: 1, WorkItem: [3]uint32{4, 5, 6}}
	f.At.Source, f.At.Function, f.At.Instruction = "k.hip:7", "k+0x8", "ds_read_b32 v0, v1"
	w.Record(&f)
	f.Count = 1234
	w.Record(&f)
	w.Record(&sim.Finding{ID: 2, Kind: "lost-atomic", Suppressed: true})
	run := finish(t, w).Run
	assert.Equal(t, Failed, run.Status)
	assert.Equal(t, &Checks{Findings: 1, Suppressed: 1}, run.Checks)
	table, err := os.ReadFile(filepath.Join(dir, "checks.csv"))
	require.NoError(t, err)
	assert.Contains(t, string(table), `"k.hip:7","k+0x8","ds_read_b32 v0, v1",1234,0,0,0,0,4,5,6,"it reads"`)

	dom := rendered(t, dir, "")
	for _, want := range []string{"<h2>Bugs", awkwardNames[2] + ", count 1234", "k.hip:7 k+0x8", "work-item (4, 5, 6)", "1 suppressed"} {
		assert.Contains(t, dom, want)
	}
}
