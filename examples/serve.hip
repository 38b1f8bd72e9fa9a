// A service: each request is four short kernels, and a pause comes before it.
#include <hip/hip_runtime.h>
#include <unistd.h>

__global__ void layer(const float *w, const float *x, float *y) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int j = 0; j < 8; j++) sum += w[j * 1024 + i] * x[j];
  y[i] = fmaxf(sum, 0);
}

int main() {
  float *w, *x, *y;
  if (hipMalloc(&w, 8 * 4096) || hipMalloc(&x, 4096) || hipMalloc(&y, 4096)) return 1;
  for (int request = 0; request < 12; request++) {
    usleep(120 + request * 73 % 160);
    for (int k = 0; k < 4; k++) layer<<<4, 256>>>(w, k % 2 ? y : x, k % 2 ? x : y);
    if (hipDeviceSynchronize()) return 1;
  }
}
