// targets: gfx90a gfx942 gfx1100 gfx1201
// Every kernel takes (out, in, k), and works on one word of each for each work-item.

#define KERNEL(name) kernel void name(global uint *out, global const uint *in, uint k)
#define ID ((uint)get_global_id(0))

KERNEL(scale) { out[ID] = in[ID] * 3 + k; }

KERNEL(accumulate) { out[ID] += in[ID] ^ k; }

// One byte in four, so that what it writes has holes.
KERNEL(bytes) { ((global uchar *)out)[4 * ID + k % 4] = in[ID]; }

// Where it writes depends on what it reads.
KERNEL(some) {
  if (in[ID] % 3 == k % 3) out[ID] = k;
}

KERNEL(gather) { out[ID] = in[in[ID] % (uint)get_global_size(0)] + k; }

KERNEL(histogram) { atomic_add(&out[in[ID] % 64], k); }

// Waves meet at barriers, in LDS and in scratch, and some end early.
KERNEL(rotate_sums) {
  local uint ring[256];
  uint own[40], lane = get_local_id(0), x = in[ID];
  for (uint i = 0; i < 40; i++) own[i] = x + i;
  for (uint i = 0; i < 4 + k % 8 * 4; i++) {
    ring[lane] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = x * 5 + ring[(lane + 65) % 256] + ((volatile uint *)own)[x % 40];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane >= 128)
    for (uint i = 0; i < 50; i++) x = x * x + i;
  out[ID] = x;
}

static uint churn(uint x, uint rounds) {
  for (uint i = 0; i < rounds; i++) x = x * x + i;
  return x;
}

KERNEL(even) { out[ID] = churn(in[ID], k); }

// It loads from many lines, then computes, then stores to many lines. It has 32 words for each work-item.
KERNEL(phases) {
  uint x = 0;
  for (uint i = 0; i < 8; i++) x += ((volatile global const uint *)in)[32 * ID + i];
  x = churn(x, k);
  for (uint i = 0; i < 8; i++) ((volatile global uint *)out)[32 * ID + i] = x + i;
}

// The work of a workgroup grows with its place in the grid.
KERNEL(ramp) { out[ID] = churn(in[ID], 1 + k * get_group_id(0) / get_num_groups(0)); }

// All workgroups read the same k rows, one after another.
KERNEL(table) {
  uint x = 0;
#pragma unroll 1
  for (uint i = 0; i < k; i++) x = x * x + in[i * 256 + ID % 256];
  out[ID] = x;
}

// Its first input says how much work it has.
KERNEL(told) { out[ID] = churn(in[ID], in[0]) + k; }

KERNEL(clock) { out[ID] = __builtin_readcyclecounter(); }

KERNEL(own_address) { out[ID] = (ulong)__builtin_amdgcn_kernarg_segment_ptr(); }

KERNEL(wait_for_flag) {
  while (*(volatile global const uint *)in == 0) {}
  out[ID] = k;
}
