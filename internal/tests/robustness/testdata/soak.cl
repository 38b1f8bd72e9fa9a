// dst[i] = dst[i] * k + src[j] + k % 8, where j is the next work-item of i's workgroup, or its first.
// Values pass through LDS, barriers and scratch, and naps stretch the time in which they can be disturbed.
kernel void mix(global uint *dst, global const uint *src, uint k, uint naps) {
  local uint shared[256];
  volatile uint own[8];
  uint i = get_global_id(0), l = get_local_id(0), old = dst[i];
  for (uint j = 0; j < 8; j++)
    own[j] = j;
  shared[l] = src[i];
  for (uint n = 0; n < naps + l / 64; n++)
    __builtin_amdgcn_s_sleep(16);
  barrier(CLK_LOCAL_MEM_FENCE);
  dst[i] = old * k + shared[l + 1 == get_local_size(0) ? 0 : l + 1] + own[k % 8];
}
