// A shared library with GPU code of its own. Each load starts its variable afresh.
#include <hip/hip_runtime.h>

__device__ int value = 41;
__global__ void increment() { value++; }

extern "C" int answer() {
  int result = 0;
  increment<<<1, 1>>>();
  return hipMemcpyFromSymbol(&result, HIP_SYMBOL(value), sizeof result) == hipSuccess ? result : -1;
}
