package isa

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
	"github.com/gfxsim/gfxsim/gfx/isa/internal/llvmmc"
)

// nop follows each encoding. It is valid as a literal, as image addresses, and as an instruction.
const nop = 0xbf801234

// literals include the values that print as inline constants under each operand type.
var literals = []uint32{nop, 7, 65, 0xffffffff, 0xffffffef, 0xfff0, 0x3c00, 0x3f80, 0x3118, 0x3f800000, 0x3ff00000, 0x3e22f983}

// every returns the multiples of step below end.
func every(end, step uint32) []uint32 {
	var values []uint32
	for v := uint32(0); v < end; v += step {
		values = append(values, v)
	}
	return values
}

// symbolicValues returns the values to add for an immediate that prints as names.
func symbolicValues(s syntax) []uint32 {
	switch s {
	case asHWReg, asGPRIndex, asSlot:
		return every(64, 1)
	case asMessage:
		return every(1<<10, 1)
	case asWaitcnt, asDepctr, asDelay, asVersion:
		return append(every(16, 1), every(1<<16, 259)...)
	}
	return nil
}

// fieldValues returns the values to try in a field.
func fieldValues(l *encoding.Layout, f encoding.Field, r *rand.Rand) []uint32 {
	width := l.Fields[f].Width()
	all := uint32(1)<<width - 1
	switch {
	case f == encoding.DPPCtrl:
		return []uint32{r.Uint32N(0x100), 0x100 + r.Uint32N(0x30), 0x130 + r.Uint32N(16), 0x140 + r.Uint32N(4),
			0x150 + r.Uint32N(16), 0x160 + r.Uint32N(16), r.Uint32N(0x200)}
	case width <= 3, f == encoding.BufFormat, f == encoding.ExportTarget:
		return every(all+1, 1)
	case f.IsOperand() && f != encoding.Imm:
		special := []uint32{102, 104, 106, 107, 108, 112, 123, 124, 125, 126, 127, 235, 238, 239, 251, 252, 253, 254}
		values := []uint32{r.Uint32N(100), special[r.IntN(len(special))], special[r.IntN(len(special))],
			128 + r.Uint32N(81), 240 + r.Uint32N(8), 248, 255, 256 + r.Uint32N(256)}
		return slices.DeleteFunc(values, func(v uint32) bool { return v > all })
	}
	return []uint32{0, 1, all, 1 << r.IntN(width), r.Uint32() & all, r.Uint32() & all, r.Uint32() & all & 0x3ff}
}

// set changes a field.
func set(l *encoding.Layout, w encoding.Words, f encoding.Field, v uint32) encoding.Words {
	if l.Variant == encoding.DPP8 && f == encoding.FetchInactive {
		return encoding.GFX11.Set().Layouts[l.Format][encoding.Plain].Set(w, encoding.Src0, encoding.SrcDPP8+v)
	}
	return l.Set(w, f, v)
}

type sample struct {
	code []uint32
	form string // the opcode and layout that it was built from
}

// samples builds encodings of every opcode in every variant, changing each field in turn: first
// from a plain encoding, then cumulatively, keeping the changes that decode.
func samples(target Target, waveSize int, seed uint64) []sample {
	r := rand.New(rand.NewPCG(seed, uint64(target)))
	var all []sample
	for _, variants := range target.info().generation.Set().Layouts {
		for _, l := range variants {
			if l == nil || l.Format == encoding.VOPD && waveSize != 32 {
				continue
			}
			for code := range uint32(1) << l.Fields[encoding.Opcode].Width() {
				w := l.Set(l.Match, encoding.Opcode, code)
				if op, f := target.info().table.lookUp(l, &w); f != nil {
					if w = l.Set(w, encoding.DMask, 1); strings.Contains(op.Name, "cmpswap") {
						w = l.Set(w, encoding.DMask, 3)
					}
					all = append(all, formSamples(target, waveSize, l, f, w, r)...)
				}
			}
		}
	}
	return all
}

func formSamples(target Target, waveSize int, l *encoding.Layout, f *form, w encoding.Words, r *rand.Rand) []sample {
	w = w.Or(f.fixedValue)
	hasBase := slices.ContainsFunc(f.operands, func(o operandForm) bool { return o.field == encoding.Base })
	if (l.Format == encoding.FLAT || l.Format == encoding.GLOBAL) && !hasBase && target.rdna() {
		w = l.Set(w, encoding.Base, target.info().generation.NoBase())
	}
	var fields []encoding.Field
	for _, o := range f.operands {
		if o.field == encoding.NoField {
			continue
		}
		fields = append(fields, o.field)
		if o.accepts&(encoding.AcceptVGPR|encoding.AcceptAGPR) != 0 {
			w = l.Set(w, o.field, encoding.SrcVGPR+8*uint32(len(fields)))
		}
	}
	if l.Format == encoding.EXP {
		fields = []encoding.Field{encoding.Src0, encoding.Src1, encoding.Src2, encoding.Data}
	}
	for field := encoding.Attr + 1; field < encoding.Fields; field++ {
		if l.Has(field) && l.Fields[field].Mask(^uint32(0)).And(f.used.Or(f.fixed)) != (encoding.Words{}) {
			fields = append(fields, field)
		}
	}
	build := func(w encoding.Words) []uint32 {
		return append(slices.Clone(w[:l.Size]), literals[r.IntN(len(literals))], nop, nop)
	}
	name := fmt.Sprintf("%v opcode %d variant %d", l.Format, l.Get(&w, encoding.Opcode), l.Variant)
	all := []sample{{build(w), name}}
	layouts, walk := target.info().generation.Set(), w
	for _, field := range fields {
		values := fieldValues(l, field, r)
		for _, o := range f.operands {
			if o.field == field {
				values = append(values, symbolicValues(o.syntax)...)
			}
		}
		for _, v := range values {
			if changed := set(l, w, field, v); changed != w && layouts.Identify(&changed) == layouts.Identify(&w) {
				all = append(all, sample{build(changed), name})
			}
		}
		changed := set(l, walk, field, values[r.IntN(len(values))])
		code := build(changed)
		if _, err := Decode(target, waveSize, llvmmc.Bytes(code)); err == nil && layouts.Identify(&changed) == layouts.Identify(&w) {
			walk = changed
			all = append(all, sample{code, name})
		}
	}
	return all
}

// strangers builds, with assorted fields, encodings of every opcode that the target's table lacks.
func strangers(target Target, seed uint64) []sample {
	r := rand.New(rand.NewPCG(seed, uint64(target)))
	layouts := target.info().generation.Set()
	var all []sample
	for _, variants := range layouts.Layouts {
		for _, l := range variants {
			if l == nil {
				continue
			}
			for code := range uint32(1) << l.Fields[encoding.Opcode].Width() {
				w := l.Set(l.Match, encoding.Opcode, code)
				if _, f := target.info().table.lookUp(l, &w); f != nil || layouts.Identify(&w) != l && l.Variant != encoding.SecondHalf {
					continue
				}
				for range 6 {
					for f := encoding.Opcode + 1; f < encoding.Fields; f++ {
						values := []uint32{0, 0, 0, 1}
						if f.IsOperand() {
							values = []uint32{0, encoding.SrcVGPR, encoding.SrcVGPR + 8}
						}
						w = set(l, w, f, values[r.IntN(len(values))])
					}
					all = append(all, sample{code: slices.Clone(w[:l.Size])})
				}
			}
		}
	}
	return all
}
