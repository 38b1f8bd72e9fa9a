// targets: gfx942 gfx1030
// Kernels for the memory pipelines. Lane l uses the address l * stride, in memory from base or in LDS.

#define KERNEL(name) __attribute__((amdgpu_flat_work_group_size(1, 1024))) kernel void name(global char *base, int stride, int rounds)
#define RUN(code)                                                                       \
  __asm volatile(code ::"v"((uint)get_local_id(0) % 64 * stride), "s"(base)             \
                 : "v8", "v9", "v10", "v11", "s40", "s55", "memory")
// The first RUN keeps the wait for the arguments out of the loop.
#define ROUNDS(name, round) KERNEL(name) { RUN(""); for (int i = 0; i < rounds; i++) RUN(round); }
// A round has 64 steps.
#define STEPS(name, step) ROUNDS(name, ".rept 64\n" step "\n.endr")

#define LOAD "global_load_dword v8, %0, %1"
#define STORE "global_store_dword %0, v8, %1"
#define WAIT "\ns_waitcnt vmcnt(0) lgkmcnt(0)\n"

STEPS(store_then_wait_for_loads, STORE "\ns_waitcnt vmcnt(0)")

#if __gfx942__
STEPS(load, LOAD)
STEPS(load_x4, "global_load_dwordx4 v[8:11], %0, %1")
STEPS(store, STORE)
STEPS(load_past_l1, LOAD " sc1")
STEPS(one_load_in_flight, LOAD WAIT)
STEPS(four_loads_in_flight, LOAD "\ns_waitcnt vmcnt(3)")
STEPS(one_load_past_l1, LOAD " sc1" WAIT)
STEPS(drop_l1_then_load, "buffer_inv sc1\n" LOAD WAIT)

STEPS(lds_read, "ds_read_b32 v8, %0")
STEPS(lds_read_x4, "ds_read_b128 v[8:11], %0")
STEPS(lds_write, "ds_write_b32 %0, v8")

STEPS(scalar_load_x16, "s_load_dwordx16 s[40:55], %1, 0")
STEPS(drop_scalars_then_load, "s_dcache_inv\ns_load_dword s40, %1, 0" WAIT)

// Eight accesses, and then a sleep of 1024 cycles that begins once the last has issued.
ROUNDS(loads_then_sleep, ".rept 8\n" LOAD "\n.endr\ns_sleep 16")
ROUNDS(lds_reads_then_sleep, ".rept 8\nds_read_b32 v8, %0\n.endr\ns_sleep 16")

KERNEL(end_after_load) { RUN(LOAD); }
KERNEL(end_after_lds_write) { RUN("ds_write_b32 %0, v8"); }

// The first wave's loads go to L2, and the second's, of other lines, hit in L1.
KERNEL(hit_beside_miss) {
  int hits = __builtin_amdgcn_readfirstlane(get_local_id(0) / 64);
  for (int i = 0; i < rounds; i++)
    if (hits)
      RUN(LOAD " offset:1024" WAIT);
    else
      RUN(LOAD " sc1" WAIT);
}
#endif
