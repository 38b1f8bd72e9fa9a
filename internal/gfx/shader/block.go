package shader

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The block*.go files make untimed execution quick on a host with AVX2 or AVX-512. They define nothing: a block is
// a run of instructions, up to a branch, turned into lanes.Steps. What has no step, or what a step declines,
// runs by its Op as ever. So results, counts and the ends of turns are the same without blocks.

// FitsBlock reports whether the instruction may be in a block.
func (op *Op) FitsBlock() bool { return op.parts != nil }

// Counts is where a thread counts a dispatch's instructions.
type Counts struct {
	Rows     *[NumRows]uint64
	Counters *sim.Counters
}

// stepBlock is instructions that run one after another.
type stepBlock struct {
	first  *Op
	visits int // until it is translated
	steps  []lanes.Step

	// What one run of it counts.
	rows          []rowCount
	reads, writes uint64
}

type rowCount struct {
	row Row
	n   uint32
}

// coldVisits is how often a block is reached before it is worth translating.
const coldVisits = 3

// blockCache is one thread's blocks of a program. Steps count and link in place, so threads share none.
type blockCache struct {
	stepStore
	blocks map[*Op]*stepBlock
	recent [256]*stepBlock
}

// stepStore is what steps refer to.
type stepStore struct {
	program   *Program
	notes     []stepNote // by Step.Note
	constants map[uint64]*uint64
}

func newStepStore(p *Program) stepStore {
	return stepStore{program: p, notes: make([]stepNote, 1), constants: map[uint64]*uint64{}}
}

// stepNote says what to do when a step stops.
type stepNote struct {
	action stepAction
	op     *Op
	block  *stepBlock
	index  int // of the step in the block
	after  int // the first step of the next instruction
	part   int // the step's place in op's plan
	window *window
	link   *uintptr // that should lead to op's block
}

type stepAction uint8

const (
	runOp      stepAction = iota
	runPart               // of a plan
	finishPart            // in the lanes that are left
	goOn                  // to op
	branchTo              // op, unless the turn is over
)

// BlocksRun reports whether this host can call RunBlocks.
func BlocksRun() bool { return lanes.AVX2 }

// RunBlocks runs a wave for as long as there are blocks for it. It pauses at the first branch that ends limit
// instructions or more, at a fault, and at an access that is held. Env.Settle completes the counts.
func (w *Wave) RunBlocks(limit int, counts Counts) (issued int, paused bool) {
	if w.Mode != w.Program.Mode&^modeIndexing || !w.PC.FitsBlock() {
		return 0, false
	}
	u := w.Env.untimed()
	if u.cache == nil || u.cache.program != w.Program || u.counts != counts || u.log != w.Accesses {
		u.turnTo(w, counts)
	}
	b := u.cache.find(w.PC, w.Env)
	if b == nil {
		return 0, false
	}
	m := u.machineFor(w)
	m.LDS, m.LDSSize = raw.Address(w.LDS), uintptr(max(min(len(w.LDS), cap(w.LDS)-lanes.Overread), 0))
	m.Budget, m.Step = limit, b.address(0)
	paused = u.run(w)
	if !u.isolated {
		u.commitAll(w.Program.Space)
	}
	return limit - m.Budget, paused
}

// machineFor points the machine at a wave's registers.
func (u *untimed) machineFor(w *Wave) *lanes.Machine {
	m := u.machine
	m.V = uintptr(unsafe.Pointer(unsafe.SliceData(w.V)))
	m.S = uintptr(unsafe.Pointer(&w.S))
	m.SCC = uintptr(unsafe.Pointer(&w.SCC))
	m.All = w.Program.allLanes
	return m
}

func (u *untimed) run(w *Wave) (paused bool) {
	for m := u.machine; ; {
		m.Run()
		if m.Accessed {
			m.Accessed, w.lastRead.inst = false, nil
		}
		switch n := &u.cache.notes[m.Stopped]; n.action {
		case runOp:
			if !u.runOp(w, n) {
				u.leave(w, n)
				return w.Fault != nil || w.Env.Held.Exists()
			}
			m.Step = n.block.address(n.after)
		case runPart, finishPart:
			m.Step = n.block.address(u.runPart(w, n))
		default:
			w.PC = n.op
			if n.action == branchTo && m.Budget <= 0 {
				return true
			}
			if !n.op.FitsBlock() {
				return false
			}
			link := n.link // before find moves the notes
			next := u.cache.find(n.op, w.Env)
			if next == nil {
				return false
			}
			m.Step = next.address(0)
			*link = m.Step
		}
	}
}

// runOp runs an instruction by its definition, and reports whether the block can go on.
func (u *untimed) runOp(w *Wave, n *stepNote) bool {
	op, mode := n.op, w.Mode
	w.PC = op.Next
	op.Run(w, op)
	if w.Fault != nil {
		w.PC = op
		return false
	}
	switch op.Kind {
	case Flat:
		u.counts.Counters[sim.InstsLDS] += uint64(bit(w.Env.LDS.Form != LDSUnused))
		fallthrough
	case VMEM, SMEM:
		if n.window != nil {
			u.open(n.window, w)
		}
		return w.Perform()
	}
	return w.Mode == mode
}

// runPart completes a step of a plan, and returns which of the block's comes next.
func (u *untimed) runPart(w *Wave, n *stepNote) int {
	p := &n.op.parts.valu.first
	at := p.spaces(w)
	exec := w.Exec()
	in := lanes.Mask(p.in.get64(w))
	from := n.part
	to := n.part + 1
	next := n.index + 1
	if p.everyLane { // steps would go on with EXEC
		exec = w.Program.allLanes
		to = len(p.steps)
		next = n.after
	}
	if n.action == finishPart {
		left := u.machine.Left
		out := u.machine.Out&^left | p.steps[from].finish(w, &at, left, in)
		from++
		if from == len(p.steps) && p.out.exists {
			p.out.set(w, out, exec)
		}
	}
	runSteps(p.steps[from:to], w, &at, exec, in)
	return next
}

// leave counts a block that ends early, at a note's instruction.
func (u *untimed) leave(w *Wave, n *stepNote) {
	var part stepBlock
	for op := n.block.first; ; op = op.Next {
		u.counts.Rows[op.Row%NumRows]++
		u.machine.Budget--
		if op != n.op || w.Fault == nil {
			part.countAccess(op)
		}
		if op == n.op {
			part.count(u.counts, 1)
			return
		}
	}
}

func (b *stepBlock) countAccess(op *Op) {
	switch {
	case op.Kind != VMEM && op.Kind != Flat:
	case op.parts.mem.kind == Load:
		b.reads++
	default:
		b.writes++
	}
}

func (b *stepBlock) count(c Counts, runs uint64) {
	for _, r := range b.rows {
		c.Rows[r.row%NumRows] += runs * uint64(r.n)
	}
	c.Counters[sim.InstsVMEMRead] += runs * b.reads
	c.Counters[sim.InstsVMEMWrite] += runs * b.writes
}

func (b *stepBlock) address(step int) uintptr { return uintptr(unsafe.Pointer(&b.steps[step])) }

// turnTo makes a wave's dispatch the one that blocks run for.
func (u *untimed) turnTo(w *Wave, counts Counts) {
	w.Env.Settle()
	p := w.Program
	u.counts, u.log = counts, w.Accesses
	u.machine.Logging = u.log != nil
	if u.cache != nil && u.cache.program == p {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	u.cache = p.blocks[w.Env]
	if u.cache == nil {
		u.cache = &blockCache{stepStore: newStepStore(p), blocks: map[*Op]*stepBlock{}}
		p.blocks[w.Env] = u.cache
	}
}

// Settle brings counts and access logs up to date with what blocks have run. Call it before either
// is read, and before any mapping changes.
func (e *Env) Settle() {
	u := e.working
	if u == nil {
		return
	}
	for m := u.machine; m.Counted != 0; {
		n := &u.cache.notes[m.Counted]
		end := &n.block.steps[n.index]
		n.block.count(u.counts, uint64(end.Operands[3]))
		end.Operands[3], m.Counted = 0, end.Y
	}
	for _, open := range u.windows {
		u.close(open, e)
		open.listed = false
	}
	u.windows = u.windows[:0]
}

// find returns the block that begins at an instruction, or nil if it has no steps.
func (c *blockCache) find(op *Op, e *Env) *stepBlock {
	slot := &c.recent[op.Addr/4%memory.VAddr(len(c.recent))]
	b := *slot
	if b == nil || b.first != op {
		b = c.blocks[op]
		if b == nil {
			b = &stepBlock{first: op}
			c.blocks[op] = b
		}
		*slot = b
	}
	if b.steps != nil {
		return b
	}
	b.visits++
	if b.visits <= coldVisits {
		return nil
	}
	t := translator{stepStore: &c.stepStore, stepBlock: b, temps: e.temporaries()}
	t.translate()
	return b
}
