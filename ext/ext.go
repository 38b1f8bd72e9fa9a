// Package ext adds an idea to the model from another module. docs/tutorial.md goes from an idea to its plot.
//
// An extension is a struct. Its methods say where it goes, and so which machine key chooses it:
//
//	WaveScheduler                      gpu.wave_scheduler
//	Placement                          gpu.cp.placement
//	Inserter, memory.Policy or both    gpu.l1.policy, gpu.gl1.policy, gpu.l2.policy, gpu.l3.policy
//	Prefetcher                         gpu.l2.prefetcher, gpu.l3.prefetcher
//	Mapping                            gpu.dram.mapping, host.dram.mapping
//	Memory                             gpu.dram.model, host.dram.model
//	Migration                          paging.migration
//	PagePrefetcher                     paging.prefetcher
//	Eviction                           paging.eviction
//	cp.Policy                          gpu.cp.policy
//
// Each SIMD, cache, memory or command processor gets its own copy, which one thread at a time calls, in an order
// that no thread count or window changes. So it needs no lock, and must share nothing that it writes.
// An extension decides only when things happen: it cannot change what a program without races computes.
package ext

import (
	"reflect"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Register makes a struct available under a name. Call it from an init function. The doc is one line for `gfxsim list`.
//
// A field with a yaml tag is the machine key ext.NAME.TAG, and its value here is the default. The tags range, choices
// and doc describe it. A field of type Counter is counted. Other fields are the extension's own state.
//
//	type nextLine struct {
//		Degree int         `yaml:"degree" range:"1..16" doc:"lines to fetch after a miss"`
//		Misses ext.Counter `counter:"misses" doc:"misses that it saw"`
//	}
//
// A method Init(Site) is called on each copy before any other, and counts nothing. A method Validate() error refuses keys that do not fit together.
func Register[Struct any](name, doc string, defaults Struct) {
	types := extension.Types{Counter: reflect.TypeFor[Counter](), Site: reflect.TypeFor[Site]()}
	extension.Register(name, doc, reflect.ValueOf(&defaults).Elem(), types)
}

// Counter counts an event for the outputs, as NAME.TAG. Only add to it: after each call, gfxsim moves its count
// to the dispatch that caused the call.
type Counter uint64

// Site says where a copy of an extension is. Fields that do not apply are zero.
type Site struct {
	Agent sim.Agent
	// Section is that of the key that chose it, such as "gpu.l2".
	Section string
	// Cache and Sets describe the cache of an Inserter, a memory.Policy or a Prefetcher.
	Cache memory.CacheConfig
	Sets  int
	// DRAM describes the memory of a Mapping or a Memory.
	DRAM memory.DRAMConfig
	// NewCalendar returns a free resource for a Memory, whose usual booking lasts so long.
	NewCalendar func(usual sim.Time) Calendar
}
