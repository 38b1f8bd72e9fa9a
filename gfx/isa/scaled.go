package isa

import (
	"encoding/binary"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// A block-scaled product is encoded as two instructions: loadScale, and then a product of small floats.
const loadScale = "v_mfma_ld_scale_b32"

// scaledOpcodes has the opcode of each such pair, by the name of its product.
var scaledOpcodes = map[string]*Opcode{
	"v_mfma_f32_16x16x128_f8f6f4": {"v_mfma_scale_f32_16x16x128_f8f6f4", "v_mfma_scale_f32_16x16x128_f8f6f4", VOP3P, Matrix},
	"v_mfma_f32_32x32x64_f8f6f4":  {"v_mfma_scale_f32_32x32x64_f8f6f4", "v_mfma_scale_f32_32x32x64_f8f6f4", VOP3P, Matrix},
}

// choosesFormats reports whether CBSZ and BLGP name the formats of A and B.
func (in *Inst) choosesFormats() bool { return strings.HasSuffix(in.Op.Name, "_f8f6f4") }

// fitFactors gives A and B the registers that their formats take: 32 items of 8, 6 or 4 bits.
func (d *decoder) fitFactors() {
	registers := [8]uint8{8, 8, 6, 6, 4, 8, 8, 8}
	d.Src[0].Count, d.Src[1].Count = registers[d.CBSZ], registers[d.BLGP]
}

// joinScaled makes one instruction of loadScale and a product that follows it.
func (d *decoder) joinScaled(set *encoding.Set) {
	const half = 8
	if len(d.code) < 2*half {
		return
	}
	product := decoder{Inst: Inst{Target: d.Target, WaveSize: d.WaveSize}, code: d.code[half:]}
	product.words = encoding.Words{binary.LittleEndian.Uint32(product.code), binary.LittleEndian.Uint32(product.code[4:])}
	layout := set.Layouts[encoding.VOP3P][encoding.Plain]
	if set.Identify(&product.words) != layout {
		return
	}
	product.words = layout.Set(product.words, encoding.OpSel, 0) // a bit of ABID repeats that there are scales
	product.decode(layout)
	if product.problem != "" || scaledOpcodes[product.Op.Name] == nil {
		return
	}
	for i, scale := range [...]*Operand{&product.Data, &product.Data1} {
		*scale = d.Src[i]
		scale.Sel = Byte0 + Select(d.OpSel>>i&1|d.OpSelHi>>i&1<<1)
		product.scaleCodes[i] = uint16(d.field(encoding.Src0 + encoding.Field(i)))
	}
	product.Op, product.Size = scaledOpcodes[product.Op.Name], 2*half
	d.Inst = product.Inst
}

func (p *printer) printScales() {
	var low, high uint8
	for i, scale := range [...]Operand{p.Data, p.Data1} {
		p.WriteString(", " + p.valueText(scale, uint32(p.scaleCodes[i])))
		which := uint8(scale.Sel - Byte0)
		low, high = low|which&1<<i, high|which>>1<<i
	}
	p.bitList("op_sel", low, 0, 3)
	p.bitList("op_sel_hi", high, 7, 3)
}
