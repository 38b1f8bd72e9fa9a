//go:build linux

package amdkfd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/machine"
)

// links returns the type, ends, weight and flags of each of a node's links.
func links(t *testing.T, node, name string, settings ...string) (found []string) {
	root := t.TempDir()
	require.NoError(t, openOn(t, machine.Options{}, name, settings...).WriteSysfs(root))
	files, err := filepath.Glob(filepath.Join(root, "sys/devices/virtual/kfd/kfd/topology/nodes", node, "io_links/*/properties"))
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var values []string
		for line := range strings.Lines(string(text)) {
			if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasSuffix(key, "bandwidth") {
				values = append(values, value)
			}
		}
		found = append(found, strings.Join(values, " "))
	}
	return found
}

// The values are those of Linux 6.12's kfd_crat.c and kfd_topology.c.
func TestLinksAreDescribedAsAmdkfdWould(t *testing.T) {
	assert.Equal(t, []string{"2 0 1 20 3"}, links(t, "0", "mi210"))
	assert.Equal(t, []string{"11 0 1 15 1"}, links(t, "0", "mi250x", "gpus=1"))
	assert.Equal(t, []string{"11 0 1 13 1"}, links(t, "0", "mi300a", "gpus=1"))
	assert.Empty(t, links(t, "0", "mi210", "links.large_bar=false"))
	assert.Equal(t, []string{"2 1 0 20 1", "11 1 2 15 1"}, links(t, "1", "mi300x", "gpus=2"))
	assert.Equal(t, []string{"2 1 0 20 1", "11 1 2 13 1", "11 1 3 41 1", "11 1 4 41 1"}, links(t, "1", "mi300x", "gpus=2", "gpu.partition=dpx"))
	assert.Equal(t, []string{"2 1 0 20 1", "2 1 2 40 3"}, links(t, "1", "rx7900xtx", "gpus=2", "links.pcie_peers=true"))
}
