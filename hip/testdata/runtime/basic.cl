// targets: gfx803 gfx90a gfx942 gfx1100
// options: -cl-std=CL2.0

kernel void empty(void) {}

kernel void scale(global float *x, float factor, int n) {
  int i = get_global_id(0);
  if (i < n) x[i] *= factor;
}

// Appends a decimal digit to *log after a delay, so that the result spells the order of launches.
kernel void append(global ulong *log, int digit, int naps) {
  for (int i = 0; i < naps; i++) __builtin_amdgcn_s_sleep(127);
  *log = *log * 10 + digit;
}

kernel void await(global atomic_int *flag) {
  while (!atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices)) __builtin_amdgcn_s_sleep(8);
}

// The last work-item reports the launch as it sees it.
kernel void shape(global uint *out) {
  for (int d = 0; d < 3; d++)
    if (get_global_id(d) != get_global_offset(d) + get_global_size(d) - 1) return;
  for (int d = 0; d < 3; d++) {
    *out++ = get_global_id(d);
    *out++ = get_num_groups(d);
    *out++ = get_local_size(d);
  }
  *out = get_work_dim();
}

typedef struct { int a; float b; } Pair;

kernel void kinds(global long *out, char c, short s, long l, Pair p, local int *first, local int *second) {
  *first = 1;
  *second = 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[0] = c, out[1] = s, out[2] = l, out[3] = p.a, out[4] = p.b, out[5] = *first, out[6] = *second;
}

global int counter = 40;

kernel void count(void) { counter++; }

__attribute__((work_group_size_hint(8, 16, 32), vec_type_hint(int4))) kernel void hinted(void) {}

__attribute__((reqd_work_group_size(512, 1, 1))) kernel void required(void) {}

// Each workgroup stores to a page of its own.
kernel void touch(global int *pages) { pages[get_group_id(0) * 1024] = 1; }
