// targets: gfx90a gfx942 gfx1100 gfx1201
// options: -cl-std=CL2.0

global uint launches[3];

typedef struct { global uint *words; uint n; uchar shift; } Buffer;

// Each work-item changes its own word of every buffer in a table and of two more, using all that a launch can be given.
kernel void stir(char a, global const Buffer *table, local uint *first, short b, Buffer byValue, local ulong *second, global uint *direct, ulong count) {
  local uint fixed[256];
  uint lane = get_local_linear_id(), i = get_global_linear_id(), lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);
  fixed[lane] = get_global_id(0) + 3 * get_global_id(1) + 5 * get_global_id(2) + get_work_dim();
  first[lane] = a + launches[1];
  second[lane] = b + __builtin_amdgcn_groupstaticsize() + (uint)second - (uint)first;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint other = (lane + 1) % min(lanes, 256u), x = fixed[other] + first[other] * 7 + second[other];
  for (ulong t = 0; t < count; t++)
    if (i < table[t].n) table[t].words[i] = table[t].words[i] * 3 + (x << table[t].shift);
  if (i < byValue.n) byValue.words[i] ^= x << byValue.shift;
  if (direct && i == 0) *direct += x;
}

kernel void count(uint n) { launches[1] += n; }
