package cp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestARunThatDependsOnAnEstimateIsWarnedOf(t *testing.T) {
	busy := func(r *rig, cooperative bool) *hip.Stream {
		s := r.stream(hip.StreamOptions{})
		r.ok(r.Launch(r.shader("infinite_loop"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Cooperative: cooperative, Stream: s}))
		r.ok(r.Sleep(10 * us))
		return s
	}
	for want, act := range map[string]func(*rig){
		"": func(r *rig) { // neither a lone cooperative kernel nor the last exit changes a figure
			busy(r, true)
			r.Close()
		},
		"save and restore": func(r *rig) { r.ok(r.QueueDequeue(busy(r, false))) },
		"killed": func(r *rig) {
			victim := r.otherProcess()
			busy(victim, false)
			victim.Close()
		},
		"was reset": func(r *rig) {
			scheduling := r.Scheduling()
			scheduling.CWSR, scheduling.PreemptTimeout = false, 10*us
			r.ok(r.SetScheduling(scheduling))
			assert.ErrorIs(t, r.QueueDequeue(busy(r, false)), hip.ErrLaunchTimeOut)
		},
		"global wave sync": func(r *rig) {
			busy(r, true)
			busy(r.otherProcess(), true)
		},
	} {
		r := open(t, "mi210", "gpu.cp.runlist=false", "gpu.cp.reset_latency=1ms")
		act(r)
		var texts []string
		for _, w := range r.Node().Engine.Warnings() {
			if w.Kind == sim.WarnNotModelled {
				texts = append(texts, w.Text)
			}
		}
		if want == "" {
			assert.Empty(t, texts)
		} else if assert.Len(t, texts, 1, want) {
			assert.Contains(t, texts[0], want)
		}
	}
}
