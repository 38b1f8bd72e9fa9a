// targets: gfx942 gfx1030
// Kernels for the issue stage. Each loop runs 64 steps a round, on registers that no step depends on.

#define WIDE __attribute__((amdgpu_flat_work_group_size(1, 1024)))
#define STEPS(name, step)                                                       \
  WIDE kernel void name(int rounds) {                                           \
    for (int i = 0; i < rounds; i++)                                            \
      __asm volatile(".rept 64\n" step "\n.endr" ::: "v15", "s20", "s21", "s22", "scc"); \
  }

STEPS(idle, "")
STEPS(plain, "v_mov_b32 v8, v10")
STEPS(scalar, "s_mov_b32 s20, s22")
STEPS(scalar_then_vector, "s_mov_b32 s20, s22\nv_mov_b32 v8, v10")
STEPS(transcendental_then_three, "v_sqrt_f32 v12, v10\nv_mov_b32 v7, v10\nv_mov_b32 v8, v10\nv_mov_b32 v9, v10")
STEPS(untaken_branch, "s_cbranch_execz 0")
STEPS(taken_branch, "s_branch 0")
STEPS(nop, "s_nop 0")
STEPS(nop_5, "s_nop 4")
STEPS(transcendental, "v_sqrt_f32 v8, v10")

#if __gfx942__
STEPS(fma32, "v_fma_f32 v8, v10, v10, v10")
STEPS(fma16, "v_fma_f16 v8, v10, v10, v10")
STEPS(packed32, "v_pk_add_f32 v[8:9], v[10:11], v[10:11]")
STEPS(mul32, "v_mul_lo_u32 v8, v10, v10")
STEPS(int64, "v_lshlrev_b64 v[8:9], 1, v[10:11]")
STEPS(add64, "v_add_f64 v[8:9], v[10:11], v[10:11]")
STEPS(mul64, "v_mul_f64 v[8:9], v[10:11], v[10:11]")
STEPS(transcendental64, "v_sqrt_f64 v[8:9], v[10:11]")
STEPS(slow_scalar, "s_and_saveexec_b64 s[20:21], exec")

// A step fills a 64-byte line of the instruction cache.
STEPS(line_of_nops, ".rept 16\ns_nop 0\n.endr")
STEPS(drop_code, "s_icache_inv\n.rept 15\ns_nop 0\n.endr")

// Two waves each issue 512 vector instructions, and note how long that took. The older starts 128 cycles late.
// The younger first sets one priority, and then another.
#define CONTEND(name, first, second)                                            \
  kernel void name(global uint *cycles) {                                       \
    int younger = __builtin_amdgcn_readfirstlane(get_local_id(0) / 64);         \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    ulong start = __builtin_amdgcn_s_memtime();                                 \
    if (younger)                                                                \
      __asm volatile("s_setprio " #first "\ns_setprio " #second);               \
    else                                                                        \
      __builtin_amdgcn_s_sleep(2);                                              \
    __asm volatile(".rept 512\nv_mov_b32 v8, v10\n.endr" ::: "v15");            \
    cycles[younger] = __builtin_amdgcn_s_memtime() - start;                     \
  }

CONTEND(contend, 0, 0)
CONTEND(contend_raised, 0, 1)
CONTEND(contend_lowered_again, 1, 0)
#endif
