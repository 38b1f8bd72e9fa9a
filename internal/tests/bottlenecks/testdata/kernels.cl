// Kernels that each have one bottleneck by construction. A comment marks the line that a finding must name.
// targets: gfx90a gfx942 gfx1100
// options: -gline-tables-only -fdebug-compilation-dir=.

#define KERNEL(name) kernel void name(global float *out, global const float *in, uint n)
#define ID (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)
#define LANE __builtin_amdgcn_workitem_id_x()

KERNEL(roots) {
  float x = LANE;
#pragma unroll 16
  for (uint i = 0; i < n; i++)
    x = __builtin_amdgcn_sqrtf(x); // roots
  if (x < 0) out[ID] = x;
}

KERNEL(divergent) {
  float x = LANE;
  if (LANE % 8 == 0)
#pragma unroll 16
    for (uint i = 0; i < n; i++)
      x = __builtin_amdgcn_sqrtf(x); // divergent
  if (x < 0) out[ID] = x;
}

#ifdef __GFX9__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
KERNEL(products) {
  float16 sum = 0;
  half4 factor = (half)LANE;
  for (uint i = 0; i < n; i++)
    sum = __builtin_amdgcn_mfma_f32_32x32x8f16(factor, factor, sum, 0, 0, 0); // products
  if (sum.x < 0) out[ID] = sum.x;
}
#endif

// Every lane reads another word of one bank.
KERNEL(columns) {
  local volatile float tile[64 * 32];
  float sum = 0;
#pragma unroll 4
  for (uint i = 0; i < n; i++)
    sum += tile[LANE % 64 * 32 + i % 32]; // columns
  if (sum == 0.125f) out[ID] = sum;
}

// Every lane reads another line, of 64 that stay in L1.
KERNEL(rows) {
  float sum = 0;
#pragma unroll 4
  for (uint i = 0; i < n; i++)
    sum += in[LANE % 64 * 32 + i * 7 % 32]; // rows
  if (sum < 0) out[ID] = sum;
}

// The grid reads 1 MiB again and again, which no L1 holds.
KERNEL(reread) {
  float4 sum = 0;
#pragma unroll 4
  for (uint i = 0; i < n; i++)
    sum += ((global const float4 *)in)[(ID + i * 9472) % 65536]; // reread
  if (sum.x + sum.y + sum.z + sum.w < 0) out[ID] = 0;
}

KERNEL(stream) {
  float4 x = ((global const float4 *)in)[ID]; // stream
  if (x.x + x.y + x.z + x.w < 0) out[ID] = 0;
}

// The lanes' lines all fall in one of L1's tag banks, so they fill its part of the queue of misses.
KERNEL(scatter) {
  for (uint i = 0; i < n; i++)
    ((global float *)in)[LANE % 64 * 2048 + (ID / 64 + i * 16) % 2048] = i; // scatter
}

KERNEL(count) {
  __atomic_fetch_add((global uint *)out + LANE % 2, LANE, __ATOMIC_RELAXED); // count
}

// Each load needs the one before it. The input is zeros.
KERNEL(chase) {
  uint at = LANE;
  for (uint i = 0; i < n; i++)
    at += 1024 + as_uint(in[at]); // chase
  if (at == 0) out[ID] = 0;
}

// The same, with all of a CU's LDS for each workgroup.
KERNEL(hoard) {
  local volatile uint all[16384];
  uint at = LANE;
  all[LANE] = 0;
  for (uint i = 0; i < n; i++)
    at = (at + 4096 + as_uint(in[at])) % 65536; // hoard
  if (at == n + 1024) out[ID] = all[n];
}

// Each wave reads one word from each of n pages of 4 KiB.
KERNEL(pages) {
  float sum = 0;
#pragma unroll 4
  for (uint i = 0; i < n; i++)
    sum += in[(ID / 64 * n + i) * 1056 % (1 << 24)]; // pages
  if (sum < 0) out[ID] = sum;
}

KERNEL(publish) {
  out[ID] = n;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"); // publish
}

KERNEL(nothing) {}

// A loop of 96 KiB.
KERNEL(sprawl) {
  for (uint i = 0; i < n; i++)
    __asm volatile(".rept 12288\n s_mov_b32 vcc_lo, 0x12345678\n .endr" ::: "vcc"); // sprawl
}
