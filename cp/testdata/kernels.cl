// Each work-item writes its ids, and the size of its workgroup, at its place in the grid.
kernel void ids(global uint *out) {
  size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  out[3 * i] = get_local_id(0) | get_local_id(1) << 10 | get_local_id(2) << 20;
  out[3 * i + 1] = get_group_id(0) | get_group_id(1) << 10 | get_group_id(2) << 20;
  out[3 * i + 2] = get_local_size(0) * get_local_size(1) * get_local_size(2);
}

// Keeps values in scratch, in LDS and across barriers. A workgroup's last 64 work-items end early.
// With n = the workgroup's size - 64, item i of group g ends with the sum over rounds r of (g * 1000 + (i + 1) % n + r) + (g + i + r % 16).
kernel void stateful(global uint *out, uint rounds) {
  local uint shared[256];
  volatile uint own[16];
  uint i = get_local_id(0), g = get_group_id(0), n = get_local_size(0) - 64, sum = 0;
  if (i >= n)
    return;
  for (uint k = 0; k < 16; k++)
    own[k] = g + i + k;
  for (uint r = 0; r < rounds; r++) {
    shared[i] = g * 1000 + i + r;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += shared[i + 1 == n ? 0 : i + 1] + own[r % 16];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[g * n + i] = sum;
}

// Each workgroup writes the XCD, shader engine and CU that it runs on, as HW_ID tells them on gfx9.
kernel void whereabouts(global uint *out) {
  uint id = __builtin_amdgcn_s_getreg(31 << 11 | 4), xcd = 0;
#if __gfx942__ || __gfx950__
  xcd = __builtin_amdgcn_s_getreg(3 << 11 | 20);
#endif
  out[get_group_id(0)] = xcd * 10000 + (id >> 13 & 7) * 100 + (id >> 8 & 15);
}

// The first wave waits at a barrier that the second, which polls, never reaches.
kernel void stuck(volatile global uint *flag) {
  if (get_local_id(0) >= 64)
    while (*flag == 0)
      ;
  barrier(CLK_LOCAL_MEM_FENCE);
  flag[1] = 1;
}

kernel void trap(void) { __builtin_trap(); }
