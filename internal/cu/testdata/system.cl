// targets: gfx900 gfx908 gfx90a gfx942 gfx1030 gfx1100
// Kernels that meet the rest of the machine: its memory's grain, and its clock.

// The instructions are spelt out, since a compiler may choose a loop of compare-and-swap.
#define ATOMIC(name, instruction)                                                            \
  kernel void name(global uint *even, global uint *odd, uint value, global uint *old) {      \
    global uint *word = get_local_id(0) % 2 ? odd : even;                                    \
    __asm volatile(instruction " %0, %1, %2, off " RETURNS "\ns_waitcnt vmcnt(0)"            \
                   : "=&v"(old[get_local_id(0)]) : "v"(word), "v"(value) : "memory");        \
  }

#if __gfx942__
#define RETURNS "sc0"
#else
#define RETURNS "glc"
#endif

ATOMIC(add, "global_atomic_add")
ATOMIC(or, "global_atomic_or")
#if __gfx90a__ || __gfx942__ || __gfx1100__
ATOMIC(add_float, "global_atomic_add_f32")
#endif

static ulong real_time() {
#if __gfx1100__
  return __builtin_amdgcn_s_sendmsg_rtnl(131);
#else
  return __builtin_amdgcn_s_memrealtime();
#endif
}

kernel void wait_ticks(int ticks) {
  ulong start = real_time();
  while (real_time() - start < ticks)
    __builtin_amdgcn_s_sleep(1);
}
