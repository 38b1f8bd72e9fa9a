// poll_nc_memory(flag, destination) is poll_memory with vector loads, for memory that L2 may hold stale.
// targets: gfx90a
.if GFX90A
KERNEL poll_nc_memory
	ARGUMENTS
.Lpoll:
	buffer_invl2
	LOAD v1, v[2:3]
	WAIT
	v_cmp_eq_u32 vcc, 0x5678, v1
	s_cbranch_vccz .Lpoll
	STORE v[4:5], v1
	s_endpgm
.endif
