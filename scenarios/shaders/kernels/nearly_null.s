// nearly_null(pointer) stores 42.0 if the pointer is not null. It is hipDispatchLatency's kernel.
KERNEL nearly_null, vgprs=8
	s_load_dwordx2 s[0:1], s[0:1], 0
	S_WAIT
	s_or_b32 s2, s0, s1
	s_cbranch_scc0 .Ldone
	v_mov_b32 v2, s0
	v_mov_b32 v3, s1
	v_mov_b32 v1, 42.0
	STORE v[2:3], v1
.Ldone:
	s_endpgm
