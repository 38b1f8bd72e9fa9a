// sum = a + b, one element to a work-item.
kernel void vecadd(global const float *restrict a, global const float *restrict b, global float *restrict sum, int n) {
  int i = get_global_id(0);
  if (i < n)
    sum[i] = a[i] + b[i];
}
