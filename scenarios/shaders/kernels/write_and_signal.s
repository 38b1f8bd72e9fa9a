// write_and_signal(buffer, register) is copy_on_signal's producer: it writes 0xbeef to dword 1,
// 1 to the register (a flush, on hardware; any dword here), and 0xcafe to dword 0.
KERNEL write_and_signal
	ARGUMENTS
	v_mov_b32 v6, v2
	v_mov_b32 v7, v3
	ADVANCE v6, v7, 4
	v_mov_b32 v1, 0xbeef
	STORE v[6:7], v1
	WAIT
	v_mov_b32 v1, 1
	STORE v[4:5], v1
	WAIT
	v_mov_b32 v1, 0xcafe
	STORE v[2:3], v1
	s_endpgm
