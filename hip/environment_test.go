package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func readEnvironment(values map[string]string) (hip.Environment, error) {
	return hip.ReadEnvironment(func(name string) string { return values[name] })
}

func TestEnvironmentKeepsROCmsUnits(t *testing.T) {
	env, err := readEnvironment(map[string]string{
		"GPU_PINNED_MIN_XFER_SIZE": "2048", "GPU_FORCE_BLIT_COPY_SIZE": " 16 ", "HIP_FORCE_P2P_HOST": "0x2",
		"HIP_PININPLACE": "1", "HIP_OPTIMAL_MEM_TRANSFER": "true", "HIP_DB": "0x22",
		"ROCR_VISIBLE_DEVICES": "3,1,2", "HIP_VISIBLE_DEVICES": "2, 0",
	})
	require.NoError(t, err)
	config, err := machine.Load("mi210", env.Settings...)
	require.NoError(t, err)
	s, c := config.Runtime.Staging, config.Runtime.Copy
	assert.Equal(t, []sim.Bytes{2 * sim.MiB, 2 * sim.GiB, 2*sim.MiB + 4*sim.KiB, 16 * sim.KiB}, []sim.Bytes{s.UploadPinAbove, s.PinPiece, s.Size, c.BlitUpTo})
	assert.Equal(t, []any{staging.BySize, false, true}, []any{s.Strategy, c.StagePeers, c.HidePeers})
	assert.Equal(t, hip.DebugSync|hip.DebugCopy, env.Debug)
	assert.Equal(t, []int{2, 3}, env.Visible)
}

func TestEveryVariableSetsKeysThatExist(t *testing.T) {
	env, err := hip.ReadEnvironment(func(name string) string {
		switch name {
		case "HIP_VISIBLE_DEVICES":
			return "0"
		case "HSA_CU_MASK":
			return "0:1"
		case "ROC_AQL_QUEUE_SIZE":
			return "64"
		case "GFXSIM_PRIORITY":
			return "high"
		}
		return "1"
	})
	require.NoError(t, err)
	_, err = machine.Load("mi210", env.Settings...)
	require.NoError(t, err)
	_, err = readEnvironment(map[string]string{"GPU_MAX_HW_QUEUES": "many"})
	require.ErrorContains(t, err, `GPU_MAX_HW_QUEUES is "many"`)
}
