package cp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
)

// underEnvironment is a process that has read ROCm's variables, on a GPU of 16 CUs.
func underEnvironment(t *testing.T, name string, variables map[string]string) *rig {
	env, err := hip.ReadEnvironment(func(name string) string { return variables[name] })
	require.NoError(t, err)
	node := simtest.Node(t, machine.Options{}, name, "gpus=2", "gpu.cus=16", "gpu.shader_engines=2", "gpu.arrays=1")
	return &rig{Runtime: simtest.Runtime(t, node, hip.Options{Visible: env.Visible, CUMasks: env.CUMasks, Priority: env.Priority}), t: t}
}

// unitsUsed counts the CUs, or workgroup processors, that a stream's workgroups reach. Each workgroup takes a CU's LDS.
func (r *rig) unitsUsed(s *hip.Stream) int {
	config := hip.LaunchConfig{Grid: hip.Dim3{X: 200}, Block: hip.Dim3{X: 1}, Shared: 64 << 10, Stream: s}
	r.ok(r.Launch(r.shader("infinite_loop"), config))
	r.ok(r.Sleep(12 * us))
	if r.Node().Config.GPU.Target.Features().WGP {
		return r.status(s).Waves / 2
	}
	return r.status(s).Waves
}

// The rules are those of CLR's acquireQueue and getGlobalCUMask, and ROCr's SetCUMasking.
func TestMasksCombineAsInROCm(t *testing.T) {
	type env = map[string]string
	const cdna, rdna, global, hsa = "mi210", "rx7900xtx", "ROC_GLOBAL_CU_MASK", "HSA_CU_MASK"
	for name, c := range map[string]struct {
		machine     string
		env         env
		mask        []uint32
		units, seen int
		reported    uint32
	}{
		"a bit is a CU":                      {cdna, nil, []uint32{0xff}, 8, 16, 0xff},
		"a bit is a workgroup processor":     {rdna, nil, []uint32{0xff}, 8, 8, 0xff},
		"part of RDNA":                       {rdna, nil, []uint32{0x07}, 3, 8, 0x07},
		"global":                             {cdna, env{global: "0x3F"}, nil, 6, 6, 0x3f},
		"global and own":                     {cdna, env{global: "3f"}, []uint32{0xf0}, 2, 6, 0x30},
		"global if they share none":          {cdna, env{global: "0x3f"}, []uint32{0xc0}, 6, 6, 0x3f},
		"a global 0 is ignored":              {cdna, env{global: "0"}, nil, 16, 16, 0xffff},
		"global on RDNA":                     {rdna, env{global: "0xf"}, nil, 4, 2, 0x0f},
		"ROCr's counts CUs, and is not seen": {rdna, env{hsa: "0:0-3"}, nil, 2, 8, 0xff},
		"ROCr's and own":                     {cdna, env{hsa: " 1:0x1; 0 : 0-2, 8"}, []uint32{0x106}, 3, 16, 0x106},
		"ROCr's of another GPU":              {cdna, env{hsa: "1:0x1"}, nil, 16, 16, 0xffff},
		"ROCr's follows its own list":        {cdna, env{hsa: "0:0x1", "ROCR_VISIBLE_DEVICES": "1"}, nil, 1, 16, 0xffff},
		"and not HIP's":                      {cdna, env{hsa: "1:0x3", "HIP_VISIBLE_DEVICES": "1"}, nil, 2, 16, 0xffff},
	} {
		r := underEnvironment(t, c.machine, c.env)
		s := r.stream(hip.StreamOptions{MultiprocessorMask: c.mask})
		properties, err := r.Properties(0)
		r.ok(err)
		reported, err := r.StreamMultiprocessorMask(s)
		r.ok(err)
		assert.Equal(t, []any{c.units, c.seen, []uint32{c.reported}}, []any{r.unitsUsed(s), properties.Multiprocessors, reported}, name)
		assert.Empty(t, r.Node().Engine.Warnings(), name)
	}
}

func TestALaunchThatItsMaskWouldHangIsRefused(t *testing.T) {
	r := underEnvironment(t, "mi210", map[string]string{"HSA_CU_MASK": "0:0-1"})
	launch := func(mask uint32, c hip.LaunchConfig) error {
		c.Block, c.Stream = hip.Dim3{X: 1024}, r.stream(hip.StreamOptions{MultiprocessorMask: []uint32{mask}})
		return r.Launch(r.shader("noop"), c)
	}
	assert.ErrorContains(t, launch(0, hip.LaunchConfig{Grid: hip.Dim3{X: 1}}), "enables no CU")
	assert.ErrorContains(t, launch(4, hip.LaunchConfig{Grid: hip.Dim3{X: 1}}), "enables no CU")
	assert.NoError(t, launch(7, hip.LaunchConfig{Grid: hip.Dim3{X: 4}, Cooperative: true}))
	assert.ErrorIs(t, launch(7, hip.LaunchConfig{Grid: hip.Dim3{X: 5}, Cooperative: true}), hip.ErrCooperativeLaunchTooLarge)
}

func TestAMaskThatSplitsAWorkgroupProcessorIsWarnedOf(t *testing.T) {
	for name, want := range map[string]int{"rx7900xtx": 1, "mi210": 0} {
		r := open(t, name)
		r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0, 1, 2)})
		assert.Len(t, r.Node().Engine.Warnings(), want, name)
	}
}

func TestMalformedMaskVariablesAreRefused(t *testing.T) {
	for name, texts := range map[string][]string{
		"ROC_GLOBAL_CU_MASK": {"0x", "0-3", "0xfg"},
		"HSA_CU_MASK":        {"0xff", "0:", ":1", "0:0x0", "0:3-1", "0:1;0:2", "0:1:2", "0:0-99999999"},
	} {
		for _, text := range texts {
			_, err := hip.ReadEnvironment(func(n string) string { return map[string]string{name: text}[n] })
			assert.ErrorContains(t, err, name+" is", text)
		}
	}
}
