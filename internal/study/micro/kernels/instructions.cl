// targets: gfx900+
// options: -cl-uniform-work-group-size

// Loops whose pass is 256 copies of one instruction. In the text, \r is the first register of a chain.
// Each has two kernels: NAME_1 has one chain, so each copy needs the one before, and NAME_16 has sixteen.
// For LDS there is also NAME_lap, whose pass is one copy that overlaps the loop's own instructions.

#define TEN(n) #n "0", #n "1", #n "2", #n "3", #n "4", #n "5", #n "6", #n "7", #n "8", #n "9"
#define CHANGED TEN(v1), TEN(v2), TEN(v3), TEN(v4), TEN(v5), TEN(v6), TEN(v7), TEN(v8), TEN(s4), TEN(s5), "vcc", "memory"
#define ONE ".rept 256\n.irp r,20\n"
#define LAP ".rept 1\n.irp r,20\n"
#define SIXTEEN ".rept 16\n.irp r,20,24,28,32,36,40,44,48,52,56,60,64,68,72,76,80\n"

// %0 is each lane's address in LDS.
#define LOOP(name, chains, text, attribute, ...)                                     \
  attribute kernel void name(int passes, uint stride) {                              \
    uint address = get_local_id(0) % __builtin_amdgcn_wavefrontsize() * stride * 4;  \
    _Pragma("nounroll") for (int pass = 0; pass < passes; pass++)                    \
        __asm__ volatile(chains text "\n.endr\n.endr" ::"v"(address) : __VA_ARGS__); \
  }
#define ALU(name, text) LOOP(name##_1, ONE, text, , CHANGED) LOOP(name##_16, SIXTEEN, text, , CHANGED)
#define UNARY(name) ALU(name, #name " v\\r, v\\r")
#define BINARY(name) ALU(name, #name " v\\r, v\\r, v11")
#define TERNARY(name) ALU(name, #name " v\\r, v\\r, v11, v10")
#define PAIR "v[\\r:\\r+1]"

#if __GFX12__
#define LDS_DONE "\ns_wait_dscnt 0"
#define BARRIER "s_barrier_signal -1\ns_barrier_wait -1"
#else
#define LDS_DONE "\ns_waitcnt lgkmcnt(0)"
#define BARRIER "s_barrier"
#endif
// On RDNA, a kernel's workgroup has a pair of CUs, unless it is compiled for one.
#if __GFX9__
#define ONE_CU
#else
#define ONE_CU __attribute__((target("cumode")))
#endif
#define LDS(name, operands)                                   \
  LOOP(name##_1, ONE, #name " " operands LDS_DONE, , CHANGED) \
  LOOP(name##_lap, LAP, LDS_DONE "\n" #name " " operands, , CHANGED) \
  LOOP(name##_16, SIXTEEN, #name " " operands, , CHANGED)     \
  LOOP(name##_16_cu, SIXTEEN, #name " " operands, ONE_CU, CHANGED)
#define WIDEST __attribute__((amdgpu_flat_work_group_size(1, 1024)))

LOOP(nothing, ONE, "", WIDEST, "memory")
ALU(untaken_branch, "s_cbranch_execz 0")
ALU(taken_branch, "s_cbranch_execnz 1\ns_nop 0")
LOOP(barrier_16, ONE, BARRIER, WIDEST, "memory")
LOOP(barrier_16_cu, ONE, BARRIER, WIDEST ONE_CU, "memory")

BINARY(v_or_b32) BINARY(v_add_f32) BINARY(v_mul_i32_i24) BINARY(v_mul_u32_u24) BINARY(v_mul_lo_u32) BINARY(v_mul_hi_u32) BINARY(v_pk_mul_f16)
TERNARY(v_fma_f32) TERNARY(v_pk_fma_f16) TERNARY(v_lshl_or_b32) TERNARY(v_add_lshl_u32) TERNARY(v_mad_u32_u24) TERNARY(v_perm_b32)
UNARY(v_cvt_f32_i32) UNARY(v_cvt_f16_f32) UNARY(v_rcp_f32) UNARY(v_sqrt_f32) UNARY(v_exp_f32) UNARY(v_sin_f32) UNARY(v_cos_f16)
ALU(v_swap_b32, "v_swap_b32 v\\r, v[\\r+1]")
ALU(v_lshlrev_b64, "v_lshlrev_b64 " PAIR ", 1, " PAIR)
ALU(v_add_f64, "v_add_f64 " PAIR ", " PAIR ", v[10:11]")
ALU(v_fma_f64, "v_fma_f64 " PAIR ", " PAIR ", v[10:11], v[12:13]")
ALU(v_rcp_f64, "v_rcp_f64 " PAIR ", " PAIR)
ALU(dpp_quad_perm, "v_mov_b32_dpp v\\r, v\\r quad_perm:[1,0,3,2]")
ALU(exp_and_3_fmas, "v_exp_f32 v\\r, v\\r\n.irp k,1,2,3\nv_fma_f32 v[\\r+\\k], v[\\r+\\k], v11, v10\n.endr")
ALU(fma_in_one_bank, "v_fma_f32 v\\r, v\\r, v12, v16")

LDS(ds_bpermute_b32, "v\\r, %0, v\\r")
LDS(ds_read_u8, "v\\r, %0") LDS(ds_read_b32, "v\\r, %0") LDS(ds_read_b64, PAIR ", %0")
LDS(ds_read_b96, "v[\\r:\\r+2], %0") LDS(ds_read_b128, "v[\\r:\\r+3], %0")
LDS(ds_read2_b32, PAIR ", %0 offset1:64") LDS(ds_read2_b64, "v[\\r:\\r+3], %0 offset1:64")
LDS(ds_write_b32, "%0, v\\r") LDS(ds_write_b64, "%0, " PAIR) LDS(ds_write_b96, "%0, v[\\r:\\r+2]") LDS(ds_write_b128, "%0, v[\\r:\\r+3]")

#if __gfx906__
ALU(v_add_co_u32, "v_add_co_u32 v\\r, vcc, v\\r, v11")
ALU(v_addc_co_u32, "v_addc_co_u32 v\\r, vcc, v\\r, v11, vcc")
BINARY(v_fmac_f32) BINARY(v_mac_f32) BINARY(v_mac_f16) TERNARY(v_mad_f32) TERNARY(v_dot2_f32_f16) TERNARY(v_dot4_i32_i8)
#endif

#if __GFX11__ || __GFX12__
BINARY(v_add_nc_u32) TERNARY(v_fma_mix_f32) TERNARY(v_dot2_f32_f16)
ALU(v_cndmask_b32, "v_cndmask_b32 v\\r, v\\r, v11, vcc_lo")
ALU(v_permlanex16_b32, "v_permlanex16_b32 v\\r, v\\r, s40, s41")
ALU(dpp8, "v_mov_b32_dpp v\\r, v\\r dpp8:[1,0,3,2,5,4,7,6]")
ALU(v_dual_fmac_f32, "v_dual_fmac_f32 v\\r, v10, v11 :: v_dual_fmac_f32 v[\\r+1], v12, v13")
ALU(v_dual_fmaak_f32, "v_dual_fmaak_f32 v\\r, v\\r, v11, 0x3f900000 :: v_dual_fmaak_f32 v[\\r+1], v[\\r+1], v13, 0x3f900000")
#endif

#if __GFX12__
ALU(v_mad_co_u64_u32, "v_mad_co_u64_u32 " PAIR ", null, v10, v11, " PAIR)
ALU(v_s_rcp_f32, "v_s_rcp_f32 s[\\r/4+35], s[\\r/4+35]")
ALU(wmma_f16, "v_wmma_f32_16x16x16_f16 v[\\r:\\r+7], v[10:13], v[14:17], 0")
ALU(wmma_fp8, "v_wmma_f32_16x16x16_fp8_fp8 v[\\r:\\r+7], v[10:11], v[14:15], 0")
#endif
