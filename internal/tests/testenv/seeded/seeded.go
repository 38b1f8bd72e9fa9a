// Package seeded, imported for its effect, fixes the seed of rapid's property
// tests so that a run repeats. The -rapid.seed flag still overrides it.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // declares the flags
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
