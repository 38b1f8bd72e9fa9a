package isa

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strings"
)

// Line is one line of a listing: an instruction, or bytes that are not one.
type Line struct {
	Address uint64
	Bytes   []byte
	Inst    Inst
	Err     error // why Bytes do not decode
}

// Disassemble lists code that starts at address. Where decoding fails it yields one dword, with
// the error, and goes on.
func Disassemble(t Target, waveSize int, code []byte, address uint64) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for at := 0; at < len(code); {
			in, err := Decode(t, waveSize, code[at:])
			end := min(at+max(in.Size, 4), len(code))
			if !yield(Line{Address: address + uint64(at), Bytes: code[at:end], Inst: in, Err: err}) {
				return
			}
			at = end
		}
	}
}

// Text returns the line as the assembler takes it: the instruction, or a data directive.
func (l Line) Text() string {
	switch {
	case l.Err == nil:
		return l.Inst.String()
	case len(l.Bytes) == 4:
		return fmt.Sprintf(".long 0x%08x", binary.LittleEndian.Uint32(l.Bytes))
	}
	return ".byte " + strings.ReplaceAll(fmt.Sprintf("% #x", l.Bytes), " ", ", ")
}

// String returns the text, then a comment with the address, the encoding and where a branch goes.
func (l Line) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%-58s // %012X:", l.Text(), l.Address)
	for rest := l.Bytes; len(rest) >= 4; rest = rest[4:] {
		fmt.Fprintf(&out, " %08X", binary.LittleEndian.Uint32(rest))
	}
	if l.Err == nil {
		if target, ok := l.Inst.BranchTarget(l.Address); ok {
			fmt.Fprintf(&out, " -> %012X", target)
		}
	}
	return out.String()
}
