package shader

import (
	"cmp"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Global wave sync (GWS) gives all of a process's waves on a GPU semaphores and barriers.
//
// Hardware queues a blocked wave inside the GDS. We keep each resource in memory instead, and
// a wave updates it with a scalar atomic, again and again while it is blocked. So a wave can be
// preempted at any time, but the timing and the instruction counts are those of polling L2.

// GWSSize is the size of the memory at Program.GWS. Each of the 64 resources is a dword with
// its counter, which ds_gws_init sets, and one that counts the times that it released all waves.
const GWSSize sim.Bytes = 64 * 8

// A wave keeps its progress in trap temporaries, which programs cannot write and preemption saves.
const (
	gwsCounter  = TTMP + 12 // the operand of an attempt, and then what it found
	gwsReleases = TTMP + 13
	gwsAttempts = TTMP + 14 // 0, 1, or 2 for any more
	gwsWaitsFor = TTMP + 15 // the count of releases that the first attempt found
)

const gwsRelease = 1 << 32

// gwsOp is a GWS instruction. The low half of an atomic's operand is the instruction's data.
type gwsOp struct {
	first, again atomicFunc // again is nil if it never blocks; its operand's high half is gwsWaitsFor
	passes       func(counter int32, again bool) bool
}

func gwsCount(old uint64, counter uint32) uint64 { return old&^(gwsRelease-1) | uint64(counter) }

func gwsTake(old, _, _ uint64, _ uint32) uint64 { return choose(int32(old) > 0, old-1, old) }

var gwsOps = map[string]gwsOp{
	"ds_gws_init":             {first: func(old, x, _ uint64, _ uint32) uint64 { return gwsCount(old, uint32(x)) }},
	"ds_gws_sema_v":           {first: func(old, _, _ uint64, _ uint32) uint64 { return gwsCount(old, uint32(old+1)) }},
	"ds_gws_sema_br":          {first: func(old, x, _ uint64, _ uint32) uint64 { return gwsCount(old, uint32(old+x)) }},
	"ds_gws_sema_release_all": {first: func(old, _, _ uint64, _ uint32) uint64 { return old + gwsRelease }},
	"ds_gws_sema_p": {
		first:  gwsTake,
		again:  func(old, x, _ uint64, _ uint32) uint64 { return choose(old>>32 == x>>32, gwsTake(old, 0, 0, 0), old) },
		passes: func(counter int32, _ bool) bool { return counter > 0 },
	},
	// The last wave to arrive releases the others, and sets the count of the next barrier.
	"ds_gws_barrier": {
		first: func(old, x, _ uint64, _ uint32) uint64 {
			return choose(int32(old) > 0, old-1, gwsCount(old+gwsRelease, uint32(x)))
		},
		again:  func(old, _, _ uint64, _ uint32) uint64 { return old },
		passes: func(counter int32, again bool) bool { return counter <= 0 && !again },
	},
}

func defineGWS(t table) {
	for name, op := range gwsOps {
		t.add(op.bind, name)
	}
}

// done reports whether the attempt that has just returned lets the wave go on.
func (g gwsOp) done(w *Wave) bool {
	again := w.S[gwsAttempts] > 1
	if !again {
		w.S[gwsWaitsFor] = w.S[gwsReleases]
	}
	return g.passes == nil || w.S[gwsReleases] != w.S[gwsWaitsFor] || g.passes(int32(w.S[gwsCounter]), again)
}

func (g gwsOp) bind(b *binder) {
	if b.GWS == 0 {
		b.refuse("the process has no global wave sync resources")
	}
	var attempts [2]*memInst
	for i, fn := range []atomicFunc{g.first, g.again} {
		attempts[i] = &memInst{
			memOperation: memOperation{kind: Atomic, size: 8, atomic: &atomicOp{size: 8, operands: 1, fn: fn}},
			scope:        memory.ScopeAgent, returns: true, scalar: true, enabled: 1, results: 2, dst: gwsCounter, data: gwsCounter,
		}
	}
	data, offset := b.vector(cmp.Or(b.in.Data, b.in.Addr)), uint32(b.in.Offset)
	wait := &Op{Kind: Waitcnt, Row: Row(Waitcnt), Addr: b.op.Addr, Next: b.op, Wait: [NumCounters]uint8{VMCnt: isa.NoWait, VSCnt: isa.NoWait}}
	b.op.Kind, b.op.Run = SMEM, func(w *Wave, _ *Op) {
		made := min(w.S[gwsAttempts], 1)
		if made > 0 && g.done(w) {
			w.S[gwsAttempts] = 0
			attempts[0].begin(w, 0)
			return
		}
		w.S[gwsCounter] = w.V[data][firstLane(w.Exec())]
		w.S[gwsReleases] = w.S[gwsWaitsFor]
		w.S[gwsAttempts] = made + 1
		attempts[made].locateScalar(w, w.Program.GWS+memory.VAddr((w.S[M0]>>16+offset)%64*8), 8)
		w.PC = wait
	}
}
