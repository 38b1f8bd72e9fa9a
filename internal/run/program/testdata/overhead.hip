// The work of BenchmarkOverhead: LAUNCHES launches of GROUPS workgroups, each followed by a wait if WAIT is 1.
#include <hip/hip_runtime.h>

extern "C" __global__ void scale(float *x, float factor) {
  if (x) x[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

int main(int argc, char **argv) {
  int launches = atoi(argv[1]), groups = atoi(argv[2]), wait = atoi(argv[3]);
  float *x = nullptr;
  if (groups > 1 && hipMalloc(&x, groups * 64 * sizeof(float))) return 1;
  for (int i = 0; i < launches; i++) {
    scale<<<groups, 64>>>(x, 2);
    if (wait && hipDeviceSynchronize()) return 1;
  }
  return hipDeviceSynchronize();
}
