// write_flag_and_value(source, destination) is poll_and_copy's producer: it copies the source's
// dword 0 to the destination's dword 1, writes L2 back, and sets the destination's dword 0 to 1.
// targets: gfx90a
.if GFX90A
KERNEL write_flag_and_value
	ARGUMENTS
	LOAD v1, v[2:3]
	WAIT
	flat_store_dword v[4:5], v1 offset:4
	WAIT
	buffer_wbl2
	WAIT
	v_mov_b32 v1, 1
	STORE v[4:5], v1
	s_endpgm
.endif
