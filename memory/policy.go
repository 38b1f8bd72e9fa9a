package memory

import (
	"cmp"
	"math/rand/v2"
	"reflect"

	"github.com/gfxsim/gfxsim/internal/base/extension"
)

// Policy chooses which line of a full set to evict. Each cache has its own.
// For results to repeat, its choices must depend only on the calls that it has seen.
type Policy interface {
	// Touch reports an access to the line at a, which hit in a way or was just put there.
	Touch(set, way int, a PAddr, hit bool)
	// Victim returns a way, from 0 to ways-1.
	Victim(set int) int
}

// NewPolicy makes a policy for a cache of so many sets and ways.
type NewPolicy func(sets, ways int) Policy

// lru is built into the caches, so it needs no Policy.
const lru = "lru"

var policies = extension.NewKind("cache policy", reflect.TypeFor[Policy]()).
	Add(lru, "replaces the line that has gone longest without use", nil).
	Add("fifo", "replaces the line that came first", NewPolicy(newFIFO)).
	Add("random", "replaces any line, by a fixed sequence", NewPolicy(newRandom))

// RegisterPolicy lets a cache's "policy" key name a replacement policy. Call it from an init function.
// For one that has keys or counters, or sees the instruction, use package ext.
func RegisterPolicy(name string, build NewPolicy) { policies.AddFromCaller(name, build) }

// BuildPolicy returns a bundled policy for one cache of so many sets. It is nil for lru, and for any other name.
func (c CacheConfig) BuildPolicy(sets int) Policy {
	if e, err := policies.Find(cmp.Or(c.Policy, lru)); err == nil && e.IsBuiltIn() {
		if build, ok := e.Value.(NewPolicy); ok {
			return build(sets, c.Ways)
		}
	}
	return nil
}

func newFIFO(sets, ways int) Policy { return &fifo{make([]uint8, sets), ways} }

func newRandom(_, ways int) Policy { return random{rand.New(rand.NewPCG(1, 1)), ways} }

type fifo struct {
	oldest []uint8 // by set
	ways   int
}

func (f *fifo) Touch(set, way int, _ PAddr, hit bool) {
	if !hit {
		f.oldest[set] = uint8((way + 1) % f.ways)
	}
}

func (f *fifo) Victim(set int) int { return int(f.oldest[set]) }

type random struct {
	source *rand.Rand
	ways   int
}

func (random) Touch(int, int, PAddr, bool) {}

func (r random) Victim(int) int { return r.source.IntN(r.ways) }
