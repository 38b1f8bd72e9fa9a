// options: -cl-uniform-work-group-size

#define KERNEL kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void
#define ID ((uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0))

// A value that no array holds. Storing only when it turns up keeps the loads alive.
#define NEVER 123.0

// One element to a work-item. The wrapped form indexes modulo a length.
#define STREAM(name, body)                                                                                     \
  KERNEL name(global double *a, global double *b, global double *c, global double *d, uint n, uint length) {   \
    uint i = ID;                                                                                               \
    if (i < n) { body; }                                                                                       \
  }                                                                                                            \
  KERNEL name##_wrapped(global double *a, global double *b, global double *c, global double *d, uint n, uint length) { \
    uint i = ID;                                                                                               \
    if (i < n) { i %= length; body; }                                                                          \
  }

STREAM(stream_write, a[i] = 0.25)
STREAM(stream_read, if (b[i] == NEVER) a[i] = 1)
STREAM(stream_scale, a[i] = b[i] * 0.25)
STREAM(stream_add, a[i] = b[i] + c[i])
STREAM(stream_triad, a[i] = b[i] * d[i] + c[i])

KERNEL dot_product(global double *a, global const double *b, global const double *c, uint n) {
  double sum = 0;
  for (uint i = ID; i < n; i += get_global_size(0))
    sum += b[i] * c[i];
  if (sum == NEVER)
    a[ID] = sum;
}

// Leaves the caches as a pass over the arrays would, with a work-item for each line instead of each element.
// So many copies of each workgroup run, to reach the L2 of every XCD.
KERNEL touch(global double *a, global double *b, global double *c, global double *d, uint reads, uint writes, uint first,
             uint step, uint length, uint copies) {
  uint i = (first + ((uint)get_group_id(0) / copies * (uint)get_local_size(0) + (uint)get_local_id(0)) * step) % length;
  double sum = (reads > 0 ? b[i] : 0) + (reads > 1 ? c[i] : 0) + (reads > 2 ? d[i] : 0);
  if (writes || sum == NEVER)
    a[i] = sum;
}

// Every workgroup reads the same n elements of two arrays, over and over. n is a multiple of its size.
KERNEL shared_read(global float4 *out, global const float4 *b, global const float4 *c, uint n, uint steps) {
  float4 sum = 0;
  b += (uint)get_local_id(0), c += (uint)get_local_id(0);
#pragma unroll 4
  for (uint step = 0, i = 0; step < steps / 4 * 4; step++) {
    sum += b[i] * c[i];
    i += get_local_size(0);
    i = i < n ? i : 0;
  }
  if (sum.x + sum.y + sum.z + sum.w == (float)NEVER)
    out[0] = sum;
}

// Workgroup g reads chunk g mod chunks. A chunk's pieces, of two elements to a work-item, lie among the others'.
#define CHUNKED(name, type, pieces, total)                                          \
  KERNEL name(global type *out, global const type *b, uint chunks) {                \
    type sum = 0;                                                                   \
    uint i = (uint)get_group_id(0) % chunks * 2048 + (uint)get_local_id(0);         \
    for (int piece = 0; piece < pieces; piece++, i += chunks * 2048)                \
      sum += b[i] * b[i + 1024];                                                    \
    if (total == (float)NEVER)                                                      \
      out[0] = sum;                                                                 \
  }

CHUNKED(chunked_double, double, 32, sum)
CHUNKED(chunked_float4, float4, 12, sum.x + sum.y + sum.z + sum.w)

#define STRIDED(type)                                                               \
  KERNEL strided_##type(global type *x, uint stride, uint passes) {                 \
    global const type *p = x + (uint)get_local_id(0) % 64 * stride;                 \
    type sum = 0;                                                                   \
    _Pragma("unroll 4") for (uint pass = 0; pass < passes / 4 * 4; pass++) {        \
      __asm__ volatile("" ::: "memory");                                            \
      for (int i = 0; i < 32; i += 8)                                               \
        sum += p[i] * p[i + 4];                                                     \
    }                                                                               \
    if (sum == (type)NEVER)                                                         \
      x[0] = sum;                                                                   \
  }

STRIDED(float)
STRIDED(double)
