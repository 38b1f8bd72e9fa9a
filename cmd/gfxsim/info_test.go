package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func printedInfo(t *testing.T, args string) string {
	var out strings.Builder
	cmd := infoCommand()
	cmd.SetOut(&out)
	cmd.SetArgs(strings.Fields(args))
	require.NoError(t, cmd.Execute())
	return out.String()
}

func TestInfoHasTheLayoutOfHipInfo(t *testing.T) {
	assert.Subset(t, strings.Split(printedInfo(t, "-m mi210 --set gpus=2"), "\n"), []string{
		"device#                           1",
		"Name:                             AMD Instinct MI210",
		"clockRate:                        1700 Mhz",
		"memoryClockRate:                  1600 Mhz",
		"totalGlobalMem:                   64.00 GB",
		"sharedMemPerBlock:                64.00 KB",
		"arch.hasFunnelShift:              0",
		"peers:                            device#0",
		"memInfo.free:                     64.00 GB (100%)",
	})
	assert.Contains(t, printedInfo(t, "-m r9-nano --set runtime.profile=hcc-2016"), "maxSharedMemoryPerMultiProcessor: 4.00 GB\n")
}

func TestInfoAsJSON(t *testing.T) {
	type device struct {
		Arch     string
		Channels int `json:"memory_channels"`
		Peers    []int
	}
	var devices []device
	require.NoError(t, json.Unmarshal([]byte(printedInfo(t, "-m mi210 --set gpus=2 --json")), &devices))
	assert.Equal(t, []device{{"gfx90a", 128, []int{1}}, {"gfx90a", 128, []int{0}}}, devices)
}
