// A training job, whose long workgroups keep a small GPU full.
#include <hip/hip_runtime.h>

__global__ void update(const float *from, float *to) {
  int i = blockIdx.x * 1024 + threadIdx.x;
  float v = from[i] + 1;
  for (int j = 0; j < 200; j++) {
    for (int k = 0; k < 4; k++) v = __builtin_amdgcn_rsqf(v);
    __syncthreads();
  }
  to[i] = v;
}

int main() {
  float *a, *b;
  if (hipMalloc(&a, 64 * 1024) || hipMalloc(&b, 64 * 1024)) return 1;
  for (int step = 0; step < 28; step++) update<<<16, 1024>>>(step % 2 ? b : a, step % 2 ? a : b);
  return hipDeviceSynchronize();
}
