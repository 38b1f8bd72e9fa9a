package cp

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/packet/pm4"
)

// decodeVendor starts one of AMD's own packets.
func (j *job) decodeVendor() error {
	q := j.queue
	v := aql.DecodeVendor(q.slotBytes(j.index))
	j.vendor, j.stage = &v, waiting
	switch {
	case v.Format == aql.FormatPM4 && v.Jump.Opcode() == pm4.OpIndirectBuffer:
		q.commands = &commands{job: j, scope: j.packet.Release}
		j.pauseUntil(j.acquire(j.record.Start))
		return q.commands.jump(v.Jump)
	case v.Format == aql.FormatBarrierValue && v.Condition <= aql.GreaterOrEqual:
		j.checkSignals()
		return nil
	}
	return fmt.Errorf("%w: its type is 0 and its format %d, but the only vendor packets that are modelled are a jump to PM4 (1) and a barrier on a value (2)",
		ErrBadPacket, v.Format)
}

// checkVendor goes on with a vendor packet that waits.
func (j *job) checkVendor() {
	q, p, v := j.queue, j.queue.cp, j.vendor
	q.stopWatching()
	if v.Format == aql.FormatPM4 {
		q.commands.run()
		return
	}
	done := max(p.Now(), j.record.Start)
	if v.Signal != 0 {
		s, pa, err := q.process.signal(v.Signal)
		if err != nil {
			q.process.halt(j.fault(err))
			return
		}
		if !v.Condition.Holds(s.Load()&v.Mask, v.Value) {
			q.blocked = true
			q.watches[0].Start(q.process.space, v.Signal+aql.SignalValue)
			return
		}
		done = p.system.Read(done, p.agent, pa+aql.SignalValue, 8)
	}
	if q.state == mapped {
		j.release(j.acquire(done))
	}
}

func (j *job) describeVendor() string {
	if j.vendor.Format == aql.FormatPM4 {
		return "a PM4 buffer waits at " + j.queue.commands.current.String()
	}
	return fmt.Sprintf("a barrier packet waits for signal %v to compare with %d", j.vendor.Signal, j.vendor.Value)
}
