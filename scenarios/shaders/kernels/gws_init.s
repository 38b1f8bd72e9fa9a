// gws_init(value) sets global wave sync resource 0 to the dword at value.
KERNEL gws_init
	ARGUMENTS
	LOAD v6, v[2:3]
	s_mov_b32 m0, 0
	WAIT
	ds_gws_init v6 gds
	WAIT
	s_endpgm
