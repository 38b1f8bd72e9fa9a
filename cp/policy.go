package cp

import (
	"reflect"
	"slices"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// Policy decides which queues are mapped to hardware slots, on which CUs, and how the others leave. Each GPU has its own.
type Policy interface {
	// Schedule admits the queues that are to be mapped; mapped queues that it leaves out are
	// preempted. It is called when a queue comes, goes or changes, when one becomes or stops being
	// Ready, and at the end of each quantum while a queue is left out and any is Ready.
	// It can ask for more calls with Round.WakeAt and Round.FollowKernels.
	Schedule(r *Round)
}

// Candidate is a queue that may be mapped.
type Candidate struct {
	ID, Process int
	Priority    Priority
	// Ready says that it has work that could proceed: it is neither empty nor held by a barrier packet.
	Ready bool
	// Admitted says that it was admitted in the last round.
	Admitted bool
	// Served is how long it has been both admitted and ready.
	Served sim.Time
	// ReadySince is when it last became Ready.
	ReadySince sim.Time
	// Packets counts those that have not completed.
	Packets int
	// Kernel is its oldest that has begun and has workgroups to run, or the zero value.
	Kernel Kernel
}

// Kernel is a launch and its progress.
type Kernel struct {
	Name  string
	Start sim.Time
	// Waited is how long it has been next in its queue with no wave running.
	Waited sim.Time
	// Of all its Workgroups, some have Ended and some are Running. The rest are saved, or not yet launched.
	Workgroups, Ended, Running uint64
	// State is the bytes of registers and LDS that Save would move for each workgroup, at most.
	State sim.Bytes
	// Restarts counts the times that it was killed.
	Restarts int
}

// Mechanism is a way to take a queue's waves off the GPU.
type Mechanism uint8

// The mechanisms.
const (
	// Save stops the waves and saves them, to be restored later. Without CWSR it is Drain.
	Save Mechanism = iota
	// Drain launches no more workgroups, and lets those that run end.
	Drain
	// Kill stops the waves and drops them. The kernel later begins again, from its first workgroup.
	// If that could change its result it is saved instead, and the run gets a warning. Kill needs Round.MayKill.
	Kill
)

// Round is one decision of a Policy, which must not keep it. Nothing that it asks for outlasts the next round.
type Round struct {
	Now sim.Time
	// Expired says that the round is due to the end of a quantum.
	Expired bool
	// Queues are in order of creation.
	Queues []Candidate

	// CUs is the number of bits in a CUMask.
	CUs int
	// Linger is gpu.cp.linger.
	Linger sim.Time

	// FollowKernels, if the policy sets it, asks for a round whenever a kernel begins or its last workgroup ends.
	FollowKernels bool
	// MayKill, if the policy sets it, has the accesses of kernels that begin recorded, so that they can be killed later.
	MayKill bool

	decisions           []decision // for each of Queues
	processes           []int
	slots, maxProcesses int
	wake                sim.Time
}

// decision is what a round has settled for a queue.
type decision struct {
	queue     *queue
	admitted  bool
	mechanism Mechanism
	placement *placement
}

// Admit maps Queues[i], or reports false if no slot is left for it or for its process.
func (r *Round) Admit(i int) bool {
	if r.decisions[i].admitted {
		return true
	}
	process := r.Queues[i].Process
	known := slices.Contains(r.processes, process)
	if r.slots == 0 || !known && len(r.processes) == r.maxProcesses {
		return false
	}
	if !known {
		r.processes = append(r.processes, process)
	}
	r.slots--
	r.decisions[i].admitted = true
	return true
}

// Evict chooses how Queues[i] leaves, if it is not admitted. The default is Save.
// A later round may turn a Drain into another mechanism, or end it by admitting the queue.
func (r *Round) Evict(i int, how Mechanism) { r.decisions[i].mechanism = how }

// Restrict keeps the workgroups that Queues[i] launches or restores to those of its own CUs that the mask enables.
// Those that run stay where they are. It reports false, and does nothing, if that would leave the queue no CU.
func (r *Round) Restrict(i int, mask CUMask) bool {
	d := &r.decisions[i]
	narrowed := d.queue.narrow(mask)
	if narrowed != nil {
		d.placement = narrowed
	}
	return narrowed != nil
}

// WakeAt asks for a round at a time after Now. The earliest counts, and only while some queue is Ready.
func (r *Round) WakeAt(t sim.Time) {
	if t > r.Now {
		r.wake = min(r.wake, t)
	}
}

var policies = extension.NewKind("queue policy", reflect.TypeFor[Policy]())

// RegisterPolicy makes a policy available as gpu.cp.policy. Call it from an init function.
// It panics if the name is taken. For one that has keys or counters, use package ext.
func RegisterPolicy(name string, create func() Policy) { policies.AddFromCaller(name, create) }

// setPolicy builds the policy of a name, which must be valid.
func (s *scheduler) setPolicy(name string) {
	site := ext.Site{Agent: s.cp.agent, Section: "gpu.cp"}
	s.extension = extension.New(s.cp.system.Extensions, policies, name, site.Agent, site)
	s.policy, _ = s.extension.Model.(Policy)
	if create, ok := s.extension.Model.(func() Policy); ok {
		s.extension.Call(func() { s.policy = create() })
	}
}

func (s *scheduler) askPolicy() {
	defer s.extension.Leave(s.cp.Now(), nil)
	s.policy.Schedule(&s.round)
}
