package isa

import (
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

//go:generate go run ./internal/gen
//go:generate go run ./internal/coverage ../../docs/coverage.md

// table has a target's opcodes, by format and opcode field.
type table [encoding.Formats][]row

// row has an index into opcodes and then, for each variant, one into forms. Zero means absent.
type row [1 + encoding.Variants]uint16

func (t *table) lookUp(l *encoding.Layout, w *encoding.Words) (*Opcode, *form) {
	rows, code := t[l.Format], l.Get(w, encoding.Opcode)
	if int(code) >= len(rows) || rows[code][1+l.Variant] == 0 {
		return nil, nil
	}
	return &opcodes[rows[code][0]], &forms[rows[code][1+l.Variant]]
}

// Opcodes lists a target's opcodes, sorted by name.
func Opcodes(t Target) []*Opcode {
	var all []*Opcode
	for _, rows := range t.info().table {
		for _, r := range rows {
			if r[0] != 0 {
				all = append(all, &opcodes[r[0]])
			}
			if scaled := scaledOpcodes[opcodes[r[0]].Name]; scaled != nil {
				all = append(all, scaled)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Opcode) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all)
}

// form is the operands and modifiers that an opcode has in one layout.
type form struct {
	suffix   string // of the mnemonic
	opSelLen uint8  // how many elements op_sel prints
	// Modifier bits are used, or must equal fixedValue, or mean nothing.
	used, fixed, fixedValue encoding.Words
	operands                []operandForm // in printed order
}

type operandForm struct {
	field   encoding.Field
	syntax  syntax
	role    role
	typ     Type
	count   uint8 // in wave64
	accepts encoding.Accepts
}

// syntax is the way an operand is written.
type syntax uint8

const (
	asRegister syntax = iota // or a constant in its place
	asVCC                    // implicit
	asLiteral                // always follows the instruction
	asScalarOffset
	asLength // the soffset of a prefetch
	asSmall  // decimal up to 64, then hexadecimal
	asDecimal
	asOptional // decimal, left out if zero
	asHex
	asWaitcnt
	asDepctr
	asDelay
	asHWReg
	asMessage
	asGPRIndex
	asVersion
	asAttr
	asSlot
)

// role is the member of Inst that receives an operand.
type role uint8

const (
	toSrc0 role = iota
	toSrc1
	toSrc2
	toDst
	toSDst
	toAddr
	toData
	toData1
	toBase
	toSOffset
	toSampler
	toImm
)

func (in *Inst) operand(r role) *Operand {
	switch r {
	case toDst:
		return &in.Dst
	case toSDst:
		return &in.SDst
	case toAddr:
		return &in.Addr
	case toData:
		return &in.Data
	case toData1, toSampler:
		return &in.Data1
	case toBase:
		return &in.Base
	case toSOffset:
		return &in.SOffset
	}
	return &in.Src[r]
}
