package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// gfx7Relatives makes, from a later target's mnemonic, that of a gfx7 instruction with the same
// operands. LLVM rejects the guesses that do not exist.
var gfx7Relatives = []rewrite{
	rule(`^v_cmp(x?_.*_f(32|64))$`, "v_cmps$1"),
	rule(`^v_(add|sub|subrev)_u32$`, "v_${1}_i32"),
	rule(`^v_(lshl|lshr|ashr)rev_(.32)$`, "v_${1}_$2"),
	rule(`^v_(rcp|rsq|log)_(f32|f64)$`, "v_${1}_clamp_$2"),
	rule(`^v_(rcp|rsq|min|max|mac)_f32$`, "v_${1}_legacy_f32"),
	rule(`^v_ldexp_f64$`, "v_lshl_b64"),
	rule(`^v_ldexp_f64$`, "v_lshr_b64"),
	rule(`^v_ldexp_f64$`, "v_ashr_i64"),
	rule(`^v_mul_lo_u32$`, "v_mul_lo_i32"),
	rule(`^image_atomic_add$`, "image_atomic_rsub"),
}

// sample returns a form's text under another mnemonic, with operands that any target accepts.
func (f *form) sample(mnemonic string, edit func(field encoding.Field, operand string) string) string {
	var operands []string
	for i, s := range f.text.operands {
		if i >= len(f.operands) {
			return f.text.whole
		}
		o := f.operands[i]
		if o.syntax == "asRegister" && s != "off" {
			file := "s"
			if o.accepts&encoding.AcceptVGPR != 0 {
				file = "v"
			} else if o.accepts&encoding.AcceptAGPR != 0 {
				file = "a"
			}
			first := i * 32
			if file == "s" {
				first = i * 16
			}
			s = fmt.Sprintf("%s[%d:%d]", file, first, first+o.count-1)
		}
		if f.text.name == "v_writelane_b32" && o.field == encoding.Src1 {
			s = "1" // an instruction may read only one SGPR
		}
		if edit != nil {
			s = edit(o.field, s)
		}
		operands = append(operands, s)
	}
	modifiers := f.text.modifiers
	if strings.Contains(mnemonic, "cmpswap") {
		modifiers = strings.Replace(modifiers, "dmask:0x1", "dmask:0x3", 1)
	}
	return mnemonic + " " + strings.Join(operands, ", ") + " " + modifiers
}

var laterImageModifiers = regexp.MustCompile(` ?dim:\w+`)

// learnByAssembling finds the instructions of donors, and their relatives, that t has too.
func (t *target) learnByAssembling(donors ...*target) error {
	type candidate struct {
		donor *form
		name  string
	}
	var candidates []candidate
	var lines []string
	for _, donor := range donors {
		for _, f := range donor.forms {
			if f.layout.Variant != encoding.Plain {
				continue
			}
			names := []string{f.text.name}
			for _, r := range gfx7Relatives {
				if name, ok := r.apply(f.text.name); ok {
					names = append(names, name)
				}
			}
			for _, name := range names {
				// Some instructions that were 64-bit only from gfx8 on have both encodings here.
				suffixes := []string{f.text.suffix}
				if f.layout.Format == encoding.VOP3 {
					suffixes = []string{"", "_e64"}
				}
				for _, suffix := range suffixes {
					candidates = append(candidates, candidate{f, name})
					lines = append(lines, laterImageModifiers.ReplaceAllString(f.sample(name+suffix, nil), ""))
				}
			}
		}
	}
	assembled, err := t.tool(64).Assemble(lines)
	if err != nil {
		return err
	}
	set := t.generation.Set()
	found := map[string]*form{}
	for i, a := range assembled {
		if a.Code == nil {
			continue
		}
		donor := candidates[i].donor
		f := &form{text: parse(a.Text), operands: slices.Clone(donor.operands)}
		copy(f.base[:], a.Code)
		f.layout = set.Identify(&f.base)
		f.code = f.layout.Get(&f.base, encoding.Opcode)
		key := fmt.Sprintf("%02d %04d", f.layout.Format, f.code)
		if found[key] == nil && f.text.name == candidates[i].name && f.adopt(donor) {
			found[key] = f
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		t.forms = append(t.forms, found[key])
	}
	return t.learnVOP3Modifiers()
}

// adopt fits a donor's operands and modifiers to f's layout, if it can.
func (f *form) adopt(donor *form) bool {
	shortened := donor.layout.Format == encoding.VOP3 && f.layout.Format == encoding.VOP2
	if f.layout.Format != donor.layout.Format && !shortened {
		return false
	}
	for i := range f.operands {
		o := &f.operands[i]
		switch {
		case f.layout.Format == encoding.VOP3:
			o.accepts &^= encoding.AcceptLiteral | encoding.NegIsSext
		case shortened && o.field == encoding.Src0 && o.accepts&encoding.AcceptInline != 0:
			o.accepts |= encoding.AcceptLiteral
		case shortened && o.field == encoding.Src1 && o.accepts&encoding.AcceptVGPR != 0:
			o.accepts = encoding.AcceptVGPR
		}
	}
	if f.layout.Format == encoding.VOP3 {
		return true
	}
	for field := encoding.Attr + 1; field < encoding.Fields; field++ {
		like := field
		if field == encoding.Addr64 {
			like = encoding.OffEn
		}
		mask := f.layout.Fields[field].Mask(^uint32(0))
		if donor.layout.Get(&donor.used, like) != 0 || !donor.layout.Has(like) {
			f.used = f.used.Or(mask)
		} else if donor.layout.Get(&donor.fixed, like) != 0 {
			f.fixed = f.fixed.Or(mask)
		}
	}
	return true
}

// learnVOP3Modifiers writes each modifier on each VOP3 instruction, and sees which bit it sets.
func (t *target) learnVOP3Modifiers() error {
	var forms []*form
	var lines []string
	for _, f := range t.forms {
		if f.layout.Format != encoding.VOP3 {
			continue
		}
		mnemonic := f.text.name + f.text.suffix
		plain := f.sample(mnemonic, nil)
		tries := []string{plain + " clamp", plain + " mul:2", plain + " mul:4"}
		for _, source := range []encoding.Field{encoding.Src0, encoding.Src1, encoding.Src2} {
			for _, pattern := range []string{"-%s", "|%s|"} {
				tries = append(tries, f.sample(mnemonic, func(field encoding.Field, s string) string {
					if field == source {
						return fmt.Sprintf(pattern, s)
					}
					return s
				}))
			}
		}
		for _, line := range tries {
			forms, lines = append(forms, f), append(lines, line)
		}
	}
	assembled, err := t.tool(64).Assemble(lines)
	for i, a := range assembled {
		if f := forms[i]; len(a.Code) == 2 {
			f.used = f.used.Or(f.base.Xor(encoding.Words{a.Code[0], a.Code[1]}))
		}
	}
	return err
}
