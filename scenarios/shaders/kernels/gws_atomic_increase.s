// gws_atomic_increase(counter) adds 1 for each wave with a plain load and store, which resource 0,
// as a semaphore that gws_init has set to 1, makes atomic.
// targets: gfx700 gfx701 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100
.if GFX < 12
KERNEL gws_atomic_increase
	ARGUMENTS
	s_mov_b32 m0, 0
	s_nop 0
	ds_gws_sema_p gds
	WAIT
	LOAD v1, v[2:3]
	WAIT
	V_ADD_CO_U32 v1, 1, v1
	STORE v[2:3], v1
	WAIT
	ds_gws_sema_v gds
	WAIT
	s_endpgm
.endif
