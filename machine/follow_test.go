package machine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/machine"
)

// The MI300X has 5325 GB/s on 128 channels, and reports 8192 bits at 1300 MHz.
func TestWhatProgramsReadOfTheMemoryFollowsItsKeys(t *testing.T) {
	for settings, want := range map[string]string{
		"":                             "8192 1300MHz",
		"gpu.dram.bandwidth=10650GB/s": "8192 2600MHz",
		"gpu.dram.channels=64":         "4096 2600MHz",
		"gpu.dram.channels=256 gpu.dram.bandwidth=10650GB/s":   "16384 1300MHz",
		"gpu.memory_clock=900MHz gpu.dram.bandwidth=10650GB/s": "8192 900MHz",
	} {
		c, err := machine.Load("mi300x", strings.Fields(settings)...)
		require.NoError(t, err)
		assert.Equal(t, want, c.Values()["gpu.memory_bus"]+" "+c.Values()["gpu.memory_clock"], settings)
	}
}

func TestACostOfPinningThatIsSetAppliesToCopies(t *testing.T) {
	for settings, repins := range map[string]bool{"": true, "host.pin=9us": false, "host.unpin_page=0": false, "host.repin=1us host.pin=9us": true} {
		c, err := machine.Load("mi300a", strings.Fields(settings)...)
		require.NoError(t, err)
		assert.Equal(t, repins, c.Host.Repin > 0, settings)
	}
}
