// Package rdtsc turns the spins of AMD's runtime on the time-stamp counter into calls, in which simulated time can pass.
package rdtsc

import (
	"bytes"
	"encoding/binary"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// A compiler follows rdtsc with a shift of the high half, perhaps after a few unrelated instructions.
var (
	rdtsc     = []byte{0x0f, 0x31}
	shiftHigh = []byte{0x48, 0xc1, 0xe2, 0x20} // shl $32, %rdx
	callVia   = []byte{0xff, 0x15}             // call *offset(%rip), which is as long as both
)

// ReplaceReads turns each such pair in some x86-64 code into a call, and counts them.
// The address of the function is kept at an offset from the start of the code.
func ReplaceReads(code []byte, target int) (count int) {
	callSize := len(rdtsc) + len(shiftHigh)
	for at := 0; ; at += len(rdtsc) {
		next := bytes.Index(code[at:], rdtsc)
		if next < 0 {
			return count
		}
		at += next
		if between, ok := beforeShift(code[at+len(rdtsc):]); ok {
			copy(code[at:], binary.LittleEndian.AppendUint32(slices.Clone(callVia), uint32(target-at-callSize)))
			copy(code[at+callSize:], between)
			count++
		}
	}
}

// beforeShift returns the instructions up to the shift, as they must be in order to end where it does.
// It returns false if there is none, as when the bytes of rdtsc were parts of other instructions.
func beforeShift(code []byte) (moved []byte, ok bool) {
	const mostBetween, mode = 4, 64
	for range mostBetween + 1 {
		if bytes.HasPrefix(code, shiftHigh) {
			return moved, true
		}
		in, err := x86asm.Decode(code, mode)
		if err != nil || !slices.Contains([]x86asm.Op{x86asm.MOV, x86asm.MOVSD_XMM, x86asm.LEA, x86asm.XOR, x86asm.PXOR}, in.Op) {
			break
		}
		moved = append(moved, code[:in.Len]...)
		if in.PCRel != 0 {
			offset := moved[len(moved)-in.Len+in.PCRelOff:]
			binary.LittleEndian.PutUint32(offset, binary.LittleEndian.Uint32(offset)-uint32(len(shiftHigh)))
		}
		code = code[in.Len:]
	}
	return nil, false
}
