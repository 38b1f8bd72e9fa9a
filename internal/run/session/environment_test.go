package session_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

func TestVariablesThatWouldChangeARunWorkOrAreWarnedOf(t *testing.T) {
	warnings := func(subject session.Subject) (texts []string) {
		settings := session.Settings{Machine: "mi210", Out: t.TempDir()}
		config, err := settings.Config()
		require.NoError(t, err)
		s, err := session.Open(t.Context(), config, settings, subject)
		require.NoError(t, err)
		_, err = s.Close(nil)
		require.NoError(t, err)
		run, err := report.ReadRun(settings.Out)
		require.NoError(t, err)
		for _, w := range run.Warnings {
			texts = append(texts, w.Text)
		}
		return texts
	}
	program := func(environ ...string) []string {
		return warnings(session.Subject{Command: []string{"app"}, Environ: environ})
	}
	assert.Empty(t, program("HIP_PATH=/opt/rocm", "HIP_PLATFORM=amd", "HSA_XNACK=1", "GPU_MAX_HW_QUEUES=2", "GPU_COUNT=8", "AMD_LOG_LEVEL=3"))
	for _, pair := range []string{"AMD_SERIALIZE_COPY=3", "HSA_OVERRIDE_GFX_VERSION=11.0.0", "ROC_OF_A_LATER_RELEASE=1"} {
		texts := program(pair)
		require.Len(t, texts, 1)
		assert.Contains(t, texts[0], pair)
	}
	t.Setenv("GPU_MAX_HW_QUEUES", "2")
	assert.Contains(t, warnings(session.Subject{Scenario: "vecadd"}), "GPU_MAX_HW_QUEUES=2 is ignored by a scenario: write --set runtime.hardware_queues=2")
}
