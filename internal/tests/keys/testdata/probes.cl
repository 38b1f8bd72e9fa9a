#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Every class of ALU instruction, with branches, and LDS accesses with and without bank conflicts.
kernel void arithmetic(global float *out, uint rounds) {
  local float shared[1024];
  uint i = get_local_id(0), n = i;
  ulong wide = i;
  half h = i;
  float f = i;
  float2 pair = (float2)(i, rounds);
  double d = i;
  for (uint r = 0; r < rounds; r++) {
    shared[i * 32 % 1024] = f;
    shared[i] = h;
    barrier(CLK_LOCAL_MEM_FENCE);
    f = __builtin_amdgcn_rcpf(__builtin_fmaf(f, f, shared[(i * 32 + r) % 1024]));
    h = __builtin_fmaf16(h, h, h);
    pair = pair * pair + pair.yx;
    d = __builtin_amdgcn_rcp(__builtin_fma(d, d, d)) + f;
    n = n * n + r;
    wide = wide << (n & 7) | 1;
    if (n & 4)
      out[i] = h;
  }
  out[i] = f + h + pair.x + pair.y + d + n + wide;
}

// Streams, gathers and scatters, by vector and scalar loads, with atomics and fences. words is a power of two.
kernel void traffic(global uint *data, constant uint *table, uint words, uint rounds) {
  uint i = get_global_id(0), mask = words - 1, sum = 0, seed = i * 2654435761u;
  for (uint r = 0; r < rounds; r++) {
    uint at = (i + r * get_global_size(0)) & mask;
    uint4 wide = ((global uint4 *)data)[at & mask / 4];
    sum += data[at] + data[at * 2 & mask] + data[seed >> 8 & mask & ~(r % 2 * 0xfff000)] + wide.x + wide.w + wide.y * wide.z;
    sum += table[(get_group_id(0) * 40503 + r * r * 97) & 2047] + table[r % 3 * 256];
    data[(at + words / 2) & mask] = sum;
    seed = seed * 1664525 + 1013904223;
    if (r % 4 == 3) {
      data[seed >> 8 & mask] = sum;
      sum += __atomic_load_n(data + at, __ATOMIC_RELAXED);
      __atomic_fetch_add(data + i % 4, 1, __ATOMIC_RELAXED);
    }
  }
  if (get_local_id(0) == 0)
    __atomic_fetch_add(data, sum, __ATOMIC_SEQ_CST);
}

// More code than a small instruction cache holds, in pieces that are entered out of order.
kernel void sprawl(global uint *out, uint rounds) {
  uint x = get_local_id(0);
  for (uint r = 0; r < rounds; r++) {
#pragma unroll
    for (uint piece = 0; piece < 16; piece++)
      if ((r * 0x9e3779b9u >> piece | !piece) & 1)
        __asm volatile(".rept 37\n v_mov_b32 %0, %0\n .endr" : "+v"(x));
  }
  out[0] = x;
}
