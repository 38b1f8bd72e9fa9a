package machine

import (
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
)

// chosenExtensions lists those that the keys name, but for the built-in ones. The keys must be valid.
func (c *Config) chosenExtensions() (chosen []*extension.Entry) {
	for _, k := range theSchema().keys {
		if k.kind == nil {
			continue
		}
		if e, _ := k.kind.Find(k.Value(c).String()); !e.IsBuiltIn() && !slices.Contains(chosen, e) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// idleKeys says of each key that was set for an extension why it has no effect, if it has none.
// That is no error, since a sweep may set it for its other points.
func (c *Config) idleKeys() (reasons []string) {
	chosen := c.chosenExtensions()
	isAbsent := map[string]bool{"gpu.gl1": c.GPU.Memory.GL1.Size == 0, "gpu.l3": c.GPU.Memory.L3.Size == 0}
	for _, k := range theSchema().keys {
		if k.owner != nil && !slices.Contains(chosen, k.owner) && k.Get(c) != k.Get(&Config{}) {
			reasons = append(reasons, fmt.Sprintf("%s has no effect: the machine does not use %s; set %s=%[2]s",
				k.Name, k.owner.Name, strings.Join(keysThatChoose(k.owner), " or ")))
		}
		cache := strings.TrimSuffix(k.Name, path.Ext(k.Name))
		if k.kind == nil || !isAbsent[cache] {
			continue
		}
		if e, _ := k.kind.Find(k.Get(c)); !e.IsBuiltIn() {
			reasons = append(reasons, fmt.Sprintf("%s=%s has no effect: %s.size is 0", k.Name, e.Name, cache))
		}
	}
	return reasons
}

func keysThatChoose(e *extension.Entry) (names []string) {
	for _, k := range theSchema().keys {
		if slices.Contains(e.Kinds, k.kind) {
			names = append(names, k.Name)
		}
	}
	return names
}

// checkExtensions refuses extensions that cannot work where the keys put them.
func (c *Config) checkExtensions() error {
	counters := 0
	for _, e := range c.chosenExtensions() {
		counters += len(e.Counters)
	}
	if counters > extension.MaxCounters {
		return fmt.Errorf("its extensions have %d counters together, and the limit is %d", counters, extension.MaxCounters)
	}
	for _, name := range []string{"gpu.scalar_cache.policy", "gpu.instruction_cache.policy"} {
		k := theSchema().byName[name]
		if e, _ := k.kind.Find(k.Get(c)); e.Implements(reflect.TypeFor[ext.Inserter]()) || len(e.Counters) > 0 {
			return fmt.Errorf("%s: %s has a method Insert or a counter, which only the policies of l1, gl1, l2 and l3 can", name, e.Name)
		}
	}
	if m := c.GPU.Memory.DRAM; hasBoth(m.Mapping, m.Model) || hasBoth(c.Host.DRAM.Mapping, c.Host.DRAM.Model) {
		return errors.New("dram.mapping would have no effect, since dram.model takes the place of the channels and banks")
	}
	return nil
}

func hasBoth(mapping, model string) bool {
	usual := memory.DefaultHostConfig().DRAM
	return mapping != usual.Mapping && model != usual.Model
}

// setUpWatching gives the memory, before it has any GPU, the node's extensions and what the options ask to record.
func (n *Node) setUpWatching() {
	o := &n.Options
	set := extension.NewSet(n.Engine, n.Config.extensionKeys, n.Config.chosenExtensions())
	set.Watch(os.Stderr, extension.WatchPeriod)
	set.IdleKeys = n.Config.idleKeys()
	if o.Interval > 0 {
		set.Series = series.NewRecorder(n.Engine.NewComponent("Series"), o.Interval)
		n.Engine.AcceptHook(seriesEmitter{n})
	}
	n.Memory.Extend(set, hierarchy.Watching{Series: set.Series, Trace: o.Trace, Level: o.TraceLevel})
}

// declareExtensionSeries makes every interval have the extensions' counters, though an instance may be built late.
func (n *Node) declareExtensionSeries() {
	set := n.Memory.Extensions
	for _, g := range n.GPUs {
		for _, c := range set.Counters {
			set.Series.Lane(g.Agent, c.Name, series.Count)
		}
	}
}

// seriesEmitter emits the intervals that have passed. It runs between events, when no compute unit does.
type seriesEmitter struct{ node *Node }

func (e seriesEmitter) Func(ctx akita.HookCtx) {
	recorder := e.node.Memory.Watching.Series
	if ctx.Pos == akita.HookPosBeforeEvent && !e.node.closed && recorder.IsDue(e.node.Engine.Now()) {
		recorder.Emit(e.node.Memory.Now())
	}
}

// checkWatching refuses an interval or a trace that would record nothing, or too much.
func (o *Options) checkWatching(c *Config) error {
	switch {
	case (o.Interval != 0 || o.Trace != nil) && (o.Functional || o.Sampled):
		return errors.New("an interval and an address trace need timing mode")
	case o.Interval != 0 && o.Interval < series.Shortest:
		return fmt.Errorf("the interval is %v, but must be at least %v", o.Interval, series.Shortest)
	case o.Trace != nil && !slices.Contains(hierarchy.Levels, o.TraceLevel):
		return suggest.Unknown("level to trace", o.TraceLevel, hierarchy.Levels)
	case o.Trace != nil && o.TraceLevel == hierarchy.LevelL3 && c.GPU.Memory.L3.Size == 0:
		return fmt.Errorf("%s has no L3 to trace; what leaves its L2 arrives at the level dram", c.Name)
	case o.WaveTrace != nil && o.WaveTrace.GPU >= c.GPUs:
		return fmt.Errorf("there is no GPU %d whose waves to trace; %s has GPUs 0 to %d", o.WaveTrace.GPU, c.Name, c.GPUs-1)
	case o.WaveTrace != nil && o.WaveTrace.CU >= c.GPU.TotalCUs():
		return fmt.Errorf("there is no CU %d whose waves to trace; %s has CUs 0 to %d", o.WaveTrace.CU, c.Name, c.GPU.TotalCUs()-1)
	}
	return nil
}
