package isa

import "errors"

// The reasons why Decode fails.
var (
	ErrTruncated = errors.New("truncated instruction")
	ErrUnknown   = errors.New("unknown instruction")
)

// Decode decodes the instruction at the start of code, for waves of waveSize lanes. Its error
// wraps [ErrTruncated] if code ends within the instruction, and otherwise [ErrUnknown].
func Decode(t Target, waveSize int, code []byte) (Inst, error) {
	return Inst{}, ErrUnknown
}

// Opcodes lists a target's opcodes, sorted by name.
func Opcodes(t Target) []*Opcode { return nil }

// String returns the instruction as LLVM prints it.
func (in Inst) String() string { return in.Op.Name }
