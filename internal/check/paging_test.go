package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func newPagingRig(t *testing.T, functional bool) *rig {
	return newRig(t, "mi300x", machine.Options{Functional: functional},
		"gpu.partition=cpx", "gpu.memory_partition=nps4", "runtime.xnack=true", "paging.granularity=4KiB", "paging.fault_pause=0")
}

// managedCopy returns managed memory that holds an array, and lies on a device.
func (r *rig) managedCopy(array hip.Ptr, device int) hip.Ptr {
	const skipped = 256 // so that it ends within a page, where an overrun does not fault
	managed := must(r.MallocManaged(skipped + size)).Add(skipped)
	require.NoError(r, r.Memcpy(managed, array, size, hip.MemcpyDefault))
	require.NoError(r, r.MemPrefetchAsync(managed, size, device, nil))
	return managed
}

// Each kernel's arrays begin on another partition, so its waves fault and replay their accesses.
func TestFaultsOnAPartitionChangeNoFinding(t *testing.T) {
	for _, functional := range []bool{true, false} {
		t.Run(fmt.Sprint("functional=", functional), func(t *testing.T) {
			r := newPagingRig(t, functional)
			faults := 0
			r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
				if m, ok := record.(*sim.Migration); ok {
					faults += m.Faults
				}
			}))
			require.NoError(t, r.SetDevice(5))
			r.findEachPlantedBug(func(name string) []sim.Finding {
				r.renew()
				r.launch(name, nil, r.managedCopy(r.zero, 2), r.managedCopy(r.in, 0), r.managedCopy(r.zero, 7), r.fresh, items)
				return r.findingsOf(name)
			})
			assert.Positive(t, faults)
		})
	}
}

func TestPartitionsRaceOnPagesThatMoveBetweenThem(t *testing.T) {
	for _, functional := range []bool{true, false} {
		for _, isOrdered := range []bool{true, false} {
			r := newPagingRig(t, functional)
			data := r.managedCopy(r.in, 0)
			for _, device := range []int{1, 6} {
				require.NoError(t, r.SetDevice(device))
				r.launch("fill", nil, data, device)
				if isOrdered {
					require.NoError(t, r.DeviceSynchronize())
				}
			}
			require.NoError(t, r.SetDevice(1))
			require.NoError(t, r.DeviceSynchronize())
			require.NoError(t, r.SetDevice(6))
			found := r.findingsOf("")
			if isOrdered {
				assert.Empty(t, found)
			} else if assert.NotEmpty(t, found) {
				assert.Equal(t, "global-race", found[0].Kind)
			}
		}
	}
}
