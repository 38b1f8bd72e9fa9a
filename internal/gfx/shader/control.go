package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

func defineControl(t table) {
	defineWaits(t)

	t.add(branchIf(func(*Wave) bool { return true }), "s_branch")
	t.add(branchIf(func(w *Wave) bool { return !w.SCC }), "s_cbranch_scc0")
	t.add(branchIf(func(w *Wave) bool { return w.SCC }), "s_cbranch_scc1")
	t.add(branchIf(func(w *Wave) bool { return w.vcc() == 0 }), "s_cbranch_vccz")
	t.add(branchIf(func(w *Wave) bool { return w.vcc() != 0 }), "s_cbranch_vccnz")
	t.add(branchIf(func(w *Wave) bool { return w.Exec() == 0 }), "s_cbranch_execz")
	t.add(branchIf(func(w *Wave) bool { return w.Exec() != 0 }), "s_cbranch_execnz")
	t.add(branchIf(func(*Wave) bool { return false }), // no debugger is attached
		"s_cbranch_cdbgsys", "s_cbranch_cdbguser", "s_cbranch_cdbgsys_or_user", "s_cbranch_cdbgsys_and_user")

	t.add(func(b *binder) {
		b.in.Src[0] = isa.Operand{Kind: isa.Literal, Count: 2, Value: b.after()}
		t["s_mov_b64"](b)
	}, "s_getpc_b64")
	t.add(func(b *binder) {
		link := b.scalarDst(b.in.Dst)
		target := b.destinationAddress(0)
		after := b.after()
		b.op.Kind = Branch
		b.op.Run = func(w *Wave, _ *Op) {
			w.jump(target.get64(w))
			link.set(w, after)
		}
	}, "s_setpc_b64", "s_swappc_b64", "s_call_b64")

	t.add(fork, "s_cbranch_i_fork", "s_cbranch_g_fork")
	t.add(func(b *binder) {
		depthAtFork := b.scalar(b.in.Src[0])
		b.op.Kind = Branch
		b.op.Run = func(w *Wave, _ *Op) {
			if w.Mode>>modeStackShift != depthAtFork.get32(w) {
				w.Mode -= 1 << modeStackShift
				entry := w.forkEntry()
				w.S[Exec], w.S[Exec+1] = entry[0], entry[1]
				w.jump(join(entry[2], entry[3]))
			}
		}
	}, "s_cbranch_join")
	t.add(subvectorLoop(beginSubvector), "s_subvector_loop_begin")
	t.add(subvectorLoop(endSubvector), "s_subvector_loop_end")
}

// defineWaits defines what the compute unit carries out itself.
func defineWaits(t table) {
	of := func(k Kind, imm func(int32) int32) definition {
		return func(b *binder) { b.op.Kind, b.op.Imm = k, uint16(imm(b.in.Imm)) }
	}
	const sleepUnit = 64
	none := func(int32) int32 { return 0 }
	t.add(of(End, none), "s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done")
	t.add(of(Nop, func(n int32) int32 { return n&15 + 1 }), "s_nop")
	t.add(of(Sleep, func(n int32) int32 { return n & 127 * sleepUnit }), "s_sleep")
	t.add(func(b *binder) {
		units := b.scalar(b.in.Src[0])
		b.op.Kind, b.op.Imm = Sleep, sleepUnit // for functional mode, whose time is nominal
		b.op.Run = func(w *Wave, _ *Op) { w.Env.Sleep = sim.Cycles(units.get32(w) & 127 * sleepUnit) }
	}, "s_sleep_var")
	t.add(of(SetPrio, func(n int32) int32 { return n & 3 }), "s_setprio")
	// Hints, hazards that cannot arise here, and a wake-up that is not needed, since a sleep ends by itself.
	t.add(of(Nop, none), "s_clause", "s_delay_alu", "s_inst_prefetch", "s_waitcnt_depctr", "s_wait_event", "s_version",
		"s_incperflevel", "s_decperflevel", "s_ttracedata", "s_ttracedata_imm", "s_wakeup")
	t.add(func(b *binder) {
		b.op.Kind, b.op.Wait = Waitcnt, [NumCounters]uint8{VMCnt: b.in.Wait.VM, LGKMCnt: b.in.Wait.LGKM, VSCnt: b.in.Wait.VS, KMCnt: b.in.Wait.KM}
	}, "s_waitcnt", "s_waitcnt_vmcnt", "s_waitcnt_lgkmcnt", "s_waitcnt_vscnt", "s_waitcnt_expcnt",
		"s_wait_loadcnt", "s_wait_storecnt", "s_wait_dscnt", "s_wait_kmcnt", "s_wait_loadcnt_dscnt", "s_wait_storecnt_dscnt",
		"s_wait_expcnt", "s_wait_samplecnt", "s_wait_bvhcnt")
	t.add(of(Waitcnt, none), "s_wait_idle")
}

// after returns the address of the next instruction.
func (b *binder) after() uint64 { return uint64(b.op.Addr) + uint64(b.in.Size) }

// destinationAddress resolves where a jump goes: to its label, or to what a source holds.
func (b *binder) destinationAddress(source int) scalar {
	if label, ok := b.in.BranchTarget(uint64(b.op.Addr)); ok {
		return scalar{value: label}
	}
	return b.scalar(b.in.Src[source])
}

func (w *Wave) jump(to uint64) { w.PC = w.Program.At(memory.VAddr(to)) }

func branchIf(taken func(*Wave) bool) definition {
	return func(b *binder) {
		target := b.ops[memory.VAddr(b.destinationAddress(0).value)]
		b.op.Kind = Branch
		b.op.Run = func(w *Wave, _ *Op) {
			if taken(w) {
				w.PC = target
			}
		}
	}
}

// forkEntry returns the top of the fork and join stack, which lives in the first SGPRs: a mask and an address.
func (w *Wave) forkEntry() []uint32 { return w.S[w.Mode>>modeStackShift*4:][:4] }

// fork runs the side of a divergent branch that has fewer lanes, and stacks the other for s_cbranch_join.
func fork(b *binder) {
	condition := b.scalar(b.in.Src[0])
	target := b.destinationAddress(1)
	after := b.after()
	b.op.Kind = Branch
	b.op.Run = func(w *Wave, _ *Op) {
		type side struct{ lanes, address uint64 }
		exec := uint64(w.Exec())
		now, later := side{exec & condition.get64(w), target.get64(w)}, side{exec &^ condition.get64(w), after}
		diverges := now.lanes != 0 && later.lanes != 0
		if now.lanes == 0 && later.lanes != 0 || diverges && bits.OnesCount64(later.lanes) < bits.OnesCount64(now.lanes) {
			now, later = later, now
		}
		if diverges {
			copy(w.forkEntry(), []uint32{uint32(later.lanes), uint32(later.lanes >> 32), uint32(later.address), uint32(later.address >> 32)})
			w.Mode += 1 << modeStackShift
			w.S[Exec], w.S[Exec+1] = uint32(now.lanes), uint32(now.lanes>>32)
		}
		w.jump(now.address)
	}
}

// subvectorLoop runs a block for each half of a wave in turn, and keeps the other half's EXEC in an SGPR.
func subvectorLoop(turn func(saved, lo, hi *uint32) (taken bool)) definition {
	return func(b *binder) {
		saved := b.scalarDst(b.in.Dst).lo
		branchIf(func(w *Wave) bool { return turn(&w.S[saved], &w.S[Exec], &w.S[Exec+1]) })(b)
	}
}

func beginSubvector(saved, lo, hi *uint32) bool {
	switch {
	case *lo == 0 && *hi == 0:
		return true
	case *lo == 0:
		*saved = 0
	default:
		*saved, *hi = *hi, 0
	}
	return false
}

func endSubvector(saved, lo, hi *uint32) bool {
	switch {
	case *hi != 0:
		*lo = *saved
	case *saved != 0:
		*hi, *saved, *lo = *saved, *lo, 0
		return true
	}
	return false
}
