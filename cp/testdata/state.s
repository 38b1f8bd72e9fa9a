// targets: gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100+
// state(out) has each work-item write its wave's workgroup-info SGPR and MODE. urgent() raises its priority and never ends.

.set UNIFIED, .amdgcn.gfx_generation_number == 9 && (.amdgcn.gfx_generation_minor >= 4 || .amdgcn.gfx_generation_stepping == 10)

.macro DESCRIPTOR name, first, second, third
	.rodata
	.p2align 6
	.amdhsa_kernel \name
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_info 1
		.amdhsa_float_round_mode_32 1
		.amdhsa_float_round_mode_16_64 2
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 1
		.amdhsa_fp16_overflow 1
		.amdhsa_next_free_sgpr 8
		.amdhsa_next_free_vgpr 4
		\first
		\second
		\third
	.end_amdhsa_kernel
.endm

.macro KERNEL name
	.if UNIFIED
		DESCRIPTOR \name, ".amdhsa_dx10_clamp 0", ".amdhsa_ieee_mode 1", ".amdhsa_accum_offset 4"
	.elseif .amdgcn.gfx_generation_number < 12
		DESCRIPTOR \name, ".amdhsa_dx10_clamp 0", ".amdhsa_ieee_mode 1"
	.else
		DESCRIPTOR \name
	.endif
	.text
	.globl \name
	.type \name, @function
	.p2align 8
\name:
.endm

KERNEL state
	s_load_dwordx2 s[0:1], s[0:1], 0
	s_getreg_b32 s4, hwreg(HW_REG_MODE)
	v_lshlrev_b32 v0, 3, v0
.if .amdgcn.gfx_generation_number < 12
	v_mov_b32 v2, s3
.else // no workgroup id comes before it
	v_mov_b32 v2, s2
.endif
	v_mov_b32 v3, s4
	s_waitcnt lgkmcnt(0)
	global_store_dwordx2 v0, v[2:3], s[0:1]
	s_endpgm

KERNEL urgent
	s_setprio 2
.Lagain:
	s_sleep 10
	s_branch .Lagain
