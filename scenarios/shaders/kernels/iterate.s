// iterate(stop, words, group) holds state in registers until told to end; group is the workgroup's size.
// Each work-item loads its word into v6, once. It then stores v6 back and counts in v7, again and
// again, until stop is 0x12345678. A register that a preemption damages thus shows in the word.
//
// iterate_N is the same with N VGPRs granted.

.macro ITERATE name, vgprs
KERNEL \name, \vgprs
	ARGUMENTS
	s_mul_i32 s17, s4, s16
	V_ADD_CO_U32 v1, s17, v0
	v_lshlrev_b32 v1, 2, v1
	ADVANCE v4, v5, v1
	LOAD v6, v[4:5]
	v_mov_b32 v7, 0
	WAIT
.Lagain\@:
	STORE v[4:5], v6
	V_ADD_CO_U32 v7, 1, v7
	S_POLL s17, s[0:1]
	WAIT
	s_cmp_eq_u32 s17, 0x12345678
	s_cbranch_scc0 .Lagain\@
	s_endpgm
.endm

ITERATE iterate, DEFAULT_VGPRS
.irp n, 8, 16, 32, 64, 128, 256
	ITERATE iterate_\n, \n
.endr
