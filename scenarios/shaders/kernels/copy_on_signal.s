// copy_on_signal(buffer) waits for dword 0 to be 0xcafe, and copies dword 1 to dword 2.
KERNEL copy_on_signal
	ARGUMENTS
	AWAIT s[0:1], 0xcafe
	S_POLL s17, s[0:1], 4
	ADVANCE v2, v3, 8
	S_WAIT
	v_mov_b32 v1, s17
	STORE v[2:3], v1
	s_endpgm
