// loop() keeps the vector ALU busy and touches no memory: 247 rounds of 34 full-rate and 20
// transcendental instructions, 6 scalar ones, 2 branches and a waitcnt. It names v0 to v28, which
// on some targets is more than it is granted; hardware ignores a write beyond the grant.
//
// loop_stray() also has a scalar load through s[4:7]. Those are no buffer descriptor, but the
// workgroup's id, the loop's limit and two registers that nothing has set.

.macro LOOP name, stray
KERNEL \name
	s_mov_b32 s4, s[GROUP_ID]
	s_movk_i32 s5, 255
	s_mov_b32 s3, 8
	v_cvt_f32_u32 v1, v0
	v_mov_b32 v2, 1.0
.Lround\@:
	s_cmp_lt_u32 s3, s5
	s_cbranch_scc0 .Ldone\@
	.if \stray
		s_buffer_load_dwordx8 s[8:15], s[4:7], 16
	.endif
	s_lshl_b32 s16, s3, 1
	s_xor_b32 s17, s16, s4
	s_and_b32 s17, s17, 15
	s_or_b32 s17, s17, 1
	v_cvt_f32_u32 v3, s17
	v_add_f32 v3, v1, v3
	S_WAIT
	// Four chains, of 8 full-rate instructions and 5 transcendentals each.
	.irp r, 4, 11, 18, 25
		v_mul_f32 v[\r], v3, v3
		v_add_f32 v[\r], v2, v[\r]
		v_log_f32 v[\r+1], v[\r]
		v_sqrt_f32 v[\r+2], v[\r]
		v_rsq_f32 v[\r+3], v[\r]
		v_mul_f32 v[\r+1], -0.5, v[\r+1]
		v_mul_f32 v[\r+2], v[\r+2], v[\r+3]
		v_exp_f32 v[\r+1], v[\r+1]
		v_exp_f32 v[\r+2], v[\r+2]
		v_sub_f32 v[\r+3], v[\r+1], v[\r+3]
		v_max_f32 v[\r+2], v[\r+2], v[\r+3]
		v_min_f32 v[\r], v[\r], v[\r+2]
		v_add_f32 v[\r], v[\r], v[\r+1]
	.endr
	s_add_u32 s3, s3, 1
	s_branch .Lround\@
.Ldone\@:
	s_endpgm
.endm

LOOP loop, 0
LOOP loop_stray, 1
