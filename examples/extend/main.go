// Extend adds a cache replacement policy, a scheduling policy and an Akita hook
// to gfxsim from another module, and compares each policy with the built-in one.
package main

import (
	"context"
	"fmt"
	"log"

	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// run runs a bundled scenario on an MI210, and writes its results under gfxsim-out.
func run(name string, params map[string]string, set ...string) (*tally, error) {
	scenario, err := scenarios.Find(name)
	if err != nil {
		return nil, err
	}
	t := &tally{}
	_, err = scenario.Run(context.Background(), scenarios.Options{
		Settings: scenarios.Settings{Machine: "mi210", Set: set},
		Params:   params,
		Hooks:    []akita.Hook{t},
	})
	return t, err
}

// loop goes round 2 MiB with an L2 of 1 MiB.
func loop(policy string) (*tally, error) {
	return run("stencil", map[string]string{"size": "512", "steps": "8"}, "gpu.l2.size=1MiB", "gpu.l2.policy="+policy)
}

// share runs two queues at once.
func share(policy string) (*tally, error) {
	return run("queue-priority", nil, "gpu.cp.quantum=50us", "gpu.cp.policy="+policy)
}

func main() {
	for _, policy := range []string{"lru", "mru"} {
		t, err := loop(policy)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("gpu.l2.policy=%s: %d L2 misses\n", policy, t.counters[sim.L2Misses])
	}
	for _, policy := range []string{"hardware", "least-served"} {
		t, err := share(policy)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("gpu.cp.policy=%s: %d preemptions saved %d waves\n", policy, t.preemptions, t.counters[sim.WavesSaved])
	}
}
