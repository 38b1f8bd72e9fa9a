//go:build avo

package main

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Handlers name their general registers, because avo cannot see that some live on from one to the next.
var (
	step, machine, vgprs, sgprs, exec = reg.RSI, reg.R9, reg.RDI, reg.RBX, reg.R8 // these do

	rd, ra, rb, rc = reg.R10, reg.R11, reg.R12, reg.R13
	ax, cx, dx, ex = reg.RAX, reg.RCX, reg.RDX, reg.R14
)

// The fields of lanes.Step.
const stepBytes = 64

var stepX, stepY, stepZ, stepW, stepNote = at(step, 44), at(step, 48), at(step, 52), at(step, 56), at(step, 60)

func stepOperand(i int) operand.Mem { return at(step, 8+8*i) }

// The fields of lanes.Machine.
var (
	pendingLows, pendingHighs   = at(machine, 0), at(machine, 64)
	spareOffsets, spareImage    = at(machine, 128), at(machine, 384)
	firstStep, vField, sField   = machineWord(0), machineWord(1), machineWord(2)
	sccField, ldsBase, ldsSize  = machineWord(3), machineWord(4), machineWord(5)
	allLanes, budget            = machineWord(6), machineWord(7)
	journal, journalEnd         = machineWord(8), machineWord(9)
	outField, leftField         = machineWord(10), machineWord(11)
	stoppedField, countedField  = machineWord(12), machineWord(12).Offset(4)
	loggingField, accessedField = machineWord(13), machineWord(13).Offset(1)
)

func machineWord(i int) operand.Mem { return at(machine, 384+4*regBytes+8*i) }

// The scalar registers that handlers know.
var vccRegister, execRegister = at(sgprs, 4*106), at(sgprs, 4*126)

// handlerEntry is a lanes.Handler.
type handlerEntry struct {
	name                               string
	readsMask, writesMask, keepsResult bool
}

var (
	handlers []*handlerEntry
	// handlersFor ends the names of those that are emitted next, if they need one kind of host.
	handlersFor string
)

func handlerSymbol(name string) string {
	return identifier("step_" + strings.ReplaceAll(name, "/", "_"))
}

// handler begins one.
func handler(name string) *handlerEntry {
	name += handlersFor
	ctx.Function(handlerSymbol(name))
	ctx.Attributes(attr.NOSPLIT)
	handlers = append(handlers, &handlerEntry{name: name})
	return handlers[len(handlers)-1]
}

// commonHandlers emits those that use no vectors.
func commonHandlers() {
	function("runSteps", "(m *Machine)")
	ctx.Load(ctx.Param("m"), machine)
	ctx.MOVQ(firstStep, step)
	ctx.MOVQ(vField, vgprs)
	ctx.MOVQ(sField, sgprs)
	loadExec()
	dispatch()

	handler("stop")
	stop()
	handler("load_exec")
	loadExec()
	nextStep()
	handler("every_lane")
	ctx.MOVQ(allLanes, exec)
	nextStep()
	scalarHandlers()
	laneHandlers()
	branchHandlers()
}

// dispatch goes to the handler of the step.
func dispatch() { jump(at(step, 0)) }

// jump leaves the function, which avo's own JMP cannot.
func jump(to operand.Mem) {
	ctx.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []operand.Op{to}, IsTerminal: true})
}

func nextStep() {
	ctx.ADDQ(imm(stepBytes), step)
	dispatch()
}

// stop returns from runSteps.
func stop() {
	ctx.MOVL(stepNote, ax.As32())
	ctx.MOVL(ax.As32(), stoppedField)
	finish()
}

// locate puts the address of one of the step's operands in a register.
func locate(i int, registers, into reg.GPPhysical) operand.Mem {
	ctx.MOVBQSX(at(step, 40+i), into)
	ctx.ANDQ(registers, into)
	ctx.ADDQ(stepOperand(i), into)
	return at(into, 0)
}

// loadPair reads two scalar registers, and changes ax. One wide load would stall after two narrow stores.
func loadPair(from operand.Mem, into reg.GPPhysical) {
	ctx.MOVL(from.Offset(4), ax.As32())
	ctx.MOVL(from, into.As32())
	ctx.SHLQ(imm(32), ax)
	ctx.ORQ(ax, into)
}

func loadExec() {
	loadPair(execRegister, exec)
	ctx.ANDQ(allLanes, exec)
}

// withHandlerTable makes the handlers private to the file, as Go cannot call them, and lists their addresses.
func withHandlerTable(text []byte) []byte {
	text = regexp.MustCompile(`TEXT ·(step[A-Z]\w*)`).ReplaceAll(text, []byte("TEXT $1<>"))
	text = append(text, '\n')
	for i, h := range handlers {
		text = fmt.Appendf(text, "DATA ·handlers+%d(SB)/8, $%s<>(SB)\n", 8*i, handlerSymbol(h.name))
	}
	return fmt.Appendf(text, "GLOBL ·handlers(SB), RODATA, $%d\n", 8*len(handlers))
}

// handlerIndex returns the Go that finds them by name.
func handlerIndex() *bytes.Buffer {
	var b bytes.Buffer
	fmt.Fprintf(&b, "\nvar handlers [%d]uintptr\n\nfunc findHandler(name string) Handler {\nswitch name {\n", len(handlers))
	for i, h := range handlers {
		fmt.Fprintf(&b, "case %q:\nreturn Handler{handlers[%d], %t, %t, %t}\n", h.name, i, h.readsMask, h.writesMask, h.keepsResult)
	}
	b.WriteString("}\nreturn Handler{}\n}\n")
	return &b
}
