// gws_init(value) sets global wave sync resource 0 to the dword at value.
// targets: gfx700 gfx701 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100
.if GFX < 12
KERNEL gws_init
	ARGUMENTS
	LOAD v6, v[2:3]
	s_mov_b32 m0, 0
	WAIT
	ds_gws_init v6 gds
	WAIT
	s_endpgm
.endif
