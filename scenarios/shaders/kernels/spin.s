// spin(unused, unused, rounds) is a job of a chosen length: so many rounds of 16 transcendentals.
KERNEL spin
	ARGUMENTS
	v_mov_b32 v1, 1.0
.Lround:
	.rept 16
		v_rcp_f32 v6, v1
	.endr
	s_sub_u32 s16, s16, 1
	s_cmp_gt_i32 s16, 0
	s_cbranch_scc1 .Lround
	s_endpgm
