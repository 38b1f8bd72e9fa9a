package window

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// A full GPU's waves take tens of megabytes, and each window visits many of them, so the host would
// wait for memory at every visit. What a step will touch is mostly known, and is fetched a few steps ahead.

// Stage numbers the rounds of a prefetch. Each may follow the pointers that the one before it fetched.
type Stage int

const (
	// ClusterStages is how many rounds a cluster gets.
	ClusterStages = 4
	// prefetchFrom is the footprint from which prefetching pays.
	prefetchFrom = 2 * sim.MiB
	// noCluster is an empty place in a pipeline.
	noCluster = -1
)

func (s *Stepper[Body]) prefetching() bool { return s.Footprint >= prefetchFrom }

// pipeline holds, for each stage, a cluster that a thread has taken and not yet run.
type pipeline [ClusterStages]int

var emptyPipeline = pipeline{noCluster, noCluster, noCluster, noCluster}

// submit runs a cluster's private step: at once, or when prefetching a few calls later. flush must follow.
func (s *Stepper[Body]) submit(p *pipeline, cluster int, step Step) {
	if !step.Prefetch {
		s.runCluster(cluster, step)
		return
	}
	oldest := p[3]
	*p = pipeline{cluster, p[0], p[1], p[2]}
	for stage := Stage(ClusterStages - 1); stage >= 0; stage-- {
		if p[stage] != noCluster {
			s.clusters[p[stage]].Prefetch(stage, step)
		}
	}
	if oldest != noCluster {
		s.runCluster(oldest, step)
	}
}

// flush runs the clusters that submit has held back.
func (s *Stepper[Body]) flush(p *pipeline, step Step) {
	for *p != emptyPipeline {
		s.submit(p, noCluster, step)
	}
}

// prefetchDeliveries is called before each message is delivered.
func (s *Stepper[Body]) prefetchDeliveries() {
	const distance = 4 // messages between two stages
	ahead := s.merged[s.delivered:]
	if len(ahead) <= 3*distance {
		return
	}
	prefetch.Value(ahead[3*distance])
	s.outside.Prefetch(1, ahead[2*distance])
	s.outside.Prefetch(2, ahead[distance])
}

// hasColdTags guesses whether a message has many lines whose tags the host has not used lately: they miss, or lie at random.
func (m *Message[_]) hasColdTags() bool {
	lines := m.Lines
	return len(lines) > hierarchy.FewLines && (m.Port.MostlyMisses() || lines[1].Addr-lines[0].Addr != lines[2].Addr-lines[1].Addr)
}

// prefetchTags prepares for the messages from one on, and returns the first that it has not prepared for.
func (r *responder[Body]) prefetchTags(i int) int {
	const batch, distance, manyMessages = 128, 8, 128
	if i == 0 && len(r.messages) >= manyMessages {
		r.messages[0].Port.PrefetchCalendars()
	}
	for ; i < len(r.messages) && r.tags.Len() < batch; i++ {
		if i+2*distance < len(r.messages) {
			prefetch.Value(r.messages[i+2*distance])
			if m := r.messages[i+distance]; len(m.Lines) > 0 {
				prefetch.Slice(m.Lines)
				prefetch.Value(m.Port)
			}
		}
		m := r.messages[i]
		if len(m.Lines) > 0 {
			r.tags.Add(m.Port, m.Lines, m.Writes)
		}
	}
	r.tags.Run()
	return i
}
