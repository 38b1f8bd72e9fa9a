package extension

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/sim"
)

// Set is the extensions of one node.
type Set struct {
	// Chosen are those that the machine's keys name, but for the built-in ones.
	Chosen []*Entry
	// Counters are theirs. The ith is sim.ExtensionCounters + i in a dispatch's counters.
	Counters []CounterInfo
	// Uncharged has what was counted on behalf of no dispatch, or in the memory of another agent than its GPU.
	Uncharged sim.Counters
	// IdleKeys says of some keys of extensions why they have no effect.
	IdleKeys []string
	// Series, if set, gets their counters over time.
	Series *series.Recorder

	engine *sim.Engine
	keys   *Keys
	watchdog
}

// NewSet returns a node's extensions, with no instance yet.
func NewSet(engine *sim.Engine, keys *Keys, chosen []*Entry) *Set {
	s := &Set{engine: engine, keys: keys, Chosen: chosen}
	for _, e := range chosen {
		s.Counters = append(s.Counters, e.Counters...)
	}
	return s
}

// MaxCounters is how many counters the extensions of one machine may have together.
const MaxCounters = int(sim.NumCounters - sim.ExtensionCounters)

// Instance is an extension at one place in the model. One thread at a time uses it.
type Instance struct {
	// Model is a pointer to a copy of the registered struct, or else the entry's Value.
	Model any
	Entry *Entry

	set      *Set
	kind     *Kind
	counters []liveCounter
}

// liveCounter is a field of an instance, and where its counts go.
type liveCounter struct {
	name  string
	field *uint64
	slot  sim.Counter
	lane  *series.Lane // or nil
}

// New builds the extension of a name for one place in an agent, and hands the site to its method Init if it has one.
// It returns nil for an entry that has no Value, such as None. The name must be valid.
func New[Site any](s *Set, kind *Kind, name string, agent sim.Agent, site Site) *Instance {
	e := kind.entries[strings.ToLower(name)]
	if e == nil || e.Value == nil && !e.defaults.IsValid() {
		return nil
	}
	in := &Instance{Model: e.Value, Entry: e, set: s, kind: kind}
	if e.Value != nil {
		return in
	}
	fields := s.keys.Of(e)
	in.Model = fields.Addr().Interface()
	for _, c := range e.Counters {
		in.bind(c, fields, agent)
	}
	if model, ok := in.Model.(interface{ Init(Site) }); ok {
		in.Call(func() { model.Init(site) })
	}
	for _, c := range in.counters {
		*c.field = 0
	}
	return in
}

func (in *Instance) bind(c CounterInfo, fields reflect.Value, agent sim.Agent) {
	i := slices.IndexFunc(in.set.Counters, func(other CounterInfo) bool { return other.Name == c.Name })
	if i < 0 { // a program chose it while it ran
		return
	}
	live := liveCounter{name: c.Name, field: new(uint64), slot: sim.ExtensionCounters + sim.Counter(i)}
	if c.field != nil {
		live.field = (*uint64)(fields.FieldByIndex(c.field).Addr().UnsafePointer())
	}
	live.lane = in.set.Series.Lane(agent, c.Name, series.Count)
	in.counters = append(in.counters, live)
}

// KindCounter returns where the model counts the ith of the kind's own Counters. The next Leave takes the counts.
func (in *Instance) KindCounter(i int) *uint64 {
	for _, c := range in.counters {
		if c.name == in.Entry.Name+"."+in.kind.Counters[i].Name {
			return c.field
		}
	}
	return new(uint64)
}

// Leave must be deferred around each call into the extension. If that panics, it ends the run with an error.
// It moves what was counted, at a time, to a dispatch's counters, or if those are nil to Set.Uncharged.
func (in *Instance) Leave(at sim.Time, count *sim.Counters) {
	if cause := recover(); cause != nil {
		in.Refuse("panicked at %s: %v", panicSite(), cause)
	}
	in.set.returned()
	for i := range in.counters {
		c := &in.counters[i]
		if *c.field == 0 {
			continue
		}
		if count == nil {
			count = &in.set.Uncharged
		}
		count[c.slot] += *c.field
		if c.lane != nil {
			c.lane.Add(at, int64(*c.field))
		}
		*c.field = 0
	}
}

// Guard is Leave for a call that must not count.
func (in *Instance) Guard() {
	if cause := recover(); cause != nil {
		in.Refuse("panicked at %s: %v", panicSite(), cause)
	}
	in.set.returned()
}

// HasCounted reports whether a counter has changed since the last Leave.
func (in *Instance) HasCounted() bool {
	for i := range in.counters {
		if *in.counters[i].field != 0 {
			return true
		}
	}
	return false
}

// Call runs a function that calls the extension, and leaves what it counts for the next Leave.
func (in *Instance) Call(f func()) {
	defer in.Guard()
	f()
}

// Refuse ends the run, with words that follow the extension's name. The caller goes on with a harmless answer.
func (in *Instance) Refuse(format string, args ...any) {
	e := in.Entry
	in.set.engine.Fail(fmt.Errorf("%w: the %s %q of %s %s", sim.ErrExtension, in.kind.Name, e.Name, e.Package, fmt.Sprintf(format, args...)))
}

// panicSite returns the file and line of a panic that is being recovered from.
func panicSite() string {
	const depth = 32
	callers := make([]uintptr, depth)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	panicking := false
	for {
		f, more := frames.Next()
		inRuntime := strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/")
		if !more || panicking && !inRuntime {
			return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
		}
		panicking = panicking || f.Function == "runtime.gopanic"
	}
}
