package oracles

import (
	"bytes"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random kernel")
	kernels   = flag.Uint64("kernels", 1, "how many random kernels to try")
)

const exactly = "-w -cl-fp32-correctly-rounded-divide-sqrt"

// machinePerTarget returns the first preset of each target.
func machinePerTarget(t *testing.T) (configs []machine.Config) {
	seen := map[isa.Target]bool{}
	for _, name := range machine.Presets() {
		config, err := machine.Load(name)
		require.NoError(t, err)
		if !seen[config.GPU.Target] {
			seen[config.GPU.Target], configs = true, append(configs, config)
		}
	}
	require.Len(t, configs, len(isa.Targets()))
	return configs
}

func TestRandomKernelsAgreeWithPocl(t *testing.T) {
	testenv.Need(t, toolsPresent())
	host, configs := hostProgram(t, "run"), machinePerTarget(t)
	if !thorough() {
		configs = configs[len(configs)-2:]
	}
	for seed := *firstSeed; seed < *firstSeed+*kernels; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			k := generate(seed)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(k.source)
				}
			})
			want := k.onPocl(t, host)
			for _, config := range configs {
				for _, level := range []string{"-O0", "-O2"} {
					if config.GPU.Target.Features().Wave32 && seed%2 == 0 {
						level += " -mwavefrontsize64"
					}
					t.Run(config.GPU.Target.String()+level, func(t *testing.T) {
						t.Parallel()
						for i, got := range k.simulate(t, config, exactly+" "+level) {
							if at := i - sharedWords; got != want[i] {
								t.Fatalf("word %d (item %d, field %d) is %#x, but pocl has %#x", i, at/wordsPerItem, at%wordsPerItem, got, want[i])
							}
						}
					})
				}
			}
		})
	}
}

func (k randomKernel) onPocl(t *testing.T, host string) []uint32 {
	var messages strings.Builder
	output := make([]uint32, k.outputWords())
	cmd := onPocl(t, host, k.source, exactly, strconv.Itoa(groups*k.group), strconv.Itoa(k.group), strconv.Itoa(4*len(output)))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(hip.HostOf(k.input)), &messages
	data, err := cmd.Output()
	require.NoError(t, err, messages.String())
	require.Equal(t, 4*len(output), copy(hip.HostOf(output), data))
	return output
}

func (k randomKernel) simulate(t *testing.T, config machine.Config, options string) []uint32 {
	node, err := machine.New(config, machine.Options{Functional: *mode == session.Functional})
	require.NoError(t, err)
	defer node.Close()
	node.Engine.SetTimeLimit(sim.Second)
	rt, err := hip.New(node, hip.Options{})
	require.NoError(t, err)
	defer rt.Close()
	platform, err := opencl.New(rt)
	require.NoError(t, err)
	output := make([]uint32, k.outputWords())
	require.NoError(t, platform.Do(rt, "random", func(c *opencl.Call) error {
		context, queue, kernel := setUp(t, c, k.source, options, "random")
		var buffer *opencl.Buffer
		for i, words := range [][]uint32{k.input, output} {
			buffer, err = c.CreateBuffer(context, opencl.CopyHostPtr, hip.SizeOf[uint32](len(words)), hip.HostOf(words))
			require.NoError(t, err)
			require.NoError(t, kernel.SetBuffer(i, buffer))
		}
		order, group := opencl.Order{Queue: queue, Blocking: true}, uint64(k.group)
		require.NoError(t, c.Launch(order, opencl.CommandNDRange, kernel, opencl.Range{Global: []uint64{groups * group}, Local: []uint64{group}}))
		return c.Read(order, hip.HostOf(output), buffer, 0)
	}))
	return output
}

// setUp builds a kernel through the Go API.
func setUp(t testing.TB, c *opencl.Call, source, options, name string) (*opencl.Context, *opencl.Queue, *opencl.Kernel) {
	devices, err := c.Devices(opencl.GPU)
	require.NoError(t, err)
	context, err := c.CreateContext(devices, nil)
	require.NoError(t, err)
	queue, err := c.CreateQueue(context, devices[0], 0)
	require.NoError(t, err)
	program := c.CreateProgram(context, source)
	require.NoError(t, c.Build(program, nil, options))
	kernel, err := c.CreateKernel(program, name)
	require.NoError(t, err)
	return context, queue, kernel
}
