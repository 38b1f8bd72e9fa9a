// Three ways to transpose a matrix, for docs/profiling.md. Each mends what is slow in the one before it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

constexpr int kSize = 2048, kTile = 32, kRows = 8, kLaunches = 2;

__global__ void direct(const float *in, float *out) {
  int x = blockIdx.x * kTile + threadIdx.x;
  int y = blockIdx.y * kTile + threadIdx.y;
  for (int i = 0; i < kTile; i += kRows) {
    float value = in[(y + i) * kSize + x];
    out[x * kSize + y + i] = value;
  }
}

template <int kPadding> __global__ void tiled(const float *in, float *out) {
  __shared__ float tile[kTile][kTile + kPadding];
  int x = threadIdx.x, y = threadIdx.y;
  for (int i = 0; i < kTile; i += kRows)
    tile[y + i][x] = in[(blockIdx.y * kTile + y + i) * kSize + blockIdx.x * kTile + x];
  __syncthreads();
  for (int i = 0; i < kTile; i += kRows) {
    float value = tile[x][y + i];
    out[(blockIdx.x * kTile + y + i) * kSize + blockIdx.y * kTile + x] = value;
  }
}

static void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(status));
  std::exit(1);
}

int main() {
  float *in, *out;
  check(hipMalloc(&in, kSize * kSize * sizeof(float)));
  check(hipMalloc(&out, kSize * kSize * sizeof(float)));
  check(hipMemset(in, 0, kSize * kSize * sizeof(float)));
  dim3 grid(kSize / kTile, kSize / kTile), block(kTile, kRows);
  for (auto kernel : {direct, tiled<0>, tiled<1>})
    for (int i = 0; i < kLaunches; i++) kernel<<<grid, block>>>(in, out);
  check(hipDeviceSynchronize());
}
