// targets: gfx908 gfx90a gfx942 gfx1100
// Each step is one matrix instruction and seven vector ones. A round has 64 steps.

#define MIX(name, product)                                                                       \
  __attribute__((amdgpu_flat_work_group_size(1, 1024))) kernel void name(int rounds) {           \
    for (int i = 0; i < rounds; i++)                                                             \
      __asm volatile(".rept 64\n" product "\n.rept 7\nv_add_f32 v30, v31, v31\n.endr\n.endr" \
                     ::: "v31" ACCUMULATORS);                                                    \
  }

#if __gfx908__
#define ACCUMULATORS , "a15"
MIX(mix_f16, "v_mfma_f32_16x16x16f16 a[0:3], v[20:21], v[22:23], a[0:3]")
#elif __gfx1100__
#define ACCUMULATORS
MIX(mix_f16, "v_wmma_f32_16x16x16_f16 v[4:11], v[12:19], v[20:27], v[4:11]")
#else
#define ACCUMULATORS
MIX(mix_f16, "v_mfma_f32_32x32x8f16 v[4:19], v[20:21], v[22:23], v[4:19]")
MIX(mix_f32, "v_mfma_f32_16x16x4f32 v[4:7], v20, v22, v[4:7]")
MIX(mix_f64, "v_mfma_f64_16x16x4f64 v[4:11], v[20:21], v[22:23], v[4:11]")
#endif

#if __gfx942__
MIX(mix_xf32, "v_mfma_f32_32x32x4_xf32 v[4:19], v[20:21], v[22:23], v[4:19]")
MIX(mix_sparse, "v_smfmac_f32_32x32x16_f16 v[4:19], v[20:21], v[24:27], v28")
#endif
