package encoding

// addGFX12Memory defines the memory formats, all of which gfx12 laid out anew.
func (s *Set) addGFX12Memory() {
	s.add(SMEM, "111101", 2, fields{Opcode: bits(18, 13), Data: bits(12, 6), Base: bits(5, 0).shifted(1),
		Scope: bits(22, 21), TH: bits(24, 23), Offset: bits(55, 32), ScalarOffset: bits(63, 57)})

	vector := func(f Format, prefix string, fs fields) *Layout {
		return s.add(f, prefix, 3, fields{Opcode: bits(21, 14), Scope: bits(51, 50), TH: bits(54, 52), Addr: bits(71, 64)}).with(fs)
	}
	flat := fields{Base: bits(6, 0), Dst: bits(39, 32), Data: bits(62, 55), Offset: bits(95, 72)}
	vector(FLAT, "11101100", flat)
	vector(GLOBAL, "11101110", flat)
	vector(SCRATCH, "11101101", flat).with(fields{AddrEn: bit(49)})

	resource := fields{Data: bits(39, 32), Base: bits(47, 43).shifted(2)}
	buffer := vector(MUBUF, "110001", resource).with(fields{Opcode: bits(20, 14), SOffset: bits(6, 0), TFE: bit(22),
		OffEn: bit(62), IdxEn: bit(63), Offset: bits(95, 72)})
	s.typed = bit(21)
	typed := *buffer
	typed.Format, typed.Match = MTBUF, s.typed.Set(typed.Match, 1)
	s.Layouts[MTBUF][Plain] = typed.with(fields{BufFormat: bits(61, 55)})

	image := fields{Dim: bits(2, 0), R128: bit(4), D16: bit(5), A16: bit(6), DMask: bits(25, 22), MoreAddrs: bits(95, 72)}
	vector(MIMG, "110100", resource).with(image).with(fields{TFE: bit(55), FifthAddr: bits(63, 56)})
	vector(VSAMPLE, "111001", resource).with(image).with(fields{TFE: bit(3), Unorm: bit(13), LWE: bit(40), Sampler: bits(61, 57).shifted(2)})
}
