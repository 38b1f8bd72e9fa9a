package check

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// Before RDNA, hardware leaves some dependencies to the program, which must put so many instructions between
// the two. The rules are the manuals' tables of required wait states; isa.Features has what differs by target.

// issued is a recent instruction, and the wait states that have followed it.
type issued struct {
	*inst
	since int
}

// rule returns how many wait states must lie between two instructions, or 0.
type rule struct {
	what  string
	needs func(first, second *inst) int
}

// longestPlainWait is the most that any rule asks for, unless the first instruction is a matrix one.
const longestPlainWait = 5

var rules = []rule{
	{"s_setreg and the next use of its hardware register", func(a, b *inst) int {
		const id = 0x3f
		return when(a.named("s_setreg") && b.named("s_setreg", "s_getreg") && a.Imm&id == b.Imm&id, a.program.has.WaitStates.SetReg)
	}},
	{"a VALU write of VCC or EXEC and a use of VCCZ or EXECZ as data", func(a, b *inst) int {
		uses := func(flag isa.Kind, r register) bool {
			return slices.Contains(a.writes, r) && slices.ContainsFunc(b.Src[:], func(o isa.Operand) bool { return o.Kind == flag })
		}
		return when(a.isVALU() && b.isVALU() && (uses(isa.VCCZ, vcc) || uses(isa.ExecZ, execLo)), 5)
	}},
	{"a VALU write of an SGPR and its use as a lane select", func(a, b *inst) int {
		return when(a.isVALU() && b.named("v_readlane", "v_writelane") && a.writes.meets(b.registersOf(b.Src[1])), 4)
	}},
	{"a VALU write of VCC and v_div_fmas", func(a, b *inst) int {
		return when(a.isVALU() && b.named("v_div_fmas") && slices.Contains(a.writes, vcc), 4)
	}},
	{"a store of more than 64 bits and a VALU write of its data", func(a, b *inst) int {
		isWide := a.isVectorMemory() && a.Data.Count > 2 && a.SOffset.Kind != isa.SGPR
		return when(isWide && b.isVALU() && a.data.meets(b.writes), a.program.has.WaitStates.StoreData)
	}},
	{"a VALU write of an SGPR and a vector memory instruction that reads it", func(a, b *inst) int {
		return when(a.isVALU() && b.isVectorMemory() && a.writes.meets(b.address.scalars()), a.program.has.WaitStates.MemorySGPR)
	}},
	{"a SALU write of M0 and its use", func(a, b *inst) int {
		uses := b.LDS || b.named("s_movrel", "addtid", "_lds_", "s_sendmsg", "ds_gws")
		return when(a.op.Kind == shader.SALU && slices.Contains(a.writes, m0) && uses, a.program.has.WaitStates.M0)
	}},
	{"a VALU write of a VGPR and a DPP read of it", func(a, b *inst) int {
		return when(a.isVALU() && b.Ext == isa.DPP16 && a.writes.meets(b.reads.vectors()), 2)
	}},
	{"a VALU write of EXEC and a DPP instruction", func(a, b *inst) int {
		return when(a.isVALU() && a.writesExec && b.Ext == isa.DPP16, 5)
	}},
	{"a VALU write of an SGPR and a VALU read of it", forwarding(func(a, b *inst) int {
		sources := b.Src[:]
		if b.named("v_addc", "v_subb") { // a carry is forwarded
			sources = sources[:2]
		}
		return when(a.writes.meets(b.registersOf(sources...).scalars()), 2)
	})},
	{"a VALU write of EXEC and an instruction that crosses lanes", forwarding(func(a, b *inst) int {
		return when(a.writesExec && b.named("v_readlane", "v_readfirstlane", "v_writelane", "v_permlane"), 4)
	})},
	{"a VALU write of a VGPR and an instruction that reads other lanes of it", forwarding(func(a, b *inst) int {
		feeds := a.writes.meets(b.reads.vectors())
		return max(when(feeds && b.named("v_readlane", "v_readfirstlane"), 1), when(feeds && b.named("v_permlane"), 2))
	})},
	{"a write of part of a VGPR and a VALU read of it", forwarding(func(a, b *inst) int {
		// LLVM also puts a nop after packed instructions such as v_pk_add_f32, as it keeps their op_sel_hi in the same bit.
		// They move no result, so the manual's rule does not ask for it.
		const dstHigh = 1 << 3
		moves := a.Ext == isa.SDWA && a.Dst.Sel != isa.Dword || a.Format == isa.VOP3 && a.OpSel&dstHigh != 0
		return when(moves && a.writes.meets(b.reads.vectors()), 1)
	})},
	{"a transcendental and another kind of VALU instruction that reads its result", forwarding(func(a, b *inst) int {
		return when(a.isTranscendental() && !b.isTranscendental() && a.writes.meets(b.reads), 1)
	})},
	{"a VALU write and a matrix instruction that reads it", valuThenMatrix},
	{"a dot product and a use of its result", afterDotProduct},
	{"a matrix instruction and a use of its result", afterMatrixWrite},
	{"a matrix instruction and a write of its matrix C", afterMatrixRead},
}

func when(holds bool, waitStates int) int {
	if holds {
		return waitStates
	}
	return 0
}

// forwarding makes a rule about two VALU instructions hold only on the targets that forward few results.
func forwarding(needs func(a, b *inst) int) func(a, b *inst) int {
	return func(a, b *inst) int {
		return when(a.program.has.WaitStates.Forwarding && a.isVALU() && b.isVALU(), needs(a, b))
	}
}

func (in *inst) isVectorMemory() bool { return in.op.Kind == shader.VMEM || in.op.Kind == shader.Flat }

func (in *inst) isTranscendental() bool {
	return in.named("v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_")
}

func (h *history) missingWaitStates(in *inst) (found []mistake) {
	if in.program.has.ALU.Interlocks {
		return h.missingVNop(in)
	}
	for _, first := range h.recent {
		for _, r := range rules {
			if needs := r.needs(first.inst, in); first.since < needs {
				text := fmt.Sprintf("%s need %s between them, and have %d", r.what, english.Plural(needs, "wait state", ""), first.since)
				found = append(found, mistake{missingWaitState, in, first.inst, text})
			}
		}
	}
	return found
}

// age notes that an instruction has issued.
func (h *history) age(in *inst) {
	isMatrix := in.op.Kind == shader.Matrix
	if in.program.has.ALU.Interlocks { // only the last vector instruction matters
		if isMatrix {
			h.recent = []issued{{inst: in}}
		} else if in.isVALU() || in.named("v_nop") {
			h.recent = nil
		}
		return
	}
	passed := 1
	if in.op.Kind == shader.Nop {
		passed = max(int(in.op.Imm), 1)
	}
	for i := range h.recent {
		h.recent[i].since += passed
	}
	h.recent = slices.DeleteFunc(h.recent, func(r issued) bool {
		if r.op.Kind != shader.Matrix {
			return r.since >= longestPlainWait
		}
		return r.since >= longestMatrixWait || isMatrix && r.writes.meets(in.writes) // the later result is then the one to wait for
	})
	if isMatrix || in.isVALU() || in.isVectorMemory() && in.Data.Count > 2 || in.named("s_setreg") || slices.Contains(in.writes, m0) {
		h.recent = append(h.recent, issued{inst: in})
	}
}
