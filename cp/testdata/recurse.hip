// targets: gfx803 gfx90a gfx942 gfx950 gfx1030 gfx1100+
#include <hip/hip_runtime.h>

__device__ __attribute__((noinline)) unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

extern "C" __global__ void recurse(unsigned *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = fibonacci(threadIdx.x % 8); }
