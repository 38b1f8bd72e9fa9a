// targets: gfx803 gfx90a gfx942 gfx1100
global int table[4] = {11, 22, 33, 44};
global int *global third = &table[2];
global char zeroed[1 << 20];

__attribute__((noinline)) int scaled(int x) { return x * *third + zeroed[x]++; }

__attribute__((work_group_size_hint(8, 16, 32), vec_type_hint(int4)))
kernel void hinted(global const int *restrict in, local float4 *shared, char c, global volatile long *out) {
  out[get_global_id(0)] = scaled(in[c]) + shared[c].y;
}

__attribute__((reqd_work_group_size(64, 2, 1)))
kernel void fixed(global int *out, int i) {
  local int shared[100];
  shared[get_local_id(0)] = scaled(*out);
  barrier(CLK_LOCAL_MEM_FENCE);
  *out = shared[i];
  table[i] = i;
  third = out;
}

kernel void prints(int i, float f) { printf("v:%d %s %f\n", i, "abcd", f); }
