// scratch_copy_dword(source, destination) copies one dword by way of the work-item's scratch,
// which it reaches through the flat aperture.
.set PRIVATE_APERTURE, 0x20000 // the upper half of an address

KERNEL scratch_copy_dword, scratch=16
	ARGUMENTS
	v_mov_b32 v6, 8
	v_mov_b32 v7, PRIVATE_APERTURE
	LOAD v1, v[2:3]
	WAIT
	STORE v[6:7], v1
	WAIT
	LOAD v8, v[6:7]
	WAIT
	STORE v[4:5], v8
	s_endpgm
