// targets: gfx900+
// options: -cl-uniform-work-group-size

// Short loops as a compiler makes them. A step is one operation of a work-item.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define KERNEL kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void

#define FMAS(type)                                                  \
  KERNEL fma_##type(global type *out, int steps) {                  \
    type a = get_local_id(0), b = a + 1, c = a + 2, d = a + 3;      \
    const type factor = 0.999f, term = 0.001f;                      \
    for (int step = 0; step < steps; step += 4) {                   \
      a = a * factor + term;                                        \
      b = b * factor + term;                                        \
      c = c * factor + term;                                        \
      d = d * factor + term;                                        \
    }                                                               \
    out[get_local_id(0)] = a + b + c + d;                           \
  }

FMAS(half)
FMAS(float)
FMAS(double)

KERNEL shuffle(global int *out, int steps) {
  int value = get_local_id(0), neighbour = 4 * (value ^ 1);
  for (int step = 0; step < steps; step++)
    value = __builtin_amdgcn_ds_bpermute(neighbour, value);
  out[get_local_id(0)] = value;
}

// Its step is a walk over all of the array.
KERNEL read_add_write(global float *out, int steps) {
  local float cells[12 << 10];
  float sum = 0;
  for (int step = 0; step < steps; step++)
    for (uint i = get_local_id(0); i < 12 << 10; i += get_local_size(0)) {
      sum += cells[i];
      cells[i] = sum;
    }
  out[get_local_id(0)] = sum;
}
