package window

import (
	"math/bits"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	never = scoreboard.Unknown
	// chainedWindows may follow one without a trip through the engine, which looks for interrupts.
	chainedWindows = 7
	wordBits       = 64
)

// cacheLinePad keeps the fields that different threads write out of each other's cache lines.
type cacheLinePad [64]byte

// Step describes one private step.
type Step struct {
	Thread int
	End    sim.Cycles
	// Prefetch says that the waves do not fit in the host's cache.
	Prefetch bool
	lateFrom sim.Cycles
}

// Cluster is hardware that can run alone for a window.
type Cluster interface {
	// Run drains the outbox and runs to the step's end, writing to nothing outside the cluster.
	// It returns the next cycle at which it has work, and how many instructions it issued.
	Run(Step) (next sim.Cycles, issued uint32)
	// Prefetch is called for each stage in turn, some time before a Run that has Step.Prefetch set.
	Prefetch(Stage, Step)
}

// Outside is all that lies beyond the clusters.
type Outside[Body any] interface {
	// Deliver makes a message take effect, at its time.
	Deliver(*Message[Body])
	// Answer times a message in the memory system, perhaps on another thread. It returns
	// the soonest that the answer can matter to the cluster, or scoreboard.Unknown.
	Answer(*Message[Body]) sim.Cycles
	// Prefetch is called for stages 1 and 2, some time before Deliver.
	Prefetch(Stage, *Message[Body])
}

// Config is how a Stepper runs.
type Config struct {
	Clock   sim.Clock
	Length  sim.Cycles // of a window
	Threads int
	// Eager shares every window among the threads, even where that is slower.
	Eager bool
	// Instructions is where it counts those that issue.
	Instructions *atomic.Uint64
}

// Stepper is the event that advances all the clusters of a node.
type Stepper[Body any] struct {
	// Footprint is how much of the host's memory the resident waves take. The owner keeps it up to date.
	Footprint sim.Bytes

	config  Config
	owner   *sim.Component
	outside Outside[Body]
	event   *sim.Event
	firing  bool
	end     sim.Cycles // of the last window
	workers *workers

	// These are by cluster.
	clusters []Cluster
	outboxes []*Outbox[Body]
	outputs  []output
	next     []sim.Cycles // when it has work
	active   []uint64     // a bit for each whose next is known

	ready []int // the clusters that have work in this window
	sharedStep[Body]
}

// output sums up a cluster's window. It lies apart from the cluster, which thus stays in the cache of the core that runs it.
type output struct {
	issued, messages, lines uint32
	urgentFor               uint32 // cycles from the window's start
}

// New returns a Stepper with no cluster yet.
func New[Body any](owner *sim.Component, outside Outside[Body], c Config) *Stepper[Body] {
	s := &Stepper[Body]{config: c, owner: owner, outside: outside}
	s.offsets = make([]int32, c.Length+1)
	s.lateFrom = never
	s.responder.outside = outside
	s.event = owner.NewEvent(s.fire)
	s.workers = newWorkers(c, s, &s.responder)
	return s
}

// Close ends the threads.
func (s *Stepper[Body]) Close() {
	s.responder.abandon()
	s.answered = s.delivered
	s.workers.close()
}

// Add adds an idle cluster, and returns its number.
func (s *Stepper[Body]) Add(c Cluster, outbox *Outbox[Body]) int {
	index := len(s.clusters)
	outbox.cluster = int32(index)
	s.clusters = append(s.clusters, c)
	s.outboxes = append(s.outboxes, outbox)
	s.outputs = append(s.outputs, output{})
	s.next = append(s.next, never)
	if index%wordBits == 0 {
		s.active = append(s.active, 0)
	}
	return index
}

// Wake is told that something enters a cluster at a cycle, which must be at least a window from now.
func (s *Stepper[Body]) Wake(cluster int, at sim.Cycles) {
	s.activate(cluster, at)
	if !s.firing {
		s.event.By(s.windowAt(at))
	}
}

func (s *Stepper[Body]) activate(cluster int, at sim.Cycles) {
	if at < s.next[cluster] {
		s.next[cluster] = at
		s.active[cluster/wordBits] |= 1 << (cluster % wordBits)
	}
}

// earliest returns the first cycle at which any cluster has work.
func (s *Stepper[Body]) earliest() sim.Cycles {
	first := never
	for word, set := range s.active {
		for ; set != 0; set &= set - 1 {
			first = min(first, s.next[word*wordBits+bits.TrailingZeros64(set)])
		}
	}
	return first
}

// windowAt returns when the window that holds a cycle begins. Windows lie on a fixed grid,
// so that what a racing program sees does not depend on why a cluster woke.
func (s *Stepper[Body]) windowAt(cycle sim.Cycles) sim.Time {
	return s.config.Clock.Time(cycle - cycle%s.config.Length)
}

// fire runs a window's private step, then its shared step, and so on as far as other events allow.
func (s *Stepper[Body]) fire() {
	s.firing = true
	for left := chainedWindows; ; left-- {
		if s.delivered == len(s.merged) {
			s.privateStep(s.config.Clock.Cycle(s.owner.Now()))
		}
		if !s.deliver() {
			break
		}
		next := s.nextWork()
		if next == never {
			break
		}
		if left == 0 {
			s.event.At(s.windowAt(next))
			break
		}
		if !s.event.Continue(s.windowAt(next)) {
			break
		}
	}
	s.firing = false
}

// privateStep runs every cluster that has work in a window, and merges their messages.
func (s *Stepper[Body]) privateStep(start sim.Cycles) {
	s.end = start + s.config.Length
	s.ready = s.ready[:0]
	for word, set := range s.active {
		for ; set != 0; set &= set - 1 {
			if i := word*wordBits + bits.TrailingZeros64(set); s.next[i] < s.end {
				s.ready = append(s.ready, i)
			}
		}
	}
	parallel := s.workers.run(s.ready, Step{End: s.end, Prefetch: s.prefetching(), lateFrom: s.lateFrom})

	var issued, messages, lines int
	var urgentFor uint32
	for _, i := range s.ready {
		o := &s.outputs[i]
		issued += int(o.issued)
		messages += int(o.messages)
		lines += int(o.lines)
		urgentFor = max(urgentFor, o.urgentFor)
		if s.next[i] >= never {
			s.next[i] = never
			s.active[i/wordBits] &^= 1 << (i % wordBits)
		}
	}
	s.config.Instructions.Add(uint64(issued))
	s.workers.noteLoad(uint64(issued + lines))

	s.takeLateAnswers()
	s.parallel = parallel
	if urgentBefore := start + sim.Cycles(urgentFor); parallel && urgentBefore < s.end {
		s.lateFrom = urgentBefore
	}
	s.merge(start, messages)
}

// runCluster is one cluster's private step, on any thread.
func (s *Stepper[Body]) runCluster(i int, step Step) {
	next, issued := s.clusters[i].Run(step)
	outbox, start := s.outboxes[i], step.End-s.config.Length
	s.next[i] = next
	s.outputs[i] = output{
		issued:    issued,
		messages:  uint32(len(outbox.messages)),
		lines:     uint32(len(outbox.Lines)),
		urgentFor: uint32(max(outbox.urgentBefore-start, 0)),
	}
}
