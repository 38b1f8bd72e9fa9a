// poll_and_copy(source, destination) waits for the source's dword 0 to be 1, and copies its dword 1.
// targets: gfx900 gfx906 gfx908 gfx90a gfx942 gfx950
.if GFX == 9
KERNEL poll_and_copy
	ARGUMENTS
	AWAIT s[0:1], 1
	.if GFX90A
		buffer_invl2
	.endif
	ADVANCE v2, v3, 4
	LOAD v1, v[2:3]
	WAIT
	STORE v[4:5], v1
	WAIT
	.if GFX90A
		buffer_wbl2
		WAIT
	.endif
	s_endpgm
.endif
