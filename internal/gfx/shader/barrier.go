package shader

import "github.com/gfxsim/gfxsim/gfx/isa"

// BarrierState is how far a wave has come with a barrier whose signal and wait are two instructions.
type BarrierState uint8

// The states.
const (
	NotSignalled BarrierState = iota
	Signalled                 // others have yet to signal
	AllSignalled              // the wave's next wait goes straight on
)

// BarrierCounts is the state of a workgroup's barrier.
type BarrierCounts struct{ Signalled, Members int }

// workgroupBarrier is the number of the only barrier that a kernel has. Instructions that name another do nothing.
const workgroupBarrier = -1

func defineBarriers(t table) {
	t.add(func(b *binder) { b.op.Kind = Barrier }, "s_barrier")
	t.add(func(b *binder) {
		b.op.Kind = Nop
		if b.in.Imm == workgroupBarrier {
			b.op.Kind = Barrier
		}
	}, "s_barrier_wait")

	signal := func(setsSCC bool) definition {
		return func(b *binder) {
			named := b.namesBarrier()
			b.op.Kind = Signal
			b.op.Run = func(w *Wave, _ *Op) {
				if setsSCC {
					w.SCC = named && w.Env.Barrier.Members > 1 && w.Env.Barrier.Signalled == 0
				}
				if named {
					w.Barrier = Signalled
				}
			}
		}
	}
	t.add(signal(false), "s_barrier_signal")
	t.add(signal(true), "s_barrier_signal_isfirst")
	t.add(func(b *binder) {
		const valid, membersShift, signalledShift = 1, 4, 16
		named := b.namesBarrier()
		reading(func(w *Wave) uint64 {
			counts := w.Env.Barrier
			return uint64(bit(named)) * uint64(valid|counts.Members<<membersShift|counts.Signalled<<signalledShift)
		})(b)
		b.op.Kind = Signal
	}, "s_get_barrier_state")
}

// namesBarrier reports whether the first source is the workgroup's barrier, which M0 cannot name.
func (b *binder) namesBarrier() bool {
	return b.in.Src[0].Kind == isa.Inline && int32(b.in.Src[0].Value) == workgroupBarrier
}
