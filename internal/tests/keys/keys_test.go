// Package keys_test checks that no key of a machine file is without effect.
package keys_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/machine"
)

// untimed lists the keys that are not meant to change any time, each with what it does instead.
var untimed = map[string]string{
	"name":                        "labels results",
	"description":                 "labels results",
	"gpu.product":                 "is reported to programs",
	"gpu.memory_clock":            "is reported to programs",
	"gpu.memory_bus":              "is reported to programs",
	"gpu.l2.prefetcher":           "chooses an extension, which package ext tests",
	"gpu.l3.prefetcher":           "chooses an extension, which package ext tests",
	"gpu.dram.mapping":            "chooses an extension, which package ext tests",
	"gpu.dram.model":              "chooses an extension, which package ext tests",
	"gpu.cp.placement":            "chooses an extension, which package ext tests",
	"host.dram.mapping":           "chooses an extension, which package ext tests",
	"host.dram.model":             "chooses an extension, which package ext tests",
	"gpu.matrix.f64":              "scales instructions of one type, which internal/cu tests",
	"gpu.matrix.f32":              "scales instructions of one type, which internal/cu tests",
	"gpu.matrix.f16":              "scales instructions of one type, which internal/cu tests",
	"gpu.matrix.f8":               "scales instructions of one type, which internal/cu tests",
	"gpu.matrix.f4":               "scales instructions of one type, which internal/cu tests",
	"gpu.realtime_clock":          "scales a counter that kernels read",
	"gpu.host_fabric":             "decides which atomics reach host memory",
	"gpu.cp.stale_sgprs":          "fills registers",
	"gpu.sdma.upload_engine":      "numbers the engines, which are alike",
	"gpu.dram.size":               "bounds allocations",
	"host.dram.size":              "bounds allocations",
	"runtime.resource_cache":      "bounds the memory that is kept",
	"runtime.stack_size":          "sizes a recursive kernel's stack",
	"runtime.printf_buffer":       "bounds what a kernel prints",
	"runtime.preferred_workgroup": "is OpenCL's default launch shape",
	"runtime.split_workgroup":     "is reported to programs",
	"runtime.build":               "is reported to programs",
	"runtime.hip_version":         "chooses the rules of calls",
	"runtime.legacy_properties":   "is reported to programs",
	"runtime.non_coherent_memory": "is reported to programs",
	"runtime.copy.hide_peers":     "is reported to programs",
}

var leadingNumber = regexp.MustCompile(`^[0-9.]+`)

// otherValues returns values that a key might take in place of its present one. Some will not load.
func otherValues(k machine.Key, present string) (values []string) {
	number := leadingNumber.FindString(present)
	n, err := strconv.ParseFloat(number, 64)
	switch {
	case k.Allowed == "text":
		values = []string{"none"}
	case err != nil:
		values = strings.Split(k.Allowed, ", ")
	case n == 0:
		values = []string{"100ns", "300MHz", "16", "1", "1MiB"}
	default:
		for _, factor := range []float64{4, 0.25, 2, 0.5, 8, 64} {
			values = append(values, strconv.FormatFloat(n*factor, 'f', -1, 64)+present[len(number):])
		}
		lowest, _, _ := strings.Cut(k.Allowed, " to ")
		values = append(values, lowest)
	}
	return slices.DeleteFunc(values, func(v string) bool { return v == present })
}

// A new key fails here until a probe feels it, or it is listed as untimed.
func TestEveryTimingKeyChangesSomeTime(t *testing.T) {
	configs, times := make([]machine.Config, len(probes)), make([]string, len(probes))
	for i, p := range probes {
		var err error
		configs[i], err = machine.Load(p.machine, p.settings()...)
		require.NoError(t, err)
		times[i], err = p.times(configs[i])
		require.NoError(t, err, p.name)
		again, _ := p.times(configs[i])
		require.Equal(t, times[i], again, "%s must repeat, or any key would seem to change it", p.name)
	}
	changes := func(k machine.Key, i, attempt int) bool {
		p := probes[i]
		values := otherValues(k, k.Get(&configs[i]))
		if attempt >= len(values) || !p.feels.MatchString(k.Name) {
			return false
		}
		config, err := machine.Load(p.machine, append(p.settings(), fmt.Sprintf("%s=%s", k.Name, values[attempt]))...)
		if err != nil {
			return false
		}
		got, err := p.times(config)
		return err == nil && got != times[i]
	}
	// Each probe gets a first value before any gets a second, since a probe that misses one mostly misses all.
	isFelt := func(k machine.Key) bool {
		const mostValues = 16
		for attempt := range mostValues {
			for i := range probes {
				if changes(k, i, attempt) {
					return true
				}
			}
		}
		return false
	}
	var idle []string
	for _, k := range machine.Keys() {
		if untimed[k.Name] == "" && !isFelt(k) {
			idle = append(idle, k.Name)
		}
	}
	assert.Empty(t, idle, "these keys change no time")
	for name := range untimed {
		_, err := machine.FindKey(name)
		assert.NoError(t, err)
	}
}
