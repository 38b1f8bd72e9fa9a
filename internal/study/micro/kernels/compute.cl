// options: -cl-uniform-work-group-size

kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void empty() {}

kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void count(global atomic_uint *n) {
  atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_device);
}

// A plain matrix product, one output to a work-item. Each sum has only so many of its terms,
// from a place that differs by workgroup, so that the grid still reads all of both matrices.
kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void
product(global const float *a, global const float *b, global float *c, int width, int terms) {
  int column = get_group_id(0) * get_local_size(0) + get_local_id(0);
  int row = get_group_id(1) * get_local_size(1) + get_local_id(1);
  int first = (int)(get_group_id(0) + get_group_id(1)) * terms & (width - 1);
  a += first, b += first * width;
  float sum = 0;
  for (int i = 0; i < terms; i++)
    sum += a[row * width + i] * b[i * width + column];
  c[row * width + column] = sum;
}
