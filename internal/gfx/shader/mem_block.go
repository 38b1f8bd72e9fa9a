package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// defineBlocks adds the loads and stores of up to 32 consecutive VGPRs, which the bits of M0 choose.
func defineBlocks(t table) {
	for _, name := range []string{"global_load", "global_store", "scratch_load", "scratch_store"} {
		t.add(func(b *binder) { bindBlock(b, t[name+"_dword"]) }, name+"_block")
	}
}

// bindBlock makes an Op for each register, so that the instruction issues once for each that it moves.
// A wave that is preempted on the way starts it again, which does no harm.
func bindBlock(b *binder, single definition) {
	const registers = 32
	whole, nothing := b.op, b.memInst(memOperation{kind: Store})
	parts := new([registers]Op)
	moves := make([]func(*Wave, *Op), registers)
	// from moves the first chosen register from n on, and goes to the one after it.
	from := func(n int) func(*Wave, *Op) {
		return func(w *Wave, op *Op) {
			chosen := w.S[M0] >> n << n
			if chosen == 0 {
				nothing.begin(w, 0)
				return
			}
			moves[bits.TrailingZeros32(chosen)](w, op)
			if rest := chosen & (chosen - 1); rest != 0 {
				w.PC = &parts[bits.TrailingZeros32(rest)]
			}
		}
	}
	for n := range parts {
		in := *b.in
		for _, o := range []*isa.Operand{&in.Dst, &in.Data} {
			if o.Present() {
				*o = dword(*o, n)
			}
		}
		in.Offset += int32(4 * n)
		parts[n] = Op{Addr: whole.Addr, Next: whole.Next, Row: RowOf(VMEM, CostPlain, false)}
		single(&binder{Program: b.Program, in: &in, op: &parts[n]})
		moves[n], parts[n].Run = parts[n].Run, from(n)
	}
	whole.Kind, whole.Run = VMEM, from(0)
}
