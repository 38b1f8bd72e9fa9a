package check_test

import (
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	plantedFile = "testdata/planted.hip"
	groups      = 8
	items       = groups * 256
	size        = 4 * items
)

var compiled = map[isa.Target][]byte{}

// rig is a checked node with the planted kernels and their arrays.
type rig struct {
	*testing.T
	*hip.Runtime
	module               *hip.Module
	out, in, zero, fresh hip.Ptr
}

func newRig(t *testing.T, preset string, options machine.Options, settings ...string) *rig {
	testenv.Need(t, toolchain.Check(toolchain.HIP))
	options.Check = true
	node := simtest.Node(t, options, preset, settings...)
	node.Engine.Log = io.Discard
	node.Engine.SetTimeLimit(sim.Second)
	target := node.Config.GPU.Target
	if compiled[target] == nil {
		job := toolchain.Job{File: plantedFile, Targets: []isa.Target{target}, Options: []string{"-gline-tables-only", "-munsafe-fp-atomics"}}
		result, err := toolchain.Compile(t.Context(), job)
		require.NoError(t, err)
		compiled[target] = result.Code
	}
	r := &rig{T: t, Runtime: simtest.Runtime(t, node, hip.Options{})}
	r.module = must(r.LoadModule(compiled[target]))
	counting := make([]int32, items)
	for i := range counting {
		counting[i] = int32(i)
	}
	r.in = must(hip.ToDevice(r.Runtime, counting))
	r.renew()
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) renew() {
	r.out, r.fresh = must(r.Malloc(size)), must(r.Malloc(size))
	r.zero = must(hip.ToDevice(r.Runtime, make([]int32, items)))
}

func (r *rig) launch(name string, stream *hip.Stream, args ...any) {
	shape := hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: 256}, Stream: stream}
	require.NoError(r, r.Launch(must(r.module.Kernel(name)), shape, args...))
}

func (r *rig) findingsOf(kernel string) []sim.Finding {
	require.NoError(r, r.DeviceSynchronize())
	return slices.DeleteFunc(r.Node().Findings(), func(f sim.Finding) bool { return kernel != "" && f.Kernel != kernel })
}

func (r *rig) run(name string) []sim.Finding {
	r.renew()
	r.launch(name, nil, r.out, r.in, r.zero, r.fresh, items)
	return r.findingsOf(name)
}

func TestEachPlantedBugIsFoundAtItsLineAndItsTwinIsClean(t *testing.T) {
	presets := []string{"mi300x", "mi210"}
	if testenv.CI() {
		presets = append(presets, "mi355x", "mi25", "rx7900xtx", "rx9070xt")
	}
	for _, preset := range presets {
		for _, functional := range []bool{true, false} {
			t.Run(fmt.Sprint(preset, "/functional=", functional), func(t *testing.T) {
				r := newRig(t, preset, machine.Options{Functional: functional})
				r.findEachPlantedBug(r.run)
			})
		}
	}
}

// findEachPlantedBug takes what runs a kernel and returns its findings.
func (r *rig) findEachPlantedBug(run func(name string) []sim.Finding) {
	source := string(must(os.ReadFile(plantedFile)))
	planted := regexp.MustCompile(`(?s)\nKERNEL\((\w+)\).*?; // ([a-z-]+)\n`).FindAllStringSubmatchIndex(source, -1)
	require.Len(r, planted, strings.Count(source, "\nKERNEL("))
	for _, at := range planted {
		name, kind := source[at[2]:at[3]], source[at[4]:at[5]]
		line := fmt.Sprintf("planted.hip:%d", strings.Count(source[:at[1]], "\n"))
		assert.Empty(r, run(name+"_mended"), name)
		found := run(name + "_bug")
		isPlanted := func(f sim.Finding) bool {
			return f.Kind == kind && (path.Base(f.At.Source) == line || path.Base(f.Other.Source) == line)
		}
		assert.True(r, slices.ContainsFunc(found, isPlanted), "%s lacks %s at %s: %v", name, kind, line, found)
	}
}

func TestStreamsRaceUnlessSomethingOrdersThem(t *testing.T) {
	orders := map[string]func(r *rig, first, second *hip.Stream) error{
		"nothing": func(*rig, *hip.Stream, *hip.Stream) error { return nil },
		"host":    func(r *rig, first, _ *hip.Stream) error { return r.StreamSynchronize(first) },
		"event": func(r *rig, first, second *hip.Stream) error {
			event := must(r.EventCreate(0))
			require.NoError(r, r.EventRecord(event, first))
			return r.StreamWaitEvent(second, event)
		},
		"value": func(r *rig, first, second *hip.Stream) error {
			require.NoError(r, r.StreamWaitValue(second, r.zero, 4, hip.Equal, 1, 1))
			return r.StreamWriteValue(first, r.zero, 4, 1)
		},
	}
	for name, order := range orders {
		for _, byCopy := range []bool{false, true} {
			for _, functional := range []bool{true, false} {
				r := newRig(t, "mi210", machine.Options{Functional: functional})
				first, second := must(r.StreamCreate(hip.StreamOptions{})), must(r.StreamCreate(hip.StreamOptions{}))
				data := must(hip.ToDevice(r.Runtime, make([]int32, 32*items)))
				if byCopy {
					require.NoError(t, r.MemcpyAsync(data, must(r.HostMalloc(32*size, 0)), 32*size, hip.MemcpyDefault, first))
				} else {
					r.launch("fill", first, data, 5)
				}
				require.NoError(t, order(r, first, second))
				r.launch("copy", second, r.out, data)
				found := r.findingsOf("")
				if name != "nothing" {
					assert.Empty(t, found, "%s, copy %v, functional %v", name, byCopy, functional)
				} else if assert.Len(t, found, 1, "copy %v, functional %v", byCopy, functional) {
					assert.Equal(t, "global-race", found[0].Kind)
				}
			}
		}
	}
}

// OpenCL's buffers are resources, which are whole pages from a cache.
func TestAResourceIsCheckedAsANewAllocationOfItsOwnSize(t *testing.T) {
	r := newRig(t, "mi210", machine.Options{Functional: true})
	first := must(r.CreateResource(size, hip.Device))
	r.launch("fill", nil, first.Ptr(), 1)
	r.launch("copy", nil, r.out, first.Ptr())
	assert.Empty(t, r.findingsOf(""))
	require.NoError(t, r.ReleaseResource(first))

	again := must(r.CreateResource(size-1, hip.Device))
	require.Equal(t, first.Ptr(), again.Ptr())
	r.launch("copy", nil, r.out, again.Ptr())
	r.launch("fill", nil, again.Ptr(), 1)
	var kinds []string
	for _, f := range r.findingsOf("") {
		kinds = append(kinds, f.Kind)
	}
	assert.Equal(t, []string{"uninitialised", "out-of-bounds"}, kinds)
}

func TestAnAtomicIsLostOnlyOnFineGrainedMemory(t *testing.T) {
	r := newRig(t, "mi210", machine.Options{Functional: true})
	r.launch("float_sum", nil, r.zero)
	assert.Empty(t, r.findingsOf(""))
	r.launch("float_sum", nil, must(r.HostMalloc(4, 0)))
	require.Len(t, r.findingsOf(""), 1)
	assert.Equal(t, "lost-atomic", r.findingsOf("")[0].Kind)
}

func TestAFindingIsCountedAndCanBeSuppressed(t *testing.T) {
	for rule, suppressed := range map[string]bool{
		"uninitialised": true, " Uninitialized ": true, "*:planted.hip": true, "uninitialised:unwritten_*": true, "*:planted.hip:46": true,
		"lds-race": false, "*:unwritten": false, "*:lanted.hip": false, "*:planted.hip:4": false,
	} {
		found := newRig(t, "mi210", machine.Options{Functional: true, Suppress: []string{rule}}).run("unwritten_result_bug")
		require.Len(t, found, 1)
		assert.Equal(t, suppressed, found[0].Suppressed, rule)
		assert.EqualValues(t, items/64, found[0].Count)
	}
}

func TestTheHostRacesIfItWritesWhatItHasSubmitted(t *testing.T) {
	for _, byCopy := range []bool{false, true} {
		for _, when := range []string{"before", "after", "long after", "in a callback", "once it has waited"} {
			r := newRig(t, "mi210", machine.Options{Functional: byCopy})
			pinned := must(r.HostMalloc(32*size, 0))
			view := must(hip.Slice[int32](r.Runtime, pinned, items))
			r.launch("fill", nil, pinned, 1)
			require.NoError(t, r.DeviceSynchronize())
			write := func() { view[1000] = 7 }
			switch when {
			case "before":
				write()
			case "in a callback":
				require.NoError(t, r.LaunchHostFunc(nil, write))
			}
			if byCopy {
				require.NoError(t, r.MemcpyAsync(must(r.Malloc(32*size)), pinned, 32*size, hip.MemcpyDefault, nil))
			} else {
				r.launch("copy", nil, r.out, pinned)
			}
			switch when {
			case "once it has waited":
				require.NoError(t, r.DeviceSynchronize())
				fallthrough
			case "after":
				write()
			case "long after":
				require.NoError(t, r.Sleep(100*sim.Microsecond))
				write()
			}
			if found := r.findingsOf(""); when != "after" && (when != "long after" || byCopy) { // a copy has signalled its end by then
				assert.Empty(t, found, when)
			} else if assert.Len(t, found, 1, "%s, copy %v", when, byCopy) {
				assert.Contains(t, found[0].Text, "byte 4000 of the 262144-byte allocation")
				assert.Contains(t, found[0].String(), "the host")
			}
		}
	}
}
