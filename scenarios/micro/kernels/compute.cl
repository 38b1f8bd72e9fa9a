// options: -cl-uniform-work-group-size

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A dependent chain of 16 multiply-adds in each round.
#define CHAIN(name, type, op)                                     \
  kernel void chain_##name(global type *out, uint rounds) {       \
    type x = (type)rounds, y = (type)(uint)get_local_id(0);       \
    _Pragma("nounroll") for (uint i = 0; i < rounds; i++) {       \
      _Pragma("unroll") for (int j = 0; j < 8; j++) {             \
        x = op(y, x, y);                                          \
        y = op(x, y, x);                                          \
      }                                                           \
    }                                                             \
    out[get_local_id(0)] = y;                                     \
  }
#define MULTIPLY_ADD(a, b, c) (a * b + c)

CHAIN(float, float, mad)
CHAIN(float2, float2, mad)
CHAIN(half, half, mad)
CHAIN(half2, half2, mad)
CHAIN(double, double, mad)
CHAIN(int, int, MULTIPLY_ADD)

kernel void empty() {}

kernel void count(global atomic_uint *n) { atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_device); }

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
