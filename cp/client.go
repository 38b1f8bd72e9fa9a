package cp

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A queue of AMD's own runtime has a firmware.Client. Its scratch is the runtime's to provide:
// the queue stalls, says what it wants in its inactive signal, and goes on when that is 0 again.

// What the inactive signal asks for.
const (
	wantsScratch64 = 1
	wantsScratch32 = 0x400
	returnsScratch = 512
)

// handshake is a queue's side of that.
type handshake struct {
	asked       bool
	scratchUser *job // kernels would share the same bytes, so there is one at a time
}

func (q *queue) inactiveSignal() memory.VAddr {
	return memory.VAddr(le.Uint64(q.field(aql.QueueInactiveSignal)))
}

// mayStart reports whether a client's queue can take its next packet.
func (q *queue) mayStart(packet *aql.Packet) bool {
	if q.asked && !q.isAnswered() {
		return false
	}
	if packet.Type != aql.KernelDispatch || packet.Scratch == 0 {
		return true
	}
	k, _, err := q.process.kernel(packet.Descriptor)
	if err != nil {
		return true // it faults as it is decoded
	}
	const lanes = 64
	provided := uint64(le.Uint32(q.field(aql.QueueScratchLaneSize))) * lanes
	switch {
	case q.scratchUser != nil:
	case provided >= uint64(packet.Scratch)*uint64(k.WaveSize()):
		return true
	case q.read < q.next: // the runtime finds the packet at the read index
	case k.WaveSize() == lanes:
		q.ask(wantsScratch64)
	default:
		q.ask(wantsScratch32)
	}
	return false
}

func (q *queue) ask(code int64) {
	s, _, err := q.process.signal(q.inactiveSignal())
	if err != nil {
		q.process.halt(q.fault(q.next, fmt.Errorf("asking the runtime for scratch: %w", err)))
		return
	}
	s.Store(code)
	q.interrupt(s)
	q.asked = true
	q.step.By(q.cp.Now())
}

func (q *queue) isAnswered() bool {
	s, _, err := q.process.signal(q.inactiveSignal())
	q.asked = err == nil && s.Load() != 0
	if q.asked {
		q.blocked = q.executing == 0
		q.watches[0].Start(q.process.space, s.Addr+aql.SignalValue)
	}
	return !q.asked
}

// borrowScratch gives a launch the scratch that the runtime has named in the queue's buffer descriptor.
func (j *job) borrowScratch(eachGroup sim.Bytes) error {
	const baseMask = 1<<48 - 1
	q := j.queue
	base := memory.VAddr(le.Uint64(q.field(aql.QueueScratchResource)) & baseMask)
	r, err := q.process.space.Resolve(q.cp.agent, base, eachGroup, true)
	if err != nil {
		return fmt.Errorf("%w: the runtime's scratch does not hold a workgroup's %v: %w", ErrNoRoom, eachGroup, err)
	}
	j.maxGroups = int(min(r.Size-sim.Bytes(base-r.Base), maxScratch) / eachGroup)
	j.abi.scratchBase = base
	q.scratchUser = j
	return nil
}

// giveScratchBack follows a kernel. The runtime lends a large scratch for one dispatch only.
func (q *queue) giveScratchBack() {
	q.scratchUser = nil
	if !q.killing && le.Uint32(q.field(aql.QueueProperties))&aql.UseScratchOnce != 0 {
		q.ask(returnsScratch)
	}
}
