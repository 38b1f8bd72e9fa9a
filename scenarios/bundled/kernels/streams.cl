#define BLOCK 1024

__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void triad(global double *a, global const double *b, global const double *c, uint n) {
  uint i = get_global_id(0);
  if (i < n)
    a[i] = b[i] + 3 * c[i];
}

// Each workgroup strides over b and c, and leaves its share of their dot product in a.
__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void dot_product(global double *a, global const double *b, global const double *c, uint n) {
  local double sums[BLOCK];
  uint item = get_local_id(0);
  double sum = 0;
  for (uint i = get_global_id(0); i < n; i += get_global_size(0))
    sum += b[i] * c[i];
  sums[item] = sum;
  for (uint width = BLOCK / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width)
      sums[item] += sums[item + width];
  }
  if (item == 0)
    a[get_group_id(0)] = sums[0];
}

kernel void increment(global uint4 *x, uint n) {
  uint i = get_global_id(0);
  if (i < n)
    x[i] += 1;
}
