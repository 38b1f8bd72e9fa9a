package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
)

// register numbers all of a wave's: those of Wave.V, then those of Wave.S, then SCC.
type register uint16

const (
	vectorRegisters          = 512
	firstScalar     register = vectorRegisters
	scc                      = firstScalar + isa.ScalarRegs
	registerCount            = int(scc) + 1

	vcc    = firstScalar + register(isa.VCC)
	m0     = firstScalar + register(isa.M0)
	execLo = firstScalar + register(isa.Exec)
	execHi = execLo + 1
)

func (r register) isVector() bool { return r < firstScalar }

// registers is a list of them.
type registers []register

// shared returns a register that is in both lists.
func (a registers) shared(b registers) (register, bool) {
	for _, r := range a {
		if slices.Contains(b, r) {
			return r, true
		}
	}
	return 0, false
}

func (a registers) meets(b registers) bool {
	_, found := a.shared(b)
	return found
}

func (a registers) only(keep func(register) bool) registers {
	return slices.DeleteFunc(slices.Clone(a), func(r register) bool { return !keep(r) })
}

func (a registers) vectors() registers { return a.only(register.isVector) }
func (a registers) scalars() registers { return a.only(func(r register) bool { return !r.isVector() }) }

// Locator names the function and the source line of a code address. Either may be empty.
type Locator func(memory.VAddr) (function, source string)

// MakerAt says which tools made the code at an address.
type MakerAt func(memory.VAddr) codeobject.Maker

// program is what is known of a kernel's code.
type program struct {
	*shader.Program
	paths
	checker *Checker
	has     *isa.Features
	locator Locator
	maker   MakerAt
	insts   map[*shader.Op]*inst
}

// inst is an instruction, with the registers that it uses.
type inst struct {
	isa.Inst
	op      *shader.Op
	program *program

	reads, writes registers
	// triggers are those of reads that may carry an uninitialised value into its result.
	triggers registers
	// address and data are parts of a memory instruction's reads.
	address, data registers
	everyLane     bool // it writes lanes that EXEC leaves out
	writesExec    bool
	indexed       bool // it names registers through M0, or makes later instructions do so
	effect        effect
	isPlain       bool // see plainData
	dataShift     int

	site uint32 // numbers a memory instruction, or is 0
	role
	lastShadow *shadow // that it reached
}

func (p *program) instOf(op *shader.Op) *inst {
	in := p.insts[op]
	if in != nil {
		return in
	}
	in = p.decode(op)
	p.insts[op] = in
	if c := p.checker; in.isMemory() {
		in.role = roleOf(in)
		in.dataShift, in.isPlain = in.plainData()
		if len(c.sites) < 1<<siteBits {
			in.site = uint32(len(c.sites))
			c.sites = append(c.sites, in)
		}
	}
	return in
}

func (p *program) decode(op *shader.Op) *inst {
	in := &inst{op: op, program: p}
	var err error
	if in.Inst, err = p.Inst(op.Addr); err != nil { // it will fault
		in.Op = &isa.Opcode{}
	}
	in.listOperands()
	in.effect = effectOf(in)
	in.indexed = in.named("movrel", "swaprel", "s_set_gpr_idx")
	return in
}

func (in *inst) isMemory() bool { return in.op.Kind >= shader.SMEM }
func (in *inst) isVALU() bool   { return in.op.Kind == shader.VALU }

// named reports whether the mnemonic has any of the parts.
func (in *inst) named(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(in.Op.Semantic, part) })
}

// registersOf lists the operands' registers, but for those that the kernel was not granted.
func (in *inst) registersOf(operands ...isa.Operand) (list registers) {
	p := in.program
	for _, o := range operands {
		first, end := int(o.Reg), p.AccumOffset
		switch {
		case o.Kind == isa.AGPR:
			first, end = first+p.AccumOffset, p.Registers
		case o.Kind == isa.SGPR && o.Reg != isa.Null:
			first, end = first+int(firstScalar), int(scc)
		case o.Kind != isa.VGPR:
			continue
		}
		for r := first; r < min(first+int(o.Count), end); r++ {
			list = append(list, register(r))
		}
	}
	return list
}

func (in *inst) listOperands() {
	in.reads, in.triggers = nil, nil
	in.writes = in.registersOf(in.Dst, in.SDst)
	for i := range in.Src {
		in.addSource(i)
	}
	if y := in.Y; y != nil {
		in.addReads(in.registersOf(y.Src[:]...)...)
		in.writes = append(in.writes, in.registersOf(y.Dst)...)
	}
	in.address = in.registersOf(in.Addr, in.Base, in.SOffset)
	in.data = in.registersOf(in.Data, in.Data1)
	if in.named("_block") { // M0 chooses its registers
		in.data = nil
	}
	in.addReads(slices.Concat(in.address, in.data)...)
	in.addImplicitOperands()
	in.writesExec = in.writes.meets(registers{execLo, execHi})
	in.everyLane = in.op.Kind == shader.Matrix || in.named("v_writelane")
}

func (in *inst) addReads(list ...register) {
	in.reads = append(in.reads, list...)
	in.triggers = append(in.triggers, list...)
}

func (in *inst) addSource(i int) {
	source := in.Src[i]
	list := in.registersOf(source)
	low, high := in.OpSel>>i&1, in.OpSelHi>>i&1
	switch {
	case source.Type == isa.PackedF32 && len(list) == 2 && low == high && !in.named("v_pk_mov"):
		in.addReads(list[low])
	case in.isVALU() && source.IsVector() && len(list) == 2 && (source.Type == isa.B64 || source.Type == isa.I64):
		// Compilers leave the high half unset when they want only the low half of the result.
		in.addReads(list[0])
		in.reads = append(in.reads, list[1])
	default:
		in.addReads(list...)
	}
}

func (in *inst) addImplicitOperands() {
	if in.named("v_div_fmas", "s_cbranch_vcc") {
		in.addReads(vcc)
		if in.program.WaveSize > 32 {
			in.addReads(vcc + 1)
		}
	}
	if in.op.Kind == shader.SALU || in.named("s_cbranch_scc") {
		in.triggers = append(in.triggers, scc) // it may read SCC or write it
	}
	if in.named("v_swap", "_swap_b32") && in.isVALU() {
		in.addReads(in.writes...)
		in.writes = append(in.writes, in.registersOf(in.Src[0])...)
	}
	if in.Op.Is(isa.WritesExec) || in.named("saveexec", "wrexec") {
		in.writes = append(in.writes, execLo, execHi)
	}
}

// locate says where an instruction is. A nil one is nowhere.
func (in *inst) locate() (at struct{ Source, Function, Instruction string }) {
	if in == nil {
		return at
	}
	at.Function, at.Source = in.program.locator(in.op.Addr)
	if at.Function == "" {
		at.Function = in.op.Addr.String()
	}
	if in.Op.Name != "" {
		at.Instruction = in.String()
	}
	return at
}

// nameOf spells a register as assembly does.
func (p *program) nameOf(r register) string {
	switch {
	case int(r) < p.AccumOffset:
		return fmt.Sprint("v", int(r))
	case r.isVector():
		return fmt.Sprint("a", int(r)-p.AccumOffset)
	case r == vcc || r == vcc+1:
		return "vcc"
	case r == m0:
		return "m0"
	case r == execLo || r == execHi:
		return "exec"
	}
	return fmt.Sprint("s", int(r-firstScalar))
}
