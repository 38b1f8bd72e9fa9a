// Heat spreads over a square plate. It is plain HIP, and knows nothing of gfxsim.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

__global__ void spread(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

int main(int argc, char **argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 1280, steps = 3;
  const size_t bytes = sizeof(float) * n * n;
  std::vector<float> plate(n * n);
  plate[n / 2 * n + n / 2] = 1;
  float *in, *out;
  if (hipMalloc(&in, bytes) || hipMalloc(&out, bytes) || hipMemcpy(in, plate.data(), bytes, hipMemcpyHostToDevice) ||
      hipMemcpy(out, plate.data(), bytes, hipMemcpyHostToDevice))
    return 1;
  for (int step = 0; step < steps; step++) {
    spread<<<dim3((n + 63) / 64, (n + 3) / 4), dim3(64, 4)>>>(in, out, n);
    std::swap(in, out);
  }
  if (hipMemcpy(plate.data(), in, bytes, hipMemcpyDeviceToHost))
    return 1;
  double heat = 0;
  for (float cell : plate)
    heat += cell;
  printf("heat: %.4f\n", heat);
  return std::fabs(heat - 1) > 1e-4;
}
