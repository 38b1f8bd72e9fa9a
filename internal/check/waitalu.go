package check

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// On RDNA 4, once the VALU has read either SGPR of an aligned pair, later values in that pair may be read too soon.
// The program must guard them with s_wait_alu. The three rules are from the manual's section 5.7.
// What else settles a write is from LLVM's AMDGPUWaitSGPRHazards, whose code relies on it.

// aluCounter is a field of s_wait_alu's operand. It is waited for if all its bits are 0.
type aluCounter uint16

const (
	saSDst aluCounter = 1 << 0 // the SALU's writes
	vaVCC  aluCounter = 1 << 1 // the VALU's writes of VCC
	vaSDst aluCounter = 7 << 9 // its writes of other SGPRs
)

// scalarHazards is what a wave's earlier instructions mean for its reads of SGPRs.
type scalarHazards struct {
	readPairs uint64 // by the VALU
	unsettled []scalarWrite
	dsNops    int // in a row
}

type scalarWrite struct {
	register register
	by       *inst
	counter  aluCounter
}

func isVCC(r register) bool { return r == vcc || r == vcc+1 }

// guarded returns the SGPRs and halves of VCC in a list.
func guarded(list registers) registers {
	return list.only(func(r register) bool { return !r.isVector() && r <= vcc+1 })
}

func pairOf(r register) uint64 { return 1 << ((r - firstScalar) / 2) }

func (in *inst) usesVALU() bool { return in.isVALU() || in.op.Kind == shader.Matrix }
func (in *inst) usesSALU() bool { return !in.usesVALU() && !in.isMemory() }

// missingALUWaits finds the unsettled writes that an instruction reads.
func (h *scalarHazards) missingALUWaits(in *inst) (found []mistake) {
	for _, w := range h.unsettled {
		if !slices.Contains(in.reads, w.register) || !in.usesVALU() && (!in.usesSALU() || w.counter != saSDst) {
			continue
		}
		if slices.ContainsFunc(found, func(m mistake) bool { return m.other == w.by }) {
			continue
		}
		text := fmt.Sprintf("%s is read while its write may be outstanding, as the VALU has read that pair of SGPRs before; s_wait_alu %#x must come between them",
			in.program.nameOf(w.register), uint16(^w.counter))
		found = append(found, mistake{missingWait, in, w.by, text})
	}
	if len(found) > 0 && !in.program.blamesALUWaits(in) {
		return nil
	}
	return found
}

// blamesALUWaits reports whether a missing s_wait_alu is the programmer's to mend, which it is not if the compiler never writes any.
func (p *program) blamesALUWaits(in *inst) bool {
	const firstClang = 21 // that is known to follow all three rules
	switch maker := p.maker(in.op.Addr); {
	case !maker.Known: // the kernels that come with gfxsim
		return false
	case maker.Clang == 0, maker.Clang >= firstClang:
		return true
	default:
		p.checker.component.Warn(sim.WarnProgram, "code from clang %d lacks the s_wait_alu that RDNA 4's manual requires, so that is not checked; "+
			"build it with clang %d or later", maker.Clang, firstClang)
		return false
	}
}

// follow notes that an instruction has issued.
func (h *scalarHazards) follow(in *inst) {
	if !in.program.has.WaitStates.ScalarReads {
		return
	}
	h.countDSNops(in)
	switch reads := guarded(in.reads); {
	case in.named("s_waitcnt_depctr"):
		h.settle(func(w scalarWrite) bool { return aluCounter(in.Imm)&w.counter == 0 })
	case in.op.Kind == shader.SMEM, in.named("buffer_", "image_"):
		h.unsettled = nil
	case in.usesVALU():
		for _, r := range reads {
			h.readPairs |= pairOf(r)
		}
		h.write(in, vaSDst, vaVCC)
	case in.usesSALU():
		for _, r := range reads { // hardware makes the SALU wait for the VALU
			h.settle(func(w scalarWrite) bool { return w.counter == vaVCC && isVCC(r) || w.counter == vaSDst && !isVCC(r) })
		}
		h.write(in, saSDst, saSDst)
	}
}

// countDSNops forgets the VALU's reads after enough ds_nop in a row.
func (h *scalarHazards) countDSNops(in *inst) {
	const lanesPerNop = 8
	if !in.named("ds_nop") {
		h.dsNops = 0
	} else if h.dsNops++; h.dsNops >= in.program.WaveSize/lanesPerNop {
		h.readPairs, h.dsNops = 0, 0
	}
}

func (h *scalarHazards) settle(isSettled func(scalarWrite) bool) {
	h.unsettled = slices.DeleteFunc(h.unsettled, isSettled)
}

func (h *scalarHazards) write(in *inst, ofSGPRs, ofVCC aluCounter) {
	written := guarded(in.writes)
	h.settle(func(w scalarWrite) bool {
		return slices.Contains(written, w.register) || isVCC(w.register) && slices.ContainsFunc(written, isVCC)
	})
	for _, r := range written {
		counter := ofSGPRs
		if isVCC(r) {
			counter = ofVCC
		}
		if h.readPairs&pairOf(r) != 0 {
			h.unsettled = append(h.unsettled, scalarWrite{r, in, counter})
		}
	}
}
