package shader

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Kernel is what decoding must know of a kernel's descriptor.
type Kernel struct {
	Target      isa.Target
	WaveSize    int
	Registers   int // len(Wave.V): the VGPRs and AGPRs granted
	AccumOffset int // where the AGPRs begin; Registers if there are none
	// Mode is the MODE register at launch. Any other mode works too, a little slower.
	Mode uint32
}

// Program is the code that one kernel reaches on one GPU, decoded from simulated memory as it is first needed.
type Program struct {
	Kernel
	Space *vm.Space
	Agent sim.Agent
	GWS   memory.VAddr // GWSSize bytes that all of the process's programs on the GPU share; set it before decoding

	allLanes lanes.Mask
	table    table

	closedFrom, closedTo memory.VAddr // set before any Op is returned

	// recent holds the targets of indirect jumps, so that calls and returns take no lock.
	recent [512]atomic.Pointer[Op]

	mu        sync.Mutex
	ops       map[memory.VAddr]*Op
	constants *constantPool
	blocks    map[*Env]*blockCache
}

// maxReach bounds what one call of At decodes. Zeros are valid code, so a wild jump into a large
// buffer would otherwise decode all of it.
const maxReach = 1 << 20

// NewProgram returns a program with nothing decoded.
func NewProgram(k Kernel, space *vm.Space, agent sim.Agent) *Program {
	return &Program{
		Kernel: k, Space: space, Agent: agent, allLanes: 1<<k.WaveSize - 1, table: definitions(),
		ops: map[memory.VAddr]*Op{}, constants: newConstantPool(), blocks: map[*Env]*blockCache{},
	}
}

// At returns the instruction at an address, decoding all that direct branches reach from it.
// What cannot be fetched or decoded becomes an Op that faults. Threads may call it at once.
func (p *Program) At(a memory.VAddr) *Op {
	slot := &p.recent[a/4%memory.VAddr(len(p.recent))]
	if op := slot.Load(); op != nil && op.Addr == a {
		return op
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ops[a] == nil {
		p.translate(a)
	}
	slot.Store(p.ops[a])
	return p.ops[a]
}

// ClosedCode returns the addresses of the code that was first decoded, if that has no indirect jump and never
// invalidates the instruction cache. A wave in it thus fetches nothing else. Otherwise the range is empty.
func (p *Program) ClosedCode() (from, to memory.VAddr) { return p.closedFrom, p.closedTo }

// Inst decodes the instruction at an address.
func (p *Program) Inst(a memory.VAddr) (isa.Inst, error) {
	if a%4 != 0 {
		return isa.Inst{}, fmt.Errorf("jump to the misaligned address %v", a)
	}
	r, err := p.Space.Resolve(p.Agent, a, 4, false)
	if err != nil {
		return isa.Inst{}, fmt.Errorf("instruction fetch: %w", err)
	}
	return isa.Decode(p.Target, p.WaveSize, r.Data[a-r.Base:])
}

// translate makes the Ops that start reaches, in one array and in address order.
func (p *Program) translate(start memory.VAddr) {
	addrs, complete := p.reach(start)
	if !complete {
		err := fmt.Errorf("the code at %v runs on for more than %d instructions", start, maxReach)
		p.ops[start] = &Op{Addr: start}
		p.ops[start].fail(err)
		return
	}
	ops, closed := make([]Op, len(addrs)), len(p.ops) == 0
	for i, a := range addrs {
		ops[i].Addr = a
		p.ops[a] = &ops[i]
	}
	var writes recentWrites
	for i := range ops {
		op := &ops[i]
		in, err := p.Inst(op.Addr)
		if err != nil {
			op.fail(err)
			continue
		}
		if fallsThrough(&in) {
			op.Next = p.ops[op.Addr+memory.VAddr(in.Size)]
		}
		p.bind(op, &in)
		_, direct := in.BranchTarget(uint64(op.Addr))
		closed = closed && (op.Kind != Branch || direct) && in.Op.Semantic != "s_icache_inv"
		if i == 0 || ops[i-1].Next != op || ops[i-1].Kind == Branch {
			writes = recentWrites{}
		}
		if op.Kind == VALU {
			op.Producer = writes.add(&in)
		}
		op.Ahead, op.Row = p.registersOf(&in), RowOf(op.Kind, op.Cost, op.FLOPs > 0)
		op.Carry = uint8(bits.Len64(uint64(op.Addr ^ (op.Addr + memory.VAddr(in.Size)))))
	}
	lookAhead(ops)
	if closed {
		p.closedFrom, p.closedTo = addrs[0], addrs[len(addrs)-1]+4
		for i := range ops {
			ops[i].closed = true
		}
	}
}

// reach returns the sorted addresses that have no Op yet and that start reaches without an indirect jump.
func (p *Program) reach(start memory.VAddr) (addrs []memory.VAddr, complete bool) {
	seen := map[memory.VAddr]bool{}
	for work := []memory.VAddr{start}; len(work) > 0; {
		a := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[a] || p.ops[a] != nil {
			continue
		}
		if len(addrs) == maxReach {
			return nil, false
		}
		seen[a], addrs = true, append(addrs, a)
		in, err := p.Inst(a)
		if err != nil {
			continue
		}
		if target, ok := in.BranchTarget(uint64(a)); ok {
			work = append(work, memory.VAddr(target))
		}
		if fallsThrough(&in) {
			work = append(work, a+memory.VAddr(in.Size))
		}
	}
	slices.Sort(addrs)
	return addrs, true
}

func fallsThrough(in *isa.Inst) bool {
	switch in.Op.Semantic {
	case "s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done", "s_branch", "s_setpc_b64", "s_code_end":
		return false
	}
	return true
}

// ErrUnsupported is wrapped by the fault of an instruction that decodes but does not run.
var ErrUnsupported = errors.New("unsupported instruction")

// bind gives op the behaviour of in.
func (p *Program) bind(op *Op, in *isa.Inst) {
	b := binder{Program: p, in: in, op: op}
	if define := p.table[in.Op.Semantic]; define != nil {
		define(&b)
	} else {
		b.refuse(whyNot(in.Op))
	}
	b.finish()
	b.keepParts()
}

// recentWrites holds the results of the last four VALU instructions, newest first; VOPD has two.
type recentWrites [4][2]isa.Operand

// add records a VALU instruction and returns its Op.Producer.
func (r *recentWrites) add(in *isa.Inst) (producer uint8) {
	reads := func(in *isa.Inst, dst isa.Operand) bool {
		return in != nil && slices.ContainsFunc(in.Src[:], func(src isa.Operand) bool { return overlap(src, dst) })
	}
	for i, dsts := range r {
		if reads(in, dsts[0]) || reads(in, dsts[1]) || reads(in.Y, dsts[0]) || reads(in.Y, dsts[1]) {
			producer = uint8(i + 1)
			break
		}
	}
	copy(r[1:], r[:])
	r[0] = [2]isa.Operand{in.Dst, in.SDst}
	if in.Y != nil {
		r[0][1] = in.Y.Dst
	}
	return producer
}

// overlap reports whether two operands share a register.
func overlap(a, b isa.Operand) bool {
	isRegister := a.IsVector() || a.Kind == isa.SGPR && a.Reg != isa.Null
	return isRegister && a.Kind == b.Kind && a.Reg < b.Reg+isa.Reg(b.Count) && b.Reg < a.Reg+isa.Reg(a.Count)
}
