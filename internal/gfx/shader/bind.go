package shader

import (
	"fmt"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// definition is the meaning of a mnemonic. It runs once for each decoded instruction, and sets the
// Op's Kind and its Run, usually a closure over the resolved operands.
//
// Functions that return a hot closure are marked go:noinline. Where the compiler inlines one, it
// inlines nothing into its copy of the closure, which doubles the cost of an instruction.
type definition func(b *binder)

// table maps isa.Opcode.Semantic to its definition.
type table map[string]definition

// add defines each of the names as d.
func (t table) add(d definition, names ...string) {
	for _, name := range names {
		if t[name] != nil {
			panic("shader: two definitions of " + name)
		}
		t[name] = d
	}
}

// definitions holds every instruction that runs. It is built when the first kernel is decoded.
var definitions = sync.OnceValue(func() table {
	t := make(table, 2048)
	defineScalar(t)
	defineControl(t)
	defineBarriers(t)
	defineSystem(t)
	defineVector(t)
	defineMemory(t)
	return t
})

// Executes reports whether an opcode has a definition.
func Executes(op *isa.Opcode) bool { return definitions()[op.Semantic] != nil }

// whyNot says why an opcode has no definition.
func whyNot(op *isa.Opcode) string {
	if op.Is(isa.Graphics) {
		return "image, export and interpolation instructions are not simulated"
	}
	switch name := op.Semantic; {
	case strings.HasPrefix(name, "ds_bvh_stack_"):
		return "ray tracing is not modelled"
	case name == "ds_ordered_count", strings.HasSuffix(name, "_gs_reg_rtn"):
		return "the global data share (GDS) is not modelled"
	case name == "s_barrier_init", name == "s_barrier_join", name == "s_barrier_leave":
		return "named barriers are not in the RDNA 4 manual"
	}
	return "it is not implemented"
}

// binder resolves the operands of one instruction for its definition.
type binder struct {
	*Program
	in *isa.Inst
	op *Op

	flag    isa.Kind // SCC, VCCZ or ExecZ, if a source is one of them
	refusal string
	parts   opParts
}

// has returns the features of the target.
func (p *Program) has() *isa.Features { return p.Target.Features() }

// refuse makes the instruction fault when it is reached, whatever else the definition sets.
func (b *binder) refuse(why string) { b.refusal = why }

func (b *binder) finish() {
	switch run, flag := b.op.Run, b.flag; {
	case b.refusal != "":
		b.op.fail(fmt.Errorf("%w %s: %s", ErrUnsupported, b.in.Op.Name, b.refusal))
	case flag != isa.None && run != nil:
		b.op.Run = func(w *Wave, op *Op) {
			w.S[spare] = w.flag(flag)
			run(w, op)
		}
	}
}

// fail makes op an instruction that faults.
func (op *Op) fail(err error) {
	*op = Op{Addr: op.Addr, Next: op.Next, Kind: System, Row: Row(System), Run: func(w *Wave, _ *Op) { w.Fault = err }}
}

func (w *Wave) flag(k isa.Kind) uint32 {
	switch k {
	case isa.VCCZ:
		return bit(w.vcc() == 0)
	case isa.ExecZ:
		return bit(w.Exec() == 0)
	}
	return bit(w.SCC)
}

func (w *Wave) vcc() lanes.Mask {
	return (lanes.Mask(w.S[VCC]) | lanes.Mask(w.S[VCC+1])<<32) & w.Program.allLanes
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// spare is the slot of the null register in Wave.S. A null source resolves to a constant, so the
// slot is free to take discarded results and to carry a flag into the instruction that reads it.
const spare = uint8(isa.Null)

// scalar is a source that is the same in all lanes: registers or a constant, read without a branch.
type scalar struct {
	value, mask uint64
	reg         uint8
}

func (s scalar) get32(w *Wave) uint32 { return w.S[s.reg&127]&uint32(s.mask) | uint32(s.value) }

// get64 zero-extends a source of one register.
func (s scalar) get64(w *Wave) uint64 {
	return (uint64(w.S[s.reg&127])|uint64(w.S[(s.reg+1)&127])<<32)&s.mask | s.value
}

// scalar resolves any source but a vector register. One that is absent reads as zero.
func (b *binder) scalar(o isa.Operand) scalar {
	width := ^uint64(0)
	if o.Count < 2 {
		width >>= 32
	}
	aperture := func(a memory.VAddr) scalar {
		if o.Count < 2 {
			a >>= 32
		}
		return scalar{value: uint64(a)}
	}
	switch o.Kind {
	case isa.None, isa.PopsExitingWaveID:
	case isa.SGPR:
		if o.Reg != isa.Null {
			return scalar{reg: uint8(o.Reg), mask: width}
		}
	case isa.Inline, isa.Literal:
		return scalar{value: o.Value & width}
	case isa.SCC, isa.VCCZ, isa.ExecZ:
		if b.flag != isa.None && b.flag != o.Kind {
			b.refuse("it reads two of scc, vccz and execz")
		}
		b.flag = o.Kind
		return scalar{reg: spare, mask: 1}
	case isa.SharedBase:
		return aperture(memory.SharedAperture)
	case isa.SharedLimit:
		return aperture(memory.SharedAperture + 1<<32 - 1)
	case isa.PrivateBase:
		return aperture(memory.PrivateAperture)
	case isa.PrivateLimit:
		return aperture(memory.PrivateAperture + 1<<32 - 1)
	case isa.LDSDirect:
		b.refuse("lds_direct operands belong to pixel shaders")
	default:
		b.refuse("a vector register stands where a scalar must")
	}
	return scalar{}
}

// scalarDst is a destination of one or two scalar registers, written without a branch.
type scalarDst struct{ lo, hi uint8 }

func (d scalarDst) set(w *Wave, v uint64) { w.S[d.hi&127], w.S[d.lo&127] = uint32(v>>32), uint32(v) }

// scalarDst resolves a scalar destination. One that is absent or null discards the result.
func (b *binder) scalarDst(o isa.Operand) scalarDst {
	switch {
	case o.Kind != isa.SGPR || o.Reg == isa.Null:
		return scalarDst{spare, spare}
	case o.Count < 2:
		return scalarDst{uint8(o.Reg), spare}
	}
	return scalarDst{uint8(o.Reg), uint8(o.Reg + 1)}
}

// vectorDst returns the index in Wave.V of a VGPR or AGPR operand, and whether the kernel was
// granted all of it. Hardware cancels an instruction whose destination is out of range.
func (p *Program) vectorDst(o isa.Operand) (index int, ok bool) {
	index, end := int(o.Reg), p.AccumOffset
	if o.Kind == isa.AGPR {
		index, end = p.AccumOffset+index, p.Registers
	}
	if index+int(o.Count) > end {
		return 0, false
	}
	return index, true
}

// vector returns the index in Wave.V of a VGPR or AGPR source. One that is out of range reads v0.
func (b *binder) vector(o isa.Operand) int {
	if int(o.Count) > b.Registers {
		b.refuse("an operand is wider than all the registers that the kernel has")
	}
	index, _ := b.vectorDst(o)
	return index
}
