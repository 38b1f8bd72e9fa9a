// targets: gfx942 gfx1100

// Workgroups race in every way: on plain words, on bytes, through atomics, and by reading stale LDS.
kernel void races(global uint *shared, global uint *seen, int rounds) {
  local uint stale[256];
  uint id = get_global_id(0), x = id * 2654435761u + ((volatile local uint *)stale)[(get_local_id(0) + 1) % 256];
  for (int i = 0; i < rounds; i++) {
    x = x * 1664525u + shared[x >> 22] + 1013904223u;
    if (get_group_id(0) % 4 == 1)
      shared[x >> 22] = x;
    if (get_group_id(0) % 4 == 2 && x % 64 == 0)
      x += atomic_add(&shared[1024], x);
  }
  ((global uchar *)shared)[x >> 20] = x;
  stale[get_local_id(0)] = x;
  seen[id] = x;
}

// Each item reads back what it stored, and what another wave of its workgroup stored before a barrier.
kernel void rereads(global uint *data, global uint *same, int rounds) {
  uint id = get_global_id(0);
  for (int i = 0; i < rounds; i++) {
    data[id] = id + i;
    uint own = same[id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint other = same[id ^ 128];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_size(0) + id] += own + 2 * other;
  }
}
