package isa

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

func (p *printer) scalarOffsetText() string {
	offset := fmt.Sprintf("%#x", p.Offset)
	if p.Target.Major() == 7 {
		offset = fmt.Sprintf("%#x", max(uint32(p.Offset)/4, p.literal))
	}
	if !p.SOffset.Present() {
		if p.Target.rdna() && p.Offset == 0 && p.Target.Major() < 12 {
			return "null"
		}
		return offset
	}
	register := p.valueText(p.SOffset, 0)
	if p.Offset != 0 || p.flag(encoding.OffsetIsImm) || p.Target.Major() >= 12 {
		return register + " offset:" + offset
	}
	return register
}

func (p *printer) printMemoryModifiers() {
	if p.Format == MTBUF {
		p.printBufferFormat()
	}
	p.word(p.IdxEn, "idxen")
	p.word(p.OffEn, "offen")
	p.word(p.Addr64, "addr64")
	switch {
	case p.Format == SMEM:
	case p.Op.Is(TwoOffsets):
		p.number("offset0", p.Offset)
		p.number("offset1", p.Offset1)
	case p.Op.Name == "ds_swizzle_b32" && p.Offset != 0:
		p.WriteString(" offset:" + p.Target.swizzleText(uint32(p.Offset)))
	default:
		p.number("offset", p.Offset)
	}
	storesLDS := p.Op.Name == "buffer_store_lds_dword"
	p.word(storesLDS, "lds")
	p.printCachePolicy()
	p.word(p.flag(encoding.LDS) && !storesLDS, "lds")
	p.word(p.GDS, "gds")
	p.word(p.TFE, "tfe")
}

// temporalHintText names gfx12's TH field.
func (p *printer) temporalHintText() string {
	const cascade, deviceScope, systemScope = 4, 2, 3
	stores := strings.Contains(p.Op.Name, "_store")
	switch atomic := p.Op.Is(Atomic); {
	case atomic && p.TH >= cascade && p.Scope < deviceScope:
		return fmt.Sprintf("TH_ATOMIC_%#x", p.TH)
	case !atomic && !stores && p.TH == 7:
		return fmt.Sprintf("%#x", p.TH)
	case atomic:
		return "TH_ATOMIC_" + [...]string{"", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RT", "CASCADE_NT", "CASCADE_NT"}[p.TH]
	}
	kind, names := "TH_LOAD_", [...]string{"", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "NT_WB"}
	if stores {
		kind, names[3] = "TH_STORE_", "WB"
	}
	if p.Scope == systemScope {
		names[3] = "BYPASS"
	}
	return kind + names[p.TH]
}

func (p *printer) printCachePolicy() {
	if p.layout.Has(encoding.TH) {
		p.word(p.TH != 0, "th:"+p.temporalHintText())
		p.word(p.Scope != 0, "scope:SCOPE_"+[...]string{"CU", "SE", "DEV", "SYS"}[p.Scope])
		return
	}
	names := [...]string{"glc", "slc", "dlc", "scc"}
	if p.Target.Features().Memory.ScopeBits && p.Format != SMEM {
		names = [...]string{"sc0", "nt", "", "sc1"}
	}
	for i, set := range [...]bool{p.GLC, p.SLC, p.DLC, p.SC1} {
		p.word(set, names[i])
	}
}

func (t Target) swizzleText(pattern uint32) string {
	and := pattern & 31
	or := pattern >> 5 & 31
	xor := pattern >> 10 & 31
	switch group := 32 - and; {
	case pattern >= 0xe000 && t.Major() >= 9:
		return fmt.Sprintf("swizzle(FFT,%d)", and)
	case pattern >= 0xc000 && t.Major() >= 9:
		return fmt.Sprintf("swizzle(ROTATE,%d,%d)", xor&1, or)
	case pattern&0xff00 == 0x8000:
		return fmt.Sprintf("swizzle(QUAD_PERM,%d,%d,%d,%d)", pattern&3, pattern>>2&3, pattern>>4&3, pattern>>6&3)
	case pattern&0x8000 != 0:
		return fmt.Sprint(pattern)
	case and == 31 && or == 0 && bits.OnesCount32(xor) == 1:
		return fmt.Sprintf("swizzle(SWAP,%d)", xor)
	case and == 31 && or == 0 && xor > 0 && bits.OnesCount32(xor+1) == 1:
		return fmt.Sprintf("swizzle(REVERSE,%d)", xor+1)
	case group > 1 && bits.OnesCount32(group) == 1 && or < group && xor == 0:
		return fmt.Sprintf("swizzle(BROADCAST,%d,%d)", group, or)
	}
	// Each bit of the lane number is cleared, preserved, inverted or set.
	ofZero, ofOne := or^xor, (and|or)^xor
	var mask []byte
	for i := 4; i >= 0; i-- {
		mask = append(mask, "0pi1"[ofZero>>i&1<<1|ofOne>>i&1])
	}
	return fmt.Sprintf("swizzle(BITMASK_PERM,%q)", mask)
}

var (
	dataFormatNames = [16]string{"INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2",
		"2_10_10_10", "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15"}
	numberFormatNames = [8]string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}

	// RDNA numbers the pairs of data and number format that exist, in order from 1. These have a
	// bit for each number format of each data format.
	gfx10Formats = [16]uint8{0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0}
	gfx11Formats = [16]uint8{0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0}
)

// SplitBufferFormat returns the data format (dfmt) and number format (nfmt), numbered as before
// RDNA, of an [Inst.BufFormat] or a descriptor's unified format. The data format is 0 if invalid.
func (t Target) SplitBufferFormat(format uint8) (data, number uint8) {
	if !t.rdna() {
		return format & 15, format >> 4 & 7
	}
	exists := &gfx10Formats
	if t.Major() >= 11 {
		exists = &gfx11Formats
	}
	n := uint8(0)
	for data := range uint8(len(exists)) {
		for numbers := exists[data]; numbers != 0; numbers &= numbers - 1 {
			n++
			if n == format {
				return data, uint8(bits.TrailingZeros8(numbers))
			}
		}
	}
	return 0, 0
}

func (p *printer) printBufferFormat() {
	data, number := p.Target.SplitBufferFormat(p.BufFormat)
	dataName, numberName := dataFormatNames[data], numberFormatNames[number]
	if p.Target.Major() == 7 && number == 6 {
		numberName = "SNORM_OGL"
	}
	switch {
	case p.BufFormat == 1: // the default: 8-bit, normalised
	case p.Target.rdna() && p.BufFormat == 0:
		p.WriteString(" format:[BUF_FMT_INVALID]")
	case p.Target.rdna() && data == 0:
		p.printf(" format:%d", p.BufFormat)
	case p.Target.rdna():
		p.printf(" format:[BUF_FMT_%s_%s]", dataName, numberName)
	case data == 1:
		p.printf(" format:[BUF_NUM_FORMAT_%s]", numberName)
	case number == 0:
		p.printf(" format:[BUF_DATA_FORMAT_%s]", dataName)
	default:
		p.printf(" format:[BUF_DATA_FORMAT_%s,BUF_NUM_FORMAT_%s]", dataName, numberName)
	}
}

func (p *printer) imageAddressText() string {
	text := p.valueText(p.Addr, 0)
	if !p.flag(encoding.NSA) && (!p.layout.Has(encoding.MoreAddrs) || len(p.imageAddresses()) == 1) {
		return text
	}
	names := []string{text}
	for i, count := range p.imageAddresses()[1:] {
		names = append(names, registerText("v", Reg(p.moreAddrs[i]), count))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (p *printer) printImageModifiers() {
	if p.tracesRay() {
		p.word(p.flag(encoding.A16), "a16")
		return
	}
	if mask := p.modifier(encoding.DMask); mask != 0 {
		p.printf(" dmask:%#x", mask)
	}
	p.word(p.uses(encoding.Dim) != 0, "dim:SQ_RSRC_IMG_"+imageDims[p.modifier(encoding.Dim)].name)
	p.word(p.flag(encoding.Unorm), "unorm")
	p.printCachePolicy()
	p.word(p.flag(encoding.R128), "r128")
	p.word(p.flag(encoding.A16), "a16")
	p.word(p.TFE, "tfe")
	p.word(p.flag(encoding.LWE), "lwe")
	p.word(p.flag(encoding.DA), "da")
	p.word(p.flag(encoding.D16), "d16")
}

func (p *printer) printExport() {
	p.WriteString(" " + p.Target.exportTargetText(p.modifier(encoding.ExportTarget)))
	separator := " "
	for _, o := range [...]Operand{p.Src[0], p.Src[1], p.Src[2], p.Data} {
		p.WriteString(separator + p.valueText(o, 0))
		separator = ", "
	}
	p.word(p.flag(encoding.Done), "done")
	p.word(p.flag(encoding.Compr), "compr")
	p.word(p.flag(encoding.VM), "vm")
	p.word(p.flag(encoding.RowEn), "row_en")
}

func (t Target) exportTargetText(id uint32) string {
	switch gfx11 := t.Major() >= 11; {
	case id < 8:
		return fmt.Sprint("mrt", id)
	case id == 8:
		return "mrtz"
	case id == 9 && !gfx11:
		return "null"
	case id >= 12 && id < 16, id == 16 && t.rdna():
		return fmt.Sprint("pos", id-12)
	case id == 20 && t.rdna():
		return "prim"
	case (id == 21 || id == 22) && gfx11:
		return fmt.Sprint("dual_src_blend", id-21)
	case id >= 32 && !gfx11:
		return fmt.Sprint("param", id-32)
	}
	return fmt.Sprint("invalid_target_", id)
}
