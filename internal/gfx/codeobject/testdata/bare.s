// A kernel with no metadata and no symbol size, and data that needs each kind of relocation.
// targets: gfx942
.text
.globl bare
.p2align 8
.type bare, @function
bare:
  s_nop 0
  s_endpgm

.data
.globl word, pointers
.type word, @object
.type pointers, @object
word: .long 7, 0
.size word, 8
pointers: .quad word + 4, local
.size pointers, 16
local: .long 0

.rodata
.p2align 6
.amdhsa_kernel bare
  .amdhsa_group_segment_fixed_size 512
  .amdhsa_private_segment_fixed_size 48
  .amdhsa_kernarg_size 24
  .amdhsa_user_sgpr_dispatch_ptr 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_kernarg_preload_length 3
  .amdhsa_user_sgpr_kernarg_preload_offset 2
  .amdhsa_enable_private_segment 1
  .amdhsa_system_sgpr_workgroup_id_z 1
  .amdhsa_system_vgpr_workitem_id 1
  .amdhsa_next_free_vgpr 37
  .amdhsa_next_free_sgpr 20
  .amdhsa_accum_offset 12
  .amdhsa_float_round_mode_32 1
  .amdhsa_float_round_mode_16_64 2
  .amdhsa_float_denorm_mode_32 0
  .amdhsa_float_denorm_mode_16_64 3
  .amdhsa_ieee_mode 0
  .amdhsa_tg_split 1
.end_amdhsa_kernel
