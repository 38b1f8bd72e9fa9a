// options: -cl-uniform-work-group-size

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define WIDTHS(F, name, type, op) \
  F(name##1, type, op, 1) F(name##2, type##2, op, 2) F(name##4, type##4, op, 4) F(name##8, type##8, op, 8) F(name##16, type##16, op, 16)

// The sum of a vector's elements, which keeps all of them alive.
#define FOLD1(v) (v)
#define FOLD2(v) ((v).lo + (v).hi)
#define FOLD4(v) FOLD2(FOLD2(v))
#define FOLD8(v) FOLD4(FOLD2(v))
#define FOLD16(v) FOLD8(FOLD2(v))

// A dependent chain of 16 multiply-adds in each round. Its start is loaded, so that a vector's elements cannot be merged.
#define CHAIN(name, type, op, width)                                                        \
  kernel void chain_##name(global float *out, constant type *restrict start, uint rounds) { \
    type x = *start, y = (type)(uint)get_local_id(0);                                       \
    _Pragma("nounroll") for (uint i = 0; i < rounds; i++) {                                 \
      _Pragma("unroll") for (int j = 0; j < 8; j++) {                                       \
        x = op(y, x, y);                                                                    \
        y = op(x, y, x);                                                                    \
      }                                                                                     \
    }                                                                                       \
    out[get_local_id(0)] = FOLD##width(y);                                                  \
  }
#define MULTIPLY_ADD(a, b, c) (a * b + c)

WIDTHS(CHAIN, float, float, mad)
WIDTHS(CHAIN, half, half, mad)
WIDTHS(CHAIN, double, double, mad)
WIDTHS(CHAIN, int, int, MULTIPLY_ADD)
WIDTHS(CHAIN, fastint, int, mad24)

// A work-item sums 16 elements that lie a step apart.
#define GATHER(name, type, unused, width)                                                     \
  kernel void gather_##name(global float *out, global const type *in, int span, int step) {   \
    int i = (int)get_group_id(0) * span + (int)get_local_id(0);                               \
    type sum = 0;                                                                             \
    for (int n = 0; n < 16; n++, i += step)                                                   \
      sum += in[i];                                                                           \
    out[get_global_id(0)] = FOLD##width(sum);                                                 \
  }

WIDTHS(GATHER, float, float, )

// Each workgroup goes along its own span of two arrays, two rows at a time, with a chain of multiply-adds for each.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
roofline(global float *out, global const float *restrict b, global const float *restrict c, uint span, uint rows, uint chain) {
  ulong first = get_group_id(0) * span + get_local_id(0);
  float2 sum = 0;
  for (uint row = 0; row < rows; row += 2) {
    ulong i = first + row * 256;
    float2 v = (float2)(b[i] - c[i], b[i + 256] - c[i + 256]);
#pragma unroll 16
    for (uint n = 0; n < chain; n++)
      v = v * b[i] - c[i];
    sum += v;
  }
  if (get_local_id(0) == 0)
    out[get_group_id(0)] = FOLD2(sum);
}
