// Kernels for the matrix cores, on 16x16x16 products of f16 that are summed in f32: MFMA on CDNA, WMMA on RDNA.
// targets: gfx908 gfx90a gfx942 gfx950 gfx1100+
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define GROUP 256

// In d = a * transpose(b) + c, lane l holds a slice of row l % 16 of a and of b, and some rows of column l % 16 of d.
#ifdef __GFX11__
#define WAVE 32
typedef half16 slice;
typedef float8 sums;
#define SLICE_START(lane) 0
#define SUM_ROW(lane, r) (2 * (r) + (lane) / 16)
#define multiply_add __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#elif defined __GFX12__
#define WAVE 32
typedef half8 slice;
typedef float8 sums;
#define SLICE_START(lane) ((lane) / 16 * 8)
#define SUM_ROW(lane, r) ((lane) / 16 * 8 + (r))
#define multiply_add __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#else
#define WAVE 64
typedef half4 slice;
typedef float4 sums;
#define SLICE_START(lane) ((lane) / 16 * 4)
#define SUM_ROW(lane, r) ((lane) / 16 * 4 + (r))
#define multiply_add(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#endif
#define WAVES (GROUP / WAVE)
#define ROWS (256 / WAVE)

// Rows in LDS are this much longer than their data, so that a tile's rows start in different banks.
#define PAD 8
// A lane's slice of the tile at a row and column of an array in LDS.
typedef slice __attribute__((aligned(8))) padded_slice;
#define SLICE(array, row, column) (*(local padded_slice *)&array[(row) + lane % 16][(column) + SLICE_START(lane)])

// c = a * transpose(b), for row-major n x n matrices. A workgroup computes 128x128 elements, and a wave 64 rows of them.
#define TILE 128
#define DEPTH 32
#define WIDE (TILE / 16 / (WAVES / 2))

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void gemm(global const half *a, global const half *b, global float *c, int n) {
  local half left[TILE][DEPTH + PAD] __attribute__((aligned(16))), right[TILE][DEPTH + PAD] __attribute__((aligned(16)));
  int item = get_local_id(0), lane = item % WAVE, wave = item / WAVE;
  int top = get_group_id(1) * TILE, side = get_group_id(0) * TILE;
  int row = wave % 2 * 64, column = wave / 2 * WIDE * 16;

  sums sum[4][WIDE] = {0};
  for (int start = 0; start < n; start += DEPTH) {
    for (int i = 0; i < TILE * DEPTH / 8; i += GROUP) {
      int y = (i + item) / (DEPTH / 8), x = item % (DEPTH / 8) * 8;
      *(local half8 *)&left[y][x] = *(global const half8 *)&a[(top + y) * n + start + x];
      *(local half8 *)&right[y][x] = *(global const half8 *)&b[(side + y) * n + start + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < DEPTH; k += 16)
#pragma unroll
      for (int y = 0; y < 4; y++)
#pragma unroll
        for (int x = 0; x < WIDE; x++)
          sum[y][x] = multiply_add(SLICE(left, row + 16 * y, k), SLICE(right, column + 16 * x, k), sum[y][x]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int y = 0; y < 4; y++)
#pragma unroll
    for (int x = 0; x < WIDE; x++)
#pragma unroll
      for (int r = 0; r < ROWS; r++)
        c[(top + row + 16 * y + SUM_ROW(lane, r)) * n + side + column + 16 * x + lane % 16] = sum[y][x][r];
}

static float from_lane(int lane, float x) { return as_float(__builtin_amdgcn_ds_bpermute(4 * lane, as_int(x))); }

// Returns a lane's slice of the transpose of a product.
static slice transposed(sums d, int lane) {
#ifdef __GFX11__
  slice s;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    float other = from_lane(lane ^ 16, d[r]);
    s[2 * r] = lane < 16 ? d[r] : other;
    s[2 * r + 1] = lane < 16 ? other : d[r];
  }
  return s;
#elif defined __GFX12__
  return convert_half8(d);
#else
  return convert_half4(d);
#endif
}

// out = softmax(q * transpose(k) / 8) * v for each head, with no matrix of scores in memory: the softmax keeps a
// running maximum and total as the keys pass through LDS. A head has n rows, and room for `padded`.
// A wave takes 16 queries. It computes transposes, so that all of a lane's values belong to one query.
#define HEAD 64
#define KEYS 64
// Weights and their total are 2^BOOST too large, because gfx90a takes f16 denormals for zero.
#define BOOST 14

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void attention(global const half *q, global const half *k, global const half *v, global float *out, int n, int padded) {
  local half keys[KEYS][HEAD + PAD] __attribute__((aligned(16))), values[HEAD][KEYS + PAD] __attribute__((aligned(16)));
  int item = get_local_id(0), lane = item % WAVE;
  int head = get_group_id(1) * padded, query = head + (get_group_id(0) * WAVES + item / WAVE) * 16 + lane % 16;
  const float scale = M_LOG2E_F / 8;

  slice asked[HEAD / 16];
  for (int d = 0; d < HEAD / 16; d++)
    asked[d] = *(global const slice *)&q[query * HEAD + 16 * d + SLICE_START(lane)];
  sums sum[HEAD / 16] = {0};
  float greatest = -INFINITY, total = 0;
  for (int start = 0; start < n; start += KEYS) {
    for (int i = 0; i < KEYS * HEAD / 8; i += GROUP) {
      int y = (i + item) / (HEAD / 8), x = item % (HEAD / 8) * 8, at = (head + start + y) * HEAD + x;
      *(local half8 *)&keys[y][x] = *(global const half8 *)&k[at];
      half8 value = *(global const half8 *)&v[at];
      for (int d = 0; d < 8; d++)
        values[x + d][y] = value[d];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    sums score[KEYS / 16] = {0};
    float before = greatest;
#pragma unroll
    for (int t = 0; t < KEYS / 16; t++) {
      for (int d = 0; d < HEAD / 16; d++)
        score[t] = multiply_add(SLICE(keys, 16 * t, 16 * d), asked[d], score[t]);
      for (int r = 0; r < ROWS; r++) {
        score[t][r] = start + 16 * t + SUM_ROW(lane, r) < n ? score[t][r] * scale : -INFINITY;
        greatest = fmax(greatest, score[t][r]);
      }
    }
    for (int apart = 16; apart < WAVE; apart *= 2)
      greatest = fmax(greatest, from_lane(lane ^ apart, greatest));

    float shrink = native_exp2(before - greatest);
    total *= shrink;
    for (int d = 0; d < HEAD / 16; d++)
      sum[d] *= shrink;
#pragma unroll
    for (int t = 0; t < KEYS / 16; t++) {
      for (int r = 0; r < ROWS; r++)
        total += score[t][r] = native_exp2(score[t][r] - (greatest - BOOST));
      slice weights = transposed(score[t], lane);
      for (int d = 0; d < HEAD / 16; d++)
        sum[d] = multiply_add(SLICE(values, 16 * d, 16 * t), weights, sum[d]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int apart = 16; apart < WAVE; apart *= 2)
    total += from_lane(lane ^ apart, total);
  for (int d = 0; d < HEAD / 16; d++)
    for (int r = 0; r < ROWS; r++)
      out[query * HEAD + 16 * d + SUM_ROW(lane, r)] = sum[d][r] / total;
}
