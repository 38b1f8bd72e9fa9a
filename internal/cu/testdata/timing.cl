// targets: gfx942 gfx1030
// Kernels whose cycles have a closed form. Each loop runs 64 steps a round.

#define REPEAT(step) ".rept 64\n" step "\n.endr"
#define WIDE __attribute__((amdgpu_flat_work_group_size(1, 1024)))

WIDE kernel void fma_chain(global float *out, int rounds) {
  float x = 1;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("v_fma_f32 %0, %0, %0, %0") : "+v"(x));
}

kernel void sqrt_chain(global float *out, int rounds) {
  float x = 1;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("v_sqrt_f32 %0, %0") : "+v"(x));
}

// Each word of the chain holds the byte offset of the next.
kernel void chase(global const uint *chain, int rounds) {
  uint at = 0;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("global_load_dword %0, %0, %1\ns_waitcnt vmcnt(0)") : "+v"(at) : "s"(chain));
}

kernel void scalar_chase(global const uint *chain, int rounds) {
  uint at = 0;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("s_load_dword %0, %1, %0\ns_waitcnt lgkmcnt(0)") : "+s"(at) : "s"(chain));
}

// Lane l reads the LDS word l * stride.
WIDE kernel void lds_stride(int stride, int rounds) {
  uint at = get_local_id(0) % 64 * stride * 4, x;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("ds_read_b32 %0, %1") "\ns_waitcnt lgkmcnt(0)" : "=&v"(x) : "v"(at));
}

// Cross-lane operations use lgkmcnt as an LDS read does, though they touch no LDS.
kernel void shuffle_chain(int rounds) {
  uint x = get_local_id(0) * 4;
  for (int i = 0; i < rounds; i++)
    __asm volatile(REPEAT("ds_bpermute_b32 %0, %0, %0\ns_waitcnt lgkmcnt(0)\n"
                          "ds_swizzle_b32 %0, %0 offset:0x401f\ns_waitcnt lgkmcnt(0)") : "+v"(x));
}

kernel void read_all(global const float4 *in, global float4 *out) {
  float4 x = in[get_global_id(0)];
  if (x.x + x.y + x.z + x.w == 1)
    *out = x;
}

static void nap(int rounds) {
  for (int i = 0; i < rounds; i++)
    __builtin_amdgcn_s_sleep(127);
}

kernel void sleep(int rounds) { nap(rounds); }

kernel void sleep_with_128_vgprs(int rounds) {
  __asm volatile("" ::: "v127");
  nap(rounds);
}

// Wave w sleeps w * rounds times before the barrier, and 3 - w times as long after it.
kernel void staggered(int rounds) {
  int wave = __builtin_amdgcn_readfirstlane(get_local_id(0) / 64);
  nap(wave * rounds);
  barrier(CLK_LOCAL_MEM_FENCE);
  nap((3 - wave) * rounds);
}

// Workgroups pass a token in order, so none ends unless the spinning ones give way.
kernel void relay(global atomic_uint *token, global uint *order) {
  uint me = get_num_groups(0) - 1 - get_group_id(0);
  if (get_local_id(0) == 0) {
    while (atomic_load_explicit(token, memory_order_acquire, memory_scope_device) != me)
      ;
    order[me + 1] = order[me] * 3 + 1;
    atomic_store_explicit(token, me + 1, memory_order_release, memory_scope_device);
  }
}

// Every work-item reads and writes words that others write at the same time.
kernel void race(global uint *words, int rounds) {
  uint x = get_global_id(0);
  for (int i = 0; i < rounds; i++) {
    x = x * 1664525 + 1013904223 + words[x >> 8 & 1023];
    words[x >> 20 & 1023] = x;
    x += atomic_add(&words[x >> 12 & 1023], x);
  }
}

kernel void sleep_with_100_sgprs(int rounds) {
  __asm volatile("" ::: "s99");
  nap(rounds);
}
