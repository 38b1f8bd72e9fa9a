package encoding

// The layouts follow the "Microcode Formats" chapter of each of AMD's instruction set manuals.

type fields map[Field]Bits

func (l *Layout) with(fs fields) *Layout {
	for f, b := range fs {
		l.Fields[f] = b
	}
	return l
}

// add defines a format by its leading bits. It overrides any shorter prefix added before it.
func (s *Set) add(f Format, prefix string, size int, fs fields) *Layout {
	first := uint32(0)
	for i, c := range prefix {
		first |= uint32(c-'0') << (prefixBits - 1 - i)
	}
	for i := range uint32(1) << (prefixBits - len(prefix)) {
		s.byPrefix[first+i] = f
	}
	s.Layouts[f][Plain] = &Layout{Format: f, Size: size, Match: Words{first << (32 - prefixBits)}}
	return s.Layouts[f][Plain].with(fs)
}

// extend defines a variant that src0 selects, with one more dword.
func (s *Set) extend(f Format, v Variant, src0 uint32) *Layout {
	l := *s.Layouts[f][Plain]
	l.Match = l.Set(l.Match, Src0, src0)
	l.Fields[Src0] = bits(uint8(l.Size*32+7), uint8(l.Size*32))
	l.Variant = v
	l.Size++
	s.Layouts[f][v] = &l
	return &l
}

func newSet(g Generation) *Set {
	s := &Set{Generation: g}
	s.addScalar()
	s.addVector()
	s.addDS()
	if g >= GFX12 {
		s.addGFX12Memory()
	} else {
		s.addScalarMemory()
		s.addFlat()
		s.addBuffer()
		s.addImage()
	}
	s.addGraphics()
	return s
}

// gcn3 reports whether g has the numbering of gfx8 and gfx9, which gfx7 and RDNA do not share.
func (g Generation) gcn3() bool { return g >= GFX8 && g <= GFX942 }

// UnifiedAGPRs reports whether memory instructions can name AGPRs, and DPP can move 64 bits.
func (g Generation) UnifiedAGPRs() bool { return g == GFX90A || g == GFX942 }

func (s *Set) addScalar() {
	dst := bits(22, 16)
	src0 := bits(7, 0)
	src1 := bits(15, 8)
	imm := bits(15, 0)
	s.add(SOP2, "10", 1, fields{Opcode: bits(29, 23), Dst: dst, Src0: src0, Src1: src1})
	s.add(SOPK, "1011", 1, fields{Opcode: bits(27, 23), Dst: dst, Imm: imm})
	s.add(SOP1, "101111101", 1, fields{Opcode: bits(15, 8), Dst: dst, Src0: src0})
	s.add(SOPC, "101111110", 1, fields{Opcode: bits(22, 16), Src0: src0, Src1: src1})
	s.add(SOPP, "101111111", 1, fields{Opcode: bits(22, 16), Imm: imm})
}

// longOperands returns the fields that the 64-bit vector formats share.
func longOperands() fields {
	return fields{Dst: bits(7, 0), Src0: bits(40, 32), Src1: bits(49, 41), Src2: bits(58, 50),
		Neg: bits(63, 61), Clamp: bit(15)}
}

func (s *Set) addVector() {
	g := s.Generation
	dst := bits(24, 17)
	src0 := bits(8, 0)
	src1 := bits(16, 9)
	s.add(VOP2, "0", 1, fields{Opcode: bits(30, 25), Dst: dst, Src0: src0, Src1: src1})
	s.add(VOP1, "0111111", 1, fields{Opcode: bits(16, 9), Dst: dst, Src0: src0})
	s.add(VOPC, "0111110", 1, fields{Opcode: bits(24, 17), Src0: src0, Src1: src1})

	vop3Prefix, packedPrefix := "110100", "110100111"
	if g >= GFX10 {
		vop3Prefix, packedPrefix = "110101", "110011000"
	}
	vop3 := s.add(VOP3, vop3Prefix, 2, longOperands()).
		with(fields{Opcode: bits(25, 16), SDst: bits(14, 8), Abs: bits(10, 8), OMod: bits(60, 59)})
	if g == GFX7 {
		vop3.with(fields{Opcode: bits(25, 17), Clamp: bit(11)})
		return
	}
	if g >= GFX9 {
		vop3.with(fields{OpSel: bits(14, 11)})
		s.add(VOP3P, packedPrefix, 2, longOperands()).with(fields{Opcode: bits(22, 16),
			NegHi: bits(10, 8), OpSel: bits(13, 11), OpSelHi: bits(60, 59).and(14)})
	}
	for _, f := range []Format{VOP1, VOP2, VOPC} {
		s.addDPP(f).with(fields{Neg: bit(52).and(54), Abs: bit(53).and(55)})
		if g < GFX11 {
			s.addSDWA(f)
		}
	}
	if g >= GFX11 {
		s.addDPP(VOP3)
		s.addDPP(VOP3P)
		second := *s.add(VOPD, "110010", 2, fields{Opcode: bits(25, 22), Dst: bits(63, 56), Src0: src0, Src1: src1})
		second.Variant = SecondHalf
		s.Layouts[VOPD][SecondHalf] = second.with(fields{Opcode: bits(21, 17), Dst: bits(55, 49).shifted(1),
			Src0: bits(40, 32), Src1: bits(48, 41)})
	}
}

// addDPP adds a format's DPP variants and returns DPP16.
func (s *Set) addDPP(f Format) *Layout {
	plain := s.Layouts[f][Plain]
	at := uint8(plain.Size * 32)
	l := s.extend(f, DPP16, SrcDPP16).with(fields{DPPCtrl: bits(at+16, at+8), BoundCtrl: bit(at + 19),
		BankMask: bits(at+27, at+24), RowMask: bits(at+31, at+28)})
	if s.Generation >= GFX10 {
		l.with(fields{FetchInactive: bit(at + 18)})
		// The two src0 codes differ in both low bits; the second is set when inactive lanes are fetched.
		s.extend(f, DPP8, SrcDPP8).with(fields{DPPLanes: bits(at+31, at+8), FetchInactive: bit(plain.Fields[Src0].pos + 1)})
	}
	return l
}

func (s *Set) addSDWA(f Format) {
	l := s.extend(f, SDWA, SrcSDWA).with(fields{Src0Sel: bits(50, 48), Src1Sel: bits(58, 56),
		Sext: bit(51).and(59), Neg: bit(52).and(60), Abs: bit(53).and(61), Clamp: bit(45)})
	if f != VOPC {
		l.with(fields{DstSel: bits(42, 40), DstUnused: bits(44, 43)})
	}
	if s.Generation == GFX8 {
		return
	}
	// With its "scalar" bit inverted above it, a source reads like any 9-bit source field.
	l.with(fields{Src0: bits(39, 32).andNot(55)})
	if f != VOP1 {
		l.with(fields{Src1: bits(16, 9).andNot(63)})
	}
	if f == VOPC {
		l.with(fields{SDst: bits(46, 40).andNot(47), Clamp: {}}) // 128 and up mean VCC
	} else {
		l.with(fields{OMod: bits(47, 46)})
	}
}

func (s *Set) addScalarMemory() {
	g := s.Generation
	common := fields{Opcode: bits(25, 18), Data: bits(12, 6), Base: bits(5, 0).shifted(1), Offset: bits(52, 32),
		ScalarOffset: bits(63, 57), GLC: bit(16)}
	switch {
	case g == GFX7:
		s.add(SMEM, "11000", 1, fields{Opcode: bits(26, 22), Data: bits(21, 15), Base: bits(14, 9).shifted(1),
			OffsetIsImm: bit(8), Offset: bits(7, 0)})
	case g == GFX8:
		s.add(SMEM, "110000", 2, common).with(fields{OffsetIsImm: bit(17), Offset: bits(51, 32), ScalarOffset: {}})
	case g.gcn3():
		s.add(SMEM, "110000", 2, common).with(fields{OffsetIsImm: bit(17), ScalarOffsetEn: bit(14)})
	case g == GFX10:
		s.add(SMEM, "111101", 2, common).with(fields{DLC: bit(14)})
	default:
		s.add(SMEM, "111101", 2, common).with(fields{GLC: bit(14), DLC: bit(13)})
	}
}

func (s *Set) addDS() {
	l := s.add(DS, "110110", 2, fields{Opcode: bits(25, 18), GDS: bit(17), Offset: bits(7, 0), Offset1: bits(15, 8),
		Addr: bits(39, 32), Data: bits(47, 40), Data1: bits(55, 48), Dst: bits(63, 56)})
	if s.Generation.gcn3() {
		l.with(fields{Opcode: bits(24, 17), GDS: bit(16)})
	}
	if s.Generation.UnifiedAGPRs() {
		l.with(fields{Acc: bit(25)})
	}
	if s.Generation >= GFX12 {
		l.with(fields{GDS: {}})
	}
}

func (s *Set) addFlat() {
	g := s.Generation
	flat := s.add(FLAT, "110111", 2, fields{Opcode: bits(24, 18), GLC: bit(16), SLC: bit(17),
		Addr: bits(39, 32), Data: bits(47, 40), Dst: bits(63, 56)})
	if g < GFX9 {
		return
	}
	s.segment = bits(15, 14)
	flat.with(fields{Offset: bits(12, 0), LDS: bit(13), Base: bits(54, 48)})
	switch g {
	case GFX90A:
		flat.with(fields{Acc: bit(55), SC1: bit(25)})
	case GFX942:
		flat.with(fields{Acc: bit(55), SC1: bit(25), LDS: {}})
	case GFX10:
		flat.with(fields{Offset: bits(11, 0), DLC: bit(12)})
	case GFX11:
		s.segment = bits(17, 16)
		flat.with(fields{LDS: {}, DLC: bit(13), GLC: bit(14), SLC: bit(15)})
	}
	for i, f := range []Format{SCRATCH, GLOBAL} {
		l := *flat
		l.Format, l.Match = f, s.segment.Set(l.Match, uint32(i+1))
		s.Layouts[f][Plain] = &l
	}
	switch scratch := s.Layouts[SCRATCH][Plain]; g {
	case GFX942:
		scratch.with(fields{AddrEn: bit(13)})
	case GFX11:
		scratch.with(fields{AddrEn: bit(55)})
	}
}

func (s *Set) addBuffer() {
	g := s.Generation
	common := fields{Offset: bits(11, 0), OffEn: bit(12), IdxEn: bit(13), GLC: bit(14), Addr: bits(39, 32),
		Data: bits(47, 40), Base: bits(52, 48).shifted(2), SLC: bit(54), TFE: bit(55), SOffset: bits(63, 56)}
	switch g {
	case GFX7:
		common[Addr64] = bit(15)
	case GFX90A, GFX942:
		common[TFE], common[Acc] = Bits{}, bit(55)
	case GFX10:
		common[DLC] = bit(15)
	case GFX11:
		common[SLC] = bit(12)
		common[DLC] = bit(13)
		common[TFE] = bit(53)
		common[OffEn] = bit(54)
		common[IdxEn] = bit(55)
	}
	untyped := s.add(MUBUF, "111000", 2, common).with(fields{Opcode: bits(24, 18), LDS: bit(16)})
	typed := s.add(MTBUF, "111010", 2, common).with(fields{Opcode: bits(18, 15), BufFormat: bits(25, 19)})
	switch {
	case g == GFX7:
		typed.with(fields{Opcode: bits(18, 16)})
	case g.gcn3():
		untyped.with(fields{SLC: bit(17)})
	case g == GFX10:
		untyped.with(fields{Opcode: bits(25, 18)})
		typed.with(fields{Opcode: bits(18, 16).and(53)})
	default:
		untyped.with(fields{Opcode: bits(25, 18), LDS: {}})
	}
	if g.UnifiedAGPRs() {
		untyped.with(fields{SC1: bit(15)})
		typed.with(fields{SC1: bit(53)})
	}
}

func (s *Set) addImage() {
	g := s.Generation
	image := s.add(MIMG, "111100", 2, fields{Opcode: bits(24, 18).and(0), DMask: bits(11, 8), Unorm: bit(12),
		GLC: bit(13), DA: bit(14), R128: bit(15), TFE: bit(16), LWE: bit(17), SLC: bit(25), Addr: bits(39, 32),
		Data: bits(47, 40), Base: bits(52, 48).shifted(2), Sampler: bits(57, 53).shifted(2), D16: bit(63)})
	switch g {
	case GFX7:
		image.with(fields{D16: {}})
	case GFX9:
		image.with(fields{R128: {}, A16: bit(15)})
	case GFX90A, GFX942:
		image.with(fields{R128: {}, A16: bit(15), TFE: {}, Acc: bit(16), SC1: bit(7)})
	case GFX10:
		image.with(fields{DA: {}, NSA: bits(2, 1), Dim: bits(5, 3), DLC: bit(7), A16: bit(62)})
	case GFX11:
		image.with(fields{Opcode: bits(25, 18), DA: {}, NSA: bit(0), Dim: bits(4, 2), Unorm: bit(7), SLC: bit(12),
			DLC: bit(13), GLC: bit(14), A16: bit(16), D16: bit(17), TFE: bit(53), LWE: bit(54),
			Sampler: bits(62, 58).shifted(2)})
	}
}

func (s *Set) addGraphics() {
	g := s.Generation
	attr := Bits{pos: 10, width: 6, highPos: 8, highWidth: 2} // the channel on top, as in VOP3
	exportPrefix, interpPrefix := "111110", "110010"
	if g.gcn3() {
		exportPrefix, interpPrefix = "110001", "110101"
	}
	export := s.add(EXP, exportPrefix, 2, fields{Enable: bits(3, 0), ExportTarget: bits(9, 4), Done: bit(11),
		Src0: bits(39, 32), Src1: bits(47, 40), Src2: bits(55, 48), Data: bits(63, 56)})
	if g < GFX11 {
		export.with(fields{Compr: bit(10), VM: bit(12)})
		s.add(VINTRP, interpPrefix, 1, fields{Opcode: bits(17, 16), Dst: bits(25, 18), Src0: bits(7, 0), Attr: attr})
		return
	}
	export.with(fields{RowEn: bit(13)})
	s.add(VINTERP, "11001101", 2, longOperands()).with(fields{Opcode: bits(22, 16), Wait: bits(10, 8), OpSel: bits(14, 11)})
	direct := s.add(LDSDIR, "11001110", 1, fields{Opcode: bits(21, 20), Dst: bits(7, 0), Attr: attr, Wait: bits(19, 16)})
	if g >= GFX12 {
		direct.with(fields{WaitSources: bit(23)})
	}
}
