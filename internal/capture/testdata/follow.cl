// targets: gfx90a
// options: -cl-std=CL2.0

global uint added;

kernel void remember(uint n) { added = n; }

// Its data is behind a pointer in memory. It also needs a variable of its module, LDS and its global offset.
kernel void follow(global uint *global *table, local uint *first, local uint *second, uchar scale) {
  uint lane = get_local_id(0), i = get_global_id(0);
  first[lane] = table[0][i];
  second[lane] = added;
  barrier(CLK_LOCAL_MEM_FENCE);
  table[1][i] = first[63 - lane] * scale + second[lane];
}
