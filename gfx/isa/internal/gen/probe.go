package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
	"github.com/gfxsim/gfxsim/gfx/isa/internal/llvmmc"
)

// form is an opcode in one layout.
type form struct {
	layout *encoding.Layout
	code   uint32
	base   encoding.Words // an encoding that LLVM accepts
	text   text           // what it prints for base

	operands []operand
	// Modifier bits that show in the text, and those that must be as in base.
	used, fixed encoding.Words
	opSelLen    int
}

// operand is one of a form's printed operands. Its strings name constants of package isa.
type operand struct {
	field   encoding.Field
	syntax  string
	count   int
	accepts encoding.Accepts
}

const (
	// trailer follows each probe. It is either read as a literal or printed as an s_nop.
	trailer = 0xbf801234
	// marker is a register number that is aligned for any width.
	marker = 40
	// immediateMarker prints differently in each of the styles of immediate.
	immediateMarker = 0x8123
)

// probe is an encoding of a form, and what LLVM made of it.
type probe struct {
	form  *form
	words encoding.Words
	field encoding.Field
	value uint32 // an operand field's value, or the bits of a modifier field under test
	valid bool
	text  text
}

// ask disassembles probes: in wave64, except for VOPD, which exists only in wave32.
func (t *target) ask(probes []probe) error {
	var single, dual []*probe
	for i := range probes {
		if p := &probes[i]; p.form.layout.Format == encoding.VOPD {
			dual = append(dual, p)
		} else {
			single = append(single, p)
		}
	}
	return errors.Join(disassemble(t.tool(64), single), disassemble(t.tool(32), dual))
}

func disassemble(tool llvmmc.Tool, probes []*probe) error {
	codes := make([][]uint32, len(probes))
	for i, p := range probes {
		codes[i] = append(p.words[:p.form.layout.Size:p.form.layout.Size], trailer)
	}
	answers, err := tool.Disassemble(codes)
	if err != nil {
		return err
	}
	for i, lines := range answers {
		p := probes[i]
		l := p.form.layout
		trailerSeen := len(lines) == 2 && strings.HasPrefix(lines[1], "s_nop")
		extended := l.Variant != encoding.Plain && l.Format != encoding.VOPD
		p.valid = trailerSeen || len(lines) == 1 && !extended
		if !p.valid {
			continue
		}
		line, second, _ := strings.Cut(lines[0], " :: ")
		if l.Variant == encoding.SecondHalf {
			line = second
		}
		p.text = parse(line)
	}
	return nil
}

// seeds returns the encodings of an opcode to try, since some fields of some opcodes may not be zero.
func seeds(set *encoding.Set, l *encoding.Layout, code uint32) []encoding.Words {
	w := l.Set(l.Match, encoding.Opcode, code)
	if set.Identify(&w) != l && l.Variant != encoding.SecondHalf {
		return nil // the opcode is another format's prefix
	}
	for f, v := range map[encoding.Field]uint32{encoding.OpSelHi: 7, encoding.DMask: 1, encoding.OffsetIsImm: 1} {
		w = l.Set(w, f, v)
	}
	all := []encoding.Words{w}
	also := func(f encoding.Field, v uint32) {
		for _, w := range all {
			if next := l.Set(w, f, v); !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	switch l.Format {
	case encoding.VOP1, encoding.VOP2:
		also(encoding.Src0, encoding.SrcVGPR)
		also(encoding.DstSel, 6)
	case encoding.VOP3, encoding.VOP3P, encoding.VINTERP:
		for _, f := range []encoding.Field{encoding.Src0, encoding.Src1, encoding.Src2} {
			all = append(all, l.Set(all[len(all)-1], f, encoding.SrcVGPR))
		}
		all = append(all, l.Set(w, encoding.Dst, 126), l.Set(all[len(all)-1], encoding.OpSelHi, 0))
	case encoding.VOPD:
		const mov = 8
		other := set.Layouts[encoding.VOPD][encoding.SecondHalf-l.Variant]
		all[0] = other.Set(w, encoding.Opcode, mov)
	case encoding.SMEM:
		also(encoding.OffsetIsImm, 0)
	case encoding.DS:
		also(encoding.GDS, 1)
	case encoding.FLAT, encoding.GLOBAL, encoding.SCRATCH:
		all[0] = l.Set(l.Set(w, encoding.GLC, 1), encoding.TH, 1) // so that an atomic shows its result
		also(encoding.Base, set.Generation.NoBase())
		also(encoding.GLC, 0)
		also(encoding.TH, 0)
	case encoding.MUBUF:
		also(encoding.TH, 1)
		also(encoding.LDS, 1)
		also(encoding.GLC, 1)
	case encoding.MIMG, encoding.VSAMPLE:
		all = append(all, l.Set(l.Set(w, encoding.DMask, 15), encoding.R128, 1))
		all = append(all, l.Set(l.Set(l.Set(w, encoding.DMask, 15), encoding.Unorm, 1), encoding.R128, 1))
	}
	return all
}

// findForms adds the opcodes that LLVM knows in one variant of each format.
func (t *target) findForms(variant encoding.Variant) error {
	set := t.generation.Set()
	var probes []probe
	try := func(l *encoding.Layout, code uint32) {
		f := &form{layout: l, code: code}
		for _, w := range seeds(set, l, code) {
			probes = append(probes, probe{form: f, words: w})
		}
	}
	for format := range encoding.Formats {
		switch l := set.Layouts[format][variant]; {
		case l == nil:
		case variant == encoding.Plain || variant == encoding.SecondHalf:
			for code := range uint32(1) << l.Fields[encoding.Opcode].Width() {
				try(l, code)
			}
		default:
			for _, f := range t.forms {
				if f.layout == set.Layouts[format][encoding.Plain] {
					try(l, f.code)
				}
			}
		}
	}
	if err := t.ask(probes); err != nil {
		return err
	}
	for _, p := range probes {
		// LLVM prints DPP of 64 bits on targets that have none.
		wideDPP := variant == encoding.DPP16 && p.form.layout.Format == encoding.VOP1 && strings.Contains(p.text.name, "64")
		if f := p.form; p.valid && f.text.name == "" && (!wideDPP || t.generation.UnifiedAGPRs()) {
			f.base, f.text = p.words, p.text
			t.forms = append(t.forms, f)
		}
	}
	return nil
}

func (t *target) learnByDisassembling() error {
	for variant := range encoding.Variants {
		if err := t.findForms(variant); err != nil {
			return err
		}
	}
	var probes []probe
	for _, f := range t.forms {
		f.operands = make([]operand, len(f.text.operands))
		probes = append(probes, f.operandProbes(t.generation)...)
	}
	if err := t.ask(probes); err != nil {
		return err
	}
	for _, p := range probes {
		p.form.learnOperand(p)
	}
	probes = nil
	for _, f := range t.forms {
		if err := f.explainRest(); err != nil {
			return fmt.Errorf("%s: %s: %w", t.name, f.text.whole, err)
		}
		probes = append(probes, probe{form: f, words: f.withVectorSources()})
	}
	if err := t.ask(probes); err != nil {
		return err
	}
	rebased := probes
	probes = nil
	for _, p := range rebased {
		if !p.valid {
			return fmt.Errorf("%s: %s: rejected with vector sources", t.name, p.form.text.whole)
		}
		p.form.base, p.form.text = p.words, p.text
		probes = append(probes, p.form.modifierProbes()...)
	}
	if err := t.ask(probes); err != nil {
		return err
	}
	for _, p := range probes {
		p.form.learnModifier(p)
	}
	return nil
}

func (f *form) operandProbes(g encoding.Generation) []probe {
	var probes []probe
	for field := range encoding.Fields {
		if !field.IsOperand() || !f.layout.Has(field) || f.layout.Format == encoding.EXP {
			continue
		}
		values := []uint32{marker}
		source := field >= encoding.Src0 && field <= encoding.Src2
		switch width := f.layout.Fields[field].Width(); {
		case field == encoding.Imm:
			values = []uint32{immediateMarker}
		case field == encoding.Data && countsInData.MatchString(f.text.name):
			values = []uint32{5}
		case width == 9:
			values = []uint32{encoding.SrcVGPR + marker, marker, encoding.SrcZero + 1, encoding.SrcLiteral}
		case field == encoding.SOffset || source && f.layout.Format <= encoding.SOPC:
			values = []uint32{marker, encoding.SrcZero + 1, encoding.SrcLiteral}
		}
		for _, v := range values {
			if v == encoding.SrcLiteral && (!g.AllowsLiteral(f.layout) || strings.Contains(f.text.name, "_barrier_")) {
				continue // LLVM crashes on it
			}
			probes = append(probes, probe{form: f, words: f.layout.Set(f.base, field, v), field: field, value: v})
		}
	}
	return probes
}

// immediateSyntaxes tells the kind of an operand that is not a register from how its text starts.
var immediateSyntaxes = [][2]string{
	{"hwreg(", "asHWReg"}, {"sendmsg(", "asMessage"}, {"gpr_idx(", "asGPRIndex"}, {"attr", "asAttr"},
	{"invalid_param", "asSlot"}, {"vmcnt", "asWaitcnt"}, {"instid", "asDelay"}, {"0x8123", "asHex"}, {"33059", "asDecimal"},
}

// namedSyntaxes has the immediates whose marker prints like a plain number.
var namedSyntaxes = map[string]string{
	"s_sendmsg": "asMessage", "s_sendmsghalt": "asMessage", "s_waitcnt_depctr": "asDepctr", "s_version": "asVersion",
	"s_endpgm": "asOptional", "s_wait_alu": "asDepctr",
}

// countsInData matches the scalar memory instructions whose data field holds a small number.
var countsInData = regexp.MustCompile(`^s_(atc_probe|(buffer_)?prefetch_)`)

var readsMask = regexp.MustCompile(`^v_(cndmask_|(addc|subb|subbrev)_|.*_co_ci_)`)

func (f *form) learnOperand(p probe) {
	if !p.valid || p.text.name != f.text.name {
		return
	}
	if p.field == encoding.Imm && len(f.operands) == 0 && len(p.text.operands) == 1 {
		f.operands = make([]operand, 1) // printed only when it is not zero
	}
	for i, got := range p.text.operands[:min(len(p.text.operands), len(f.operands))] {
		o := &f.operands[i]
		if i < len(f.text.operands) && got == f.text.operands[i] || o.field != encoding.NoField && o.field != p.field {
			continue
		}
		file, count := register(got)
		switch {
		case strings.Contains(got, "!") || o.syntax != "" && o.syntax != "asRegister":
		case p.field == encoding.SDst && file != "s": // it changed op_sel, which lies in the same bits
		case file == "v" && p.field == encoding.Src2 && readsMask.MatchString(f.text.name): // LLVM prints it, but does not assemble it
		case file != "":
			if halfPattern.MatchString(got) {
				o.accepts |= encoding.NamesHalf
			}
			o.field = p.field
			o.syntax = "asRegister"
			o.count = count
			o.accepts |= map[string]encoding.Accepts{"s": encoding.AcceptSGPR, "v": encoding.AcceptVGPR, "a": encoding.AcceptAGPR}[file]
		case o.syntax != "" && got == "1":
			o.accepts |= encoding.AcceptInline
		case o.syntax != "" && p.value == encoding.SrcLiteral && strings.HasSuffix(got, "1234"):
			o.accepts |= encoding.AcceptLiteral
		case o.syntax == "" && (p.field != encoding.SDst):
			o.syntax = namedSyntaxes[f.text.name]
			if strings.HasPrefix(f.text.name, "s_sendmsg_rtn") {
				o.syntax = "asMessage"
			}
			if f.text.name == "s_set_gpr_idx_on" || f.text.name == "s_set_gpr_idx_mode" {
				o.syntax = "asGPRIndex"
			}
			if countsInData.MatchString(f.text.name) && p.field == encoding.Data {
				o.syntax = "asSmall"
			}
			for _, s := range immediateSyntaxes {
				if o.syntax == "" && strings.HasPrefix(got, s[0]) {
					o.syntax = s[1]
				}
			}
			if o.syntax == "asHex" && f.text.operands[i] == "0" {
				o.syntax = "asSmall"
			}
			if o.syntax != "" {
				o.field = p.field
			}
		}
	}
}

// explainRest accounts for the operands that no field changed.
func (f *form) explainRest() error {
	if f.layout.Format == encoding.EXP {
		f.operands = nil
	}
	for i := range f.operands {
		o := &f.operands[i]
		if o.syntax != "" {
			continue
		}
		switch got := f.text.operands[i]; {
		case got == "vcc":
			*o = operand{syntax: "asVCC", count: 2}
		case strings.HasSuffix(got, "1234"):
			*o = operand{syntax: "asLiteral", count: 1}
		case f.layout.Format == encoding.SMEM && i > 0 && f.operands[i-1].syntax == "asScalarOffset":
			*o = operand{syntax: "asLength"}
		case f.layout.Format == encoding.SMEM:
			*o = operand{syntax: "asScalarOffset"}
		case got == "off", strings.HasPrefix(got, "["): // or the list of an image's addresses
			*o = operand{field: encoding.Addr, syntax: "asRegister", count: 1, accepts: encoding.AcceptVGPR}
		default:
			return fmt.Errorf("no field explains operand %d", i)
		}
	}
	return nil
}

// withVectorSources returns base with a VGPR in each source that can be one. An invalid source
// would hide the modifiers that apply to it.
func (f *form) withVectorSources() encoding.Words {
	w := f.base
	for _, o := range f.operands {
		if o.accepts&(encoding.AcceptVGPR|encoding.AcceptAGPR) != 0 {
			w = f.layout.Set(w, o.field, encoding.SrcVGPR)
		}
	}
	return w
}

// modifierProbes flips each modifier, except where an operand of this opcode has taken its place.
func (f *form) modifierProbes() []probe {
	var taken encoding.Words
	for _, o := range f.operands {
		taken = taken.Or(f.layout.Fields[o.field].Mask(^uint32(0)))
	}
	var probes []probe
	for field := range encoding.Fields {
		bits := f.layout.Fields[field]
		if field <= encoding.Attr || !f.layout.Has(field) || bits.Mask(^uint32(0)).And(taken) != (encoding.Words{}) {
			continue
		}
		if !field.PerOperand() {
			probes = append(probes, probe{form: f, words: f.base.Xor(bits.Mask(1)), field: field, value: ^uint32(0)})
			continue
		}
		for i := range bits.Width() {
			probes = append(probes, probe{form: f, words: f.base.Xor(bits.Mask(1 << i)), field: field, value: 1 << i})
		}
	}
	return probes
}

// alwaysUsed are fields whose effect depends on others, so that flipping one alone shows nothing.
var alwaysUsed = []encoding.Field{encoding.ScalarOffset, encoding.NSA, encoding.MoreAddrs, encoding.FifthAddr, encoding.Compr, encoding.Enable,
	encoding.DPPCtrl, encoding.FetchInactive}

func (f *form) learnModifier(p probe) {
	mask := f.layout.Fields[p.field].Mask(p.value)
	switch {
	case slices.Contains(alwaysUsed, p.field):
		f.used = f.used.Or(mask)
	case !p.valid || p.text.name != f.text.name, f.text.namesHalf() && !p.text.namesHalf(): // LLVM fell back on an older form
		f.fixed = f.fixed.Or(mask)
	case p.text.whole != f.text.whole:
		f.used = f.used.Or(mask)
		if _, list, ok := strings.Cut(p.text.modifiers, "op_sel:["); ok && p.field == encoding.OpSel {
			f.opSelLen = (strings.Index(list, "]") + 1) / 2
		}
		for i, got := range p.text.operands {
			if p.field == encoding.Neg && strings.HasPrefix(got, "sext(") {
				f.operands[i].accepts |= encoding.NegIsSext
			}
		}
	}
}
