package shader

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Trap is the fault of a wave that ran s_trap.
type Trap struct{ ID uint8 }

// The trap numbers that compilers use.
const (
	trapAbort      = 2
	trapBreakpoint = 3
)

func (t *Trap) Error() string {
	if t.ID == trapAbort {
		return "s_trap 2: the kernel aborted"
	}
	return fmt.Sprintf("s_trap %d", t.ID)
}

var errSkip = fmt.Errorf("%w: the VSKIP mode is not simulated", ErrUnsupported)

func defineSystem(t table) {
	t.add(func(b *binder) {
		if id := uint8(b.in.Imm); id != trapBreakpoint { // which does nothing without a debugger
			b.op.fail(&Trap{id})
		} else {
			b.op.Kind = Nop
		}
	}, "s_trap")
	t.add(func(b *binder) {
		b.op.Kind = Nop
		if b.in.Op.Semantic == "s_sendmsghalt" || b.in.Imm&1 != 0 {
			b.op.fail(errors.New(b.in.Op.Name + " stopped the wave, and no debugger is attached"))
		}
	}, "s_sethalt", "s_setkill", "s_sendmsghalt")
	t.add(func(b *binder) { b.op.fail(errors.New("illegal instruction " + b.in.Op.Name)) }, "s_code_end", "v_illegal")
	t.add(func(b *binder) {
		b.op.Kind = Cache
		b.op.Run = func(w *Wave, _ *Op) { w.Env.Access.control(InvalidateCode, 0) }
	}, "s_icache_inv")

	t.add(sendMessage, "s_sendmsg")

	t.add(reading(shaderClock), "s_memtime")
	t.add(reading(realTime), "s_memrealtime")
	t.add(func(b *binder) {
		const getRealTime = 131
		reading(realTime)(b)
		if uint8(b.in.Imm) != getRealTime {
			b.refuse("only MSG_RTN_GET_REALTIME is simulated")
		}
	}, "s_sendmsg_rtn_b32", "s_sendmsg_rtn_b64")

	t.add(comparing(func(_, _ uint32) bool { return false }), "s_alloc_vgpr") // no kernel starts with dynamic VGPRs
	t.add(getRegister, "s_getreg_b32")
	t.add(setRegister, "s_setreg_b32", "s_setreg_imm32_b32")
	t.add(immediate(setting(func(w *Wave, v uint32) { w.Mode = deposit(w.Mode, v, 0, 4) })), "s_round_mode")
	t.add(immediate(setting(func(w *Wave, v uint32) { w.Mode = deposit(w.Mode, v, 4, 4) })), "s_denorm_mode")
	t.add(func(b *binder) {
		_, x, y := b.salu()
		b.op.Kind = System
		b.op.Run = func(w *Wave, _ *Op) {
			if x.get32(w)>>(y.get32(w)&31)&1 != 0 {
				w.Fault = errSkip
			}
		}
	}, "s_setvskip")

	t.add(setting(func(w *Wave, v uint32) { w.S[M0] = deposit(w.S[M0], v, 0, 8) }), "s_set_gpr_idx_idx")
	t.add(immediate(setting(func(w *Wave, v uint32) { w.S[M0] = deposit(w.S[M0], v, 12, 4) })), "s_set_gpr_idx_mode")
	t.add(setting(func(w *Wave, _ uint32) { w.Mode &^= modeIndexing }), "s_set_gpr_idx_off")
	t.add(func(b *binder) {
		operands := uint32(b.in.Imm)
		setting(func(w *Wave, v uint32) {
			w.S[M0] = deposit(deposit(w.S[M0], v, 0, 8), operands, 12, 4)
			w.Mode |= modeIndexing
		})(b)
	}, "s_set_gpr_idx_on")
}

// errIsolated makes an isolated wave run its instruction again, once its stores have taken effect.
var errIsolated = errors.New("the wave is isolated")

// sendMessage interrupts the host. The other messages go to blocks that are not modelled.
func sendMessage(b *binder) {
	const interrupt, payloadBits = 1, 24
	b.op.Kind = Nop
	if uint8(b.in.Imm) != interrupt {
		return
	}
	b.op.Kind = System
	b.op.Run = func(w *Wave, _ *Op) {
		if w.Env.Isolated() {
			w.Fault = errIsolated
		} else {
			w.Env.Interrupts = append(w.Env.Interrupts, field(w.S[M0], 0, payloadBits))
		}
	}
}

// deposit replaces a field of a register.
func deposit(register, v, offset, width uint32) uint32 {
	mask := uint32((uint64(1)<<width - 1) << offset)
	return register&^mask | v<<offset&mask
}

func shaderClock(w *Wave) uint64 {
	w.noteTrait(ReadsClock)
	return uint64(w.Env.Cycle)
}

func realTime(w *Wave) uint64 {
	w.noteTrait(ReadsClock)
	hi, lo := bits.Mul64(uint64(w.Env.Clock.Time(w.Env.Cycle)), uint64(w.Env.RealTime))
	ticks, _ := bits.Div64(hi, lo, uint64(sim.Second))
	return ticks
}

// reading is an instruction that copies some state to its destination.
func reading(value func(*Wave) uint64) definition {
	return func(b *binder) {
		d := b.scalarDst(b.in.Dst)
		b.op.Kind = System
		b.op.Run = func(w *Wave, _ *Op) { d.set(w, value(w)) }
	}
}

// setting is an instruction that changes some state by its source.
func setting(set func(w *Wave, v uint32)) definition {
	return func(b *binder) {
		_, x, _ := b.salu()
		b.op.Run = func(w *Wave, _ *Op) { set(w, x.get32(w)) }
	}
}

// The hardware registers.
const (
	hwMode           = 1
	hwStatus         = 2
	hwID             = 4
	hwStatePriv      = 4 // gfx12
	hwLDSAlloc       = 6
	hwMemoryBases    = 15
	hwXCC            = 20 // gfx942
	hwScratchLo      = 20 // RDNA
	hwScratchHi      = 21
	hwID1            = 23
	hwShaderCycles   = 29
	hwShaderCyclesHi = 30
)

func (b *binder) hardwareField() (id, offset, width uint32) {
	imm := uint32(b.in.Imm)
	return field(imm, 0, 6), field(imm, 6, 5), field(imm, 11, 5) + 1
}

// hardwareRegister returns how to read a register, or nil if it is not simulated.
func hardwareRegister(has *isa.Features, id uint32) func(*Wave) uint32 {
	switch {
	case id == hwMode:
		return func(w *Wave) uint32 { return w.Mode &^ fixedModeBits(has) }
	case id == hwStatus && has.Registers.StatePriv: // EXECZ, VCCZ, VALID and WAVE64
		return func(w *Wave) uint32 {
			return w.flag(isa.ExecZ)<<9 | w.flag(isa.VCCZ)<<10 | 1<<16 | bit(w.Program.WaveSize == 64)<<29
		}
	case id == hwStatePriv && has.Registers.StatePriv: // BARRIER_COMPLETE, SCC and USER_PRIO
		return func(w *Wave) uint32 {
			return bit(w.Barrier == AllSignalled)<<2 | bit(w.SCC)<<9 | uint32(w.Priority)<<12
		}
	case id == hwStatus: // SCC, EXECZ, VCCZ and VALID
		return func(w *Wave) uint32 { return bit(w.SCC) | w.flag(isa.ExecZ)<<9 | w.flag(isa.VCCZ)<<10 | 1<<16 }
	case id == hwID && !has.WGP, id == hwID1 && has.WGP:
		return func(w *Wave) uint32 { return w.HWID }
	case id == hwLDSAlloc: // the size, in units of 64 dwords
		return func(w *Wave) uint32 { return uint32(len(w.LDS)+255) / 256 << 12 }
	case id == hwMemoryBases && has.Registers.MemoryBases:
		return func(*Wave) uint32 { return uint32(memory.SharedAperture>>48<<16 | memory.PrivateAperture>>48) }
	case id == hwXCC && has.Registers.XCC:
		return func(w *Wave) uint32 { return w.XCC }
	case (id == hwScratchLo || id == hwScratchHi) && has.Scratch.HardwareRegister:
		return func(w *Wave) uint32 { return uint32(w.Scratch >> (32 * (id - hwScratchLo))) }
	case id == hwShaderCycles && has.Registers.ShaderCycleBits > 0:
		return func(w *Wave) uint32 { return uint32(shaderClock(w)) & (1<<has.Registers.ShaderCycleBits - 1) }
	case id == hwShaderCyclesHi && has.Registers.ShaderCycleBits > 32:
		return func(w *Wave) uint32 { return uint32(shaderClock(w) >> 32) }
	}
	return nil
}

// fixedModeBits returns the bits of Wave.Mode that the target's MODE register lacks. They keep their values from launch.
func fixedModeBits(has *isa.Features) uint32 {
	if has.ALU.FixedMode {
		return modeDX10Clamp | modeIEEE | modeSkip
	}
	return 0
}

func getRegister(b *binder) {
	id, offset, width := b.hardwareField()
	read := hardwareRegister(b.has(), id)
	if read == nil {
		b.refuse(fmt.Sprintf("hardware register %d is not simulated", id))
	}
	reading(func(w *Wave) uint64 { return uint64(field(read(w), offset, width)) })(b)
}

func setRegister(b *binder) {
	switch id, offset, width := b.hardwareField(); {
	case id == hwMode:
		fixed := fixedModeBits(b.has())
		setting(func(w *Wave, v uint32) {
			if mode := deposit(w.Mode, v, offset, width)&^fixed | w.Mode&fixed; mode&modeSkip == 0 {
				w.Mode = mode
			} else {
				w.Fault = errSkip
			}
		})(b)
		if deposit(modeSkip, 0, offset, width) == 0 {
			b.op.Kind = System
		}
	case (id == hwScratchLo || id == hwScratchHi) && b.has().Scratch.HardwareRegister:
		setting(func(w *Wave, v uint32) {
			halves := [2]uint32{uint32(w.Scratch), uint32(w.Scratch >> 32)}
			halves[id-hwScratchLo] = deposit(halves[id-hwScratchLo], v, offset, width)
			w.Scratch = memory.VAddr(join(halves[0], halves[1]))
		})(b)
	default:
		b.refuse(fmt.Sprintf("writing hardware register %d is not simulated", id))
	}
	b.op.Cost = CostSlowScalar
}
