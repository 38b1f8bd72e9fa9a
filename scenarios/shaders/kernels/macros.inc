// Read before every shader. These macros hide what differs between generations.

.set GFX, .amdgcn.gfx_generation_number
.set GFX90A, GFX == 9 && .amdgcn.gfx_generation_minor == 0 && .amdgcn.gfx_generation_stepping == 10
.set GFX94X, GFX == 9 && .amdgcn.gfx_generation_minor >= 4
.set ARCHITECTED_SCRATCH, GFX94X || GFX >= 11

// What a register field of 4 grants: blocks are of 8 registers where these hold, and else of 4.
.if GFX90A || GFX94X || GFX >= 10
	.set DEFAULT_VGPRS, 40
.else
	.set DEFAULT_VGPRS, 20
.endif

.macro DESCRIPTOR name, vgprs, scratch, first, second, third
	.rodata
	.p2align 6
	.amdhsa_kernel \name
		.amdhsa_kernarg_size 24
		.amdhsa_private_segment_fixed_size \scratch
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_sgpr 20
		.amdhsa_next_free_vgpr \vgprs
		\first
		\second
		\third
	.end_amdhsa_kernel
.endm

.macro DESCRIBE name, vgprs, scratch, first, second
	.if GFX90A || GFX94X
		DESCRIPTOR \name, \vgprs, \scratch, "\first", "\second", ".amdhsa_accum_offset \vgprs"
	.else
		DESCRIPTOR \name, \vgprs, \scratch, "\first", "\second"
	.endif
.endm

// KERNEL opens a kernel whose arguments are two pointers and a 32-bit number. It may ignore any.
// A wave has 32 lanes from gfx10 on. With scratch, in bytes for each work-item, flat scratch is set up.
.macro KERNEL name, vgprs=DEFAULT_VGPRS, scratch=0
	.if \scratch == 0
		DESCRIBE \name, \vgprs, 0
	.elseif ARCHITECTED_SCRATCH
		DESCRIBE \name, \vgprs, \scratch, ".amdhsa_enable_private_segment 1"
	.else
		DESCRIBE \name, \vgprs, \scratch, ".amdhsa_user_sgpr_flat_scratch_init 1", ".amdhsa_system_sgpr_private_segment_wavefront_offset 1"
	.endif
	.text
	.globl \name
	.type \name, @function
	.p2align 8
\name:
	.set GROUP_ID, 4 // the SGPR that has it
	.if \scratch == 0 || ARCHITECTED_SCRATCH
		.set GROUP_ID, 2
	.elseif GFX <= 8
		s_add_u32 s2, s2, s5
		s_mov_b32 flat_scratch_lo, s3
		s_lshr_b32 flat_scratch_hi, s2, 8
	.elseif GFX == 9
		s_add_u32 flat_scratch_lo, s2, s5
		s_addc_u32 flat_scratch_hi, s3, 0
	.else
		s_add_u32 s2, s2, s5
		s_addc_u32 s3, s3, 0
		s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s2
		s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s3
	.endif
.endm

// ARGUMENTS follows KERNEL. It leaves the pointers in s[0:1] and s[2:3], and also in v[2:3] and
// v[4:5], and the number in s16. The workgroup's id is in s4, and the work-item's in v0.
.macro ARGUMENTS
	.if GFX >= 12
		s_mov_b32 s4, ttmp9
	.else
		s_mov_b32 s4, s[GROUP_ID]
	.endif
	S_LOAD s16, s[0:1], 16
	s_load_dwordx4 s[0:3], s[0:1], 0
	S_WAIT
	v_mov_b32 v2, s0
	v_mov_b32 v3, s1
	v_mov_b32 v4, s2
	v_mov_b32 v5, s3
.endm

// Scalar offsets count dwords on gfx7.
.macro S_LOAD dst, base, offset
	.if GFX == 7
		s_load_dword \dst, \base, \offset / 4
	.else
		s_load_dword \dst, \base, \offset
	.endif
.endm

// S_WAIT waits for the wave's scalar loads.
.macro S_WAIT
	.if GFX >= 12
		s_wait_kmcnt 0
	.else
		s_waitcnt lgkmcnt(0)
	.endif
.endm

// S_POLL is a scalar load that sees what the host or another GPU wrote.
.macro S_POLL dst, base, offset=0
	.if GFX == 7
		s_dcache_inv
		S_LOAD \dst, \base, \offset
	.elseif GFX >= 12
		s_load_dword \dst, \base, \offset scope:SCOPE_SYS
	.elseif GFX >= 10
		s_load_dword \dst, \base, \offset glc dlc
	.else
		s_load_dword \dst, \base, \offset glc
	.endif
.endm

// LOAD and STORE are flat accesses of one dword that pass the CU's caches by.
.macro LOAD dst, address
	.if GFX94X
		flat_load_dword \dst, \address sc0 sc1
	.elseif GFX >= 12
		flat_load_dword \dst, \address scope:SCOPE_SYS
	.elseif GFX >= 10
		flat_load_dword \dst, \address glc slc dlc
	.else
		flat_load_dword \dst, \address glc slc
	.endif
.endm

.macro STORE address, data
	.if GFX94X
		flat_store_dword \address, \data sc0 sc1
	.elseif GFX >= 12
		flat_store_dword \address, \data scope:SCOPE_SYS
	.else
		flat_store_dword \address, \data glc slc
	.endif
.endm

// WAIT waits for all of the wave's memory operations.
.macro WAIT
	.if GFX >= 12
		s_wait_loadcnt_dscnt 0
		s_wait_storecnt 0
		s_wait_kmcnt 0
	.else
		s_waitcnt vmcnt(0) lgkmcnt(0)
	.endif
	.if GFX == 10 || GFX == 11
		s_waitcnt_vscnt null, 0
	.endif
.endm

// These three write VCC, which is vcc_lo in a wave of 32.
.macro V_ADD_CO_U32 dst, a, b
	.if GFX >= 10
		v_add_co_u32 \dst, vcc_lo, \a, \b
	.elseif GFX == 9
		v_add_co_u32 \dst, vcc, \a, \b
	.elseif GFX == 8
		v_add_u32 \dst, vcc, \a, \b
	.else
		v_add_i32 \dst, vcc, \a, \b
	.endif
.endm

.macro V_ADD_CO_CI_U32 dst, a, b
	.if GFX >= 10
		v_add_co_ci_u32 \dst, vcc_lo, \a, \b, vcc_lo
	.elseif GFX == 9
		v_addc_co_u32 \dst, vcc, \a, \b, vcc
	.else
		v_addc_u32 \dst, vcc, \a, \b, vcc
	.endif
.endm

.macro V_CMP_LT_U32 a, b
	.if GFX >= 10
		v_cmp_lt_u32 vcc_lo, \a, \b
	.else
		v_cmp_lt_u32 vcc, \a, \b
	.endif
.endm

// ADVANCE adds a 32-bit offset to the address in two VGPRs.
.macro ADVANCE low, high, offset
	V_ADD_CO_U32 \low, \offset, \low
	V_ADD_CO_CI_U32 \high, 0, \high
.endm

// AWAIT polls the dword at a scalar address until it has a value, which it leaves in s17.
.macro AWAIT base, value
.Lawait\@:
	S_POLL s17, \base
	S_WAIT
	s_cmp_eq_u32 s17, \value
	s_cbranch_scc0 .Lawait\@
.endm
