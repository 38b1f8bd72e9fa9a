// options: -cl-uniform-work-group-size

#define BLOCK 256
#define LANES 64
#define UNROLL 4

// The grid strides over n elements. A wave loads a few consecutive rows before it stores them, and a
// workgroup ends by making its stores visible to the whole system.
kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) void
transfer(global float4 *restrict dst, global const float4 *restrict src, uint n) {
  uint id = get_global_id(0), items = get_global_size(0), whole = n - n % (items * UNROLL);
  for (uint i = id / LANES * LANES * UNROLL + id % LANES; i < whole; i += items * UNROLL) {
    float4 rows[UNROLL];
    for (int u = 0; u < UNROLL; u++)
      rows[u] = src[(ulong)i + u * LANES];
    for (int u = 0; u < UNROLL; u++)
      dst[(ulong)i + u * LANES] = rows[u];
  }
  for (uint i = whole + id; i < n; i += items)
    dst[i] = src[i];
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
