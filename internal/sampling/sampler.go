package sampling

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// Sampler samples the launches of one node.
type Sampler struct {
	Limits Limits

	component *sim.Component
	clock     sim.Clock
	contents  contents
	replays   replayCache
	histories histories
	kernels   map[*shader.Program]*kernelState
	gpus      map[sim.Agent]*gpu
	running   []*Launch // on any GPU
	spare     []*launchBuffers
	estimated bool // anything, so far
}

// Limits are the sizes that tests make smaller.
type Limits struct {
	// Saved bounds the outputs that are kept for replay.
	Saved sim.Bytes
	// Shrink divides the length of every stretch, and of the start that is always timed.
	Shrink uint64
}

// DefaultLimits are those of sampled mode.
var DefaultLimits = Limits{Saved: 2 * sim.GiB, Shrink: 1}

// kernelState is what is known of a kernel on one GPU, whatever its shape and arguments.
type kernelState struct {
	// timedLaunchesLeft counts the launches that are still to be timed because one shared its GPU.
	timedLaunchesLeft int
	// traits are those of all its launches so far.
	traits shader.Traits
	hashBudget
}

// launchesAfterSharing is how many launches of a kernel must have had the GPU alone before it is expected to again.
const launchesAfterSharing = 8

// gpu is one GPU's share of a Sampler.
type gpu struct {
	warmer
	// last is the latest launch whose waves have ended, which may have time left to pass.
	last *Launch
	// skips counts the launches of which nothing was timed.
	skips uint64
}

// New returns the sampler of a node, whose shader clock is given.
func New(e *sim.Engine, system *hierarchy.System, clock sim.Clock) *Sampler {
	system.StampsWrites = true
	s := &Sampler{
		component: e.NewComponent("Sampler"), clock: clock, Limits: DefaultLimits,
		contents: contents{engine: e, regions: map[*vm.Region]*regionContents{}},
		kernels:  map[*shader.Program]*kernelState{}, gpus: map[sim.Agent]*gpu{},
	}
	s.replays = replayCache{contents: &s.contents, limit: &s.Limits.Saved}
	return s
}

func (s *Sampler) now() sim.Time { return s.component.Now() }

// shortcut reports an estimate that has no dispatch to carry it.
func (s *Sampler) shortcut(span sim.Span, e sim.Estimate) {
	s.estimated = true
	if s.component.Observed() {
		s.component.Emit(&sim.Shortcut{Span: span, Estimate: e})
	}
}

func (s *Sampler) gpuOf(m *hierarchy.GPU) *gpu {
	if s.gpus[m.Agent] == nil {
		s.gpus[m.Agent] = &gpu{warmer: newWarmer(m)}
	}
	return s.gpus[m.Agent]
}

func (s *Sampler) stateOf(p *shader.Program) *kernelState {
	if s.kernels[p] == nil {
		if len(s.kernels) == maxKinds {
			clear(s.kernels)
		}
		s.kernels[p] = &kernelState{hashBudget: newHashBudget()}
	}
	return s.kernels[p]
}

// markSharing tells a launch that is about to begin and those on its GPU of each other.
func (s *Sampler) markSharing(l *Launch) {
	if last := l.gpu.last; last != nil && last.ends > s.now() && last.Disturb() {
		l.share()
	}
	for _, other := range slices.Clone(s.running) {
		if other.gpu == l.gpu {
			other.Disturb()
			l.share()
		}
	}
}

// alone reports whether a launch has its GPU to itself.
func (s *Sampler) alone(l *Launch) bool {
	return !slices.ContainsFunc(s.running, func(other *Launch) bool { return other != l && other.gpu == l.gpu })
}

// stampOthersWrites brings the regions' stamps up to date with the launches that are still running.
func (s *Sampler) stampOthersWrites(l *Launch) {
	for _, other := range s.running {
		if other != l {
			other.takeCounts()
			other.stampWrites()
		}
	}
}

// launchBuffers are the parts of a launch that are reused.
type launchBuffers struct {
	log    shader.AccessLog
	event  *sim.Event
	launch *Launch
}

func (s *Sampler) buffersFor(l *Launch) *launchBuffers {
	if len(s.spare) == 0 {
		t := &launchBuffers{}
		t.event = s.component.NewEvent(func() { t.launch.fire() })
		s.spare = append(s.spare, t)
	}
	t := s.spare[len(s.spare)-1]
	s.spare, t.launch = s.spare[:len(s.spare)-1], l
	return t
}

// retire takes a launch out of those that are running.
func (s *Sampler) retire(l *Launch) {
	l.buffers.event.Cancel()
	s.running = slices.DeleteFunc(s.running, func(other *Launch) bool { return other == l })
	s.spare, l.buffers = append(s.spare, l.buffers), nil
}
