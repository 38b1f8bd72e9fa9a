package sampling

import (
	"container/list"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A recording is made in two steps. The first launch leaves only hashes, of what it read and what it wrote.
// A second that reads the same bytes confirms it, by writing the same. Only then are outputs copied, and only
// those that were not in place already. So launches that never repeat cost no memory, and a kernel whose
// results depend on where or when it ran is not replayed. A costly launch is not confirmed: its first results stand.

// part is some bytes of a region, as they once were.
type part struct {
	region *vm.Region
	frames memory.PAddr // where the region was, on which the time depends
	extent extents.Extent
	hash   xxh3.Uint128
}

// output is the part that holds all that a launch wrote to a region.
type output struct {
	part
	saved   *patch  // or nil
	inPlace version // of the region, at which it is known to hold them
}

// recording is what a launch read and wrote.
type recording struct {
	inputs    []part
	outputs   []output
	confirmed bool

	work     work
	counters sim.Counters
	used     []usedRegion

	size sim.Bytes
	age  *list.Element // in replayCache.saved, if it has a size
}

// recordings are those of launches with the same arguments.
type recordings struct {
	all []*recording // the latest used last
	// updated is what the last launch read of the regions in which it also overwrote that.
	// It must be hashed before a launch, as it is gone afterwards.
	updated []part
	missed  int
	// saveNext is set by a costly first launch that overwrote its inputs. The next one saves its outputs at once.
	saveNext bool
	recorded bool // some launch has got as far as record
}

const maxRecordings = 256

// hashBudget keeps a kernel whose launches never repeat from being hashed every time.
type hashBudget struct{ recordings int }

const (
	firstBudget, mostBudget = 128, 1024 // recordings
	budgetPerMatch          = 4
	// unbudgetedPeriod is the launches between recordings once the budget is used up. It is odd, as buffers often swap.
	unbudgetedPeriod = 15
	// sparse is the bytes for each instruction at which it is quicker to run a launch than to hash its memory.
	sparse = 1024
	// smallHash is the bytes that cost no more to hash than any launch does to run.
	smallHash = 64 * 1024
)

func newHashBudget() hashBudget { return hashBudget{firstBudget} }

// replayCache bounds the memory of saved outputs.
type replayCache struct {
	contents *contents
	saved    list.List // of *recording, the latest used last
	size     sim.Bytes
	limit    *sim.Bytes
	dropped  sim.Bytes // since the last collection
}

// attempt is one launch's use of the recordings.
type attempt struct {
	cache    *replayCache
	from     *recordings
	budget   *hashBudget
	agent    sim.Agent
	savesAll bool       // it has no match, but saves its outputs
	idle     bool       // the launch is not worth hashing
	before   []part     // recordings.updated, hashed as the launch began
	match    *recording // whose inputs are in memory, or nil
	missing  []bool     // for each of its outputs: not in memory, and not saved
}

// begin looks for a recording of a launch.
func (c *replayCache) begin(from *recordings, t *hashBudget, agent sim.Agent) *attempt {
	a := &attempt{cache: c, from: from, budget: t, agent: agent}
	from.missed++
	// With no budget left, only some launches in a row are hashed: one to record, and those that could then match it.
	if turn := from.missed % unbudgetedPeriod; t.recordings <= 0 && (turn < 2 || turn > 4) {
		a.idle = true
		return a
	}
	for i, r := range slices.Backward(from.all) {
		if a.matches(r) {
			from.all = append(slices.Delete(from.all, i, i+1), r)
			from.missed, t.recordings = 0, min(t.recordings+budgetPerMatch, mostBudget)
			a.match, a.before = r, r.inputs
			for i := range r.outputs {
				a.missing = append(a.missing, r.outputs[i].saved == nil && !c.inPlace(&r.outputs[i]))
			}
			return a
		}
	}
	a.savesAll, from.saveNext = from.saveNext, false
	for _, p := range from.updated {
		if p.region.Data != nil {
			a.before = append(a.before, c.partOf(p.region, p.extent))
		}
	}
	return a
}

func (c *replayCache) partOf(r *vm.Region, e extents.Extent) part {
	return part{r, r.PA, e, c.contents.hash(r, e)}
}

func (a *attempt) matches(r *recording) bool {
	return a.reachable(r) && !slices.ContainsFunc(r.inputs, func(p part) bool { return a.cache.contents.hash(p.region, p.extent) != p.hash })
}

// reachable reports whether a launch would find a recording's memory where it was, and meet no fault.
func (a *attempt) reachable(r *recording) bool {
	return !slices.ContainsFunc(r.inputs, func(p part) bool { return !p.reachable(a.agent, false) }) &&
		!slices.ContainsFunc(r.outputs, func(o output) bool { return !o.reachable(a.agent, true) })
}

func (p *part) reachable(by sim.Agent, write bool) bool {
	r := p.region
	at := p.region.Base.Add(sim.Bytes(p.extent.Start))
	n := sim.Bytes(p.extent.Size())
	// Another region of the same pages could be read by the launch, unnoticed.
	if !r.Holds(at, n) || r.PA != p.frames || write && r.Shared() {
		return false
	}
	_, ok := r.Run(by, at, n, write)
	return ok
}

func (c *replayCache) inPlace(o *output) bool {
	now := c.contents.of(o.region, o.extent).version
	if o.inPlace != now && c.contents.hash(o.region, o.extent) == o.hash {
		o.inPlace = now
	}
	return o.inPlace == now
}

// saves reports whether the launch must run, so that its outputs can be saved.
func (a *attempt) saves() bool { return a.savesAll || slices.Contains(a.missing, true) }

// replayable reports whether the launch need not run.
func (a *attempt) replayable() bool { return a.match != nil && a.match.confirmed && !a.saves() }

// restore writes what the launch would have. It returns false, having written nothing, if it no longer can.
func (a *attempt) restore(space *vm.Space) bool {
	c, r := a.cache, a.match
	if !r.confirmed || !a.reachable(r) {
		return false
	}
	if r.age != nil {
		c.saved.MoveToBack(r.age)
	}
	for i := range r.outputs {
		o := &r.outputs[i]
		if o.saved != nil && o.inPlace != c.contents.of(o.region, o.extent).version {
			c.write(o, space)
		}
		space.WaveWrote(o.region.Base.Add(sim.Bytes(o.extent.Start)), sim.Bytes(o.extent.Size()))
	}
	return true
}

func (c *replayCache) write(o *output, space *vm.Space) {
	if o.saved.apply(o.region.Data) {
		space.Wrote(o.region.Base.Add(sim.Bytes(o.extent.Start)), sim.Bytes(o.extent.Size()))
	}
	known := c.contents.of(o.region, o.extent)
	o.inPlace = known.version
	if uint64(len(o.saved.data)) == o.extent.Size() {
		known.hashes[o.extent] = o.hash
	}
}

// record notes a launch that has run undisturbed. Its writes have been stamped.
func (a *attempt) record(u *shader.Usage, w work, counters *sim.Counters, costly bool) {
	r := &recording{work: w, counters: *counters, used: usedRegions(u)}
	a.from.updated = a.from.updated[:0]
	var size uint64
	for _, use := range u.Regions {
		if use.Read.With(use.Written).End > uint64(len(use.Region.Data)) { // it overran, or the region is freed
			return
		}
		size += use.Read.Size() + use.Written.Size()
	}
	if float64(size) > smallHash+sparse*w[instructions] {
		return
	}
	for _, use := range u.Regions {
		if use.Read.Meets(use.Written) {
			a.from.updated = append(a.from.updated, part{region: use.Region, extent: use.Read})
		}
	}
	a.from.saveNext = costly && !a.from.recorded && len(a.from.updated) > 0
	a.from.recorded = true
	if a.idle {
		return
	}
	if a.match == nil {
		a.budget.recordings = max(a.budget.recordings-1, 0)
	}
	if !a.hashInputs(r, u) {
		return
	}
	for _, use := range u.Regions {
		if use.Written.Size() > 0 {
			r.outputs = append(r.outputs, output{part: a.cache.partOf(use.Region, use.Written)})
		}
	}
	if old := a.match; old != nil {
		a.from.all = slices.DeleteFunc(a.from.all, func(other *recording) bool { return other == old })
		r.confirmed = slices.EqualFunc(r.outputs, old.outputs, func(a, b output) bool { return a.part == b.part })
		if r.confirmed {
			a.saveOutputs(r, u)
		}
		a.cache.drop(old)
	} else if costly {
		r.confirmed = true
		if a.savesAll {
			a.saveOutputs(r, u)
		}
	}
	if len(a.from.all) == maxRecordings {
		a.cache.drop(a.from.all[0])
		a.from.all = slices.Delete(a.from.all, 0, 1)
	}
	a.from.all = append(a.from.all, r)
	a.cache.keep(r)
}

// hashInputs reports whether all that the launch read is known, as it was before the launch.
func (a *attempt) hashInputs(r *recording, u *shader.Usage) bool {
	for _, use := range u.Regions {
		switch {
		case use.Read.Meets(use.Written):
			i := slices.IndexFunc(a.before, func(p part) bool { return p.region == use.Region && p.extent.Holds(use.Read) })
			if i < 0 {
				return false
			}
			r.inputs = append(r.inputs, a.before[i])
		case use.Read.Size() > 0:
			r.inputs = append(r.inputs, a.cache.partOf(use.Region, use.Read))
		}
	}
	return true
}

// saveOutputs gives a recording the copies that its match had, and those that it lacked.
func (a *attempt) saveOutputs(r *recording, u *shader.Usage) {
	for i := range r.outputs {
		o := &r.outputs[i]
		if a.match != nil && !a.missing[i] {
			o.saved = a.match.outputs[i].saved
		} else {
			use := slices.IndexFunc(u.Regions, func(use shader.RegionUse) bool { return use.Region == o.region })
			o.saved = newPatch(o.region.Data, &u.Regions[use].Bytes, o.extent, *a.cache.limit-r.size)
		}
		r.size += o.saved.size()
	}
}

// keep counts a recording's saved outputs, and makes room for them.
func (c *replayCache) keep(r *recording) {
	if r.size == 0 {
		return
	}
	r.age = c.saved.PushBack(r)
	for c.size += r.size; c.size > *c.limit; {
		c.drop(c.saved.Front().Value.(*recording))
	}
	// Left to itself, the collector lets dropped outputs grow to as much again as the whole heap.
	const worthCollecting = 32 * sim.MiB
	if c.dropped >= max(*c.limit/4, worthCollecting) {
		c.dropped = 0
		runtime.GC()
	}
}

// drop frees a recording's saved outputs. It must be confirmed again.
func (c *replayCache) drop(r *recording) {
	if r.age == nil {
		return
	}
	c.saved.Remove(r.age)
	c.size -= r.size
	c.dropped += r.size
	r.age = nil
	r.size = 0
	r.confirmed = false
	for i := range r.outputs {
		r.outputs[i].saved = nil
	}
}
