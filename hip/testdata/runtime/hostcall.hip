// targets: gfx942
#include <hip/hip_cooperative_groups.h>

extern "C" __global__ void say(int *count) {
  *count = printf("lane %u: %-6s|%5.2f|%lld, and enough text to need several packets of seven words\n", (unsigned)threadIdx.x, "ab", 2.5, -(1ll << 40));
}

extern "C" __global__ void insist(int value) { assert(value == 42); }

extern "C" __global__ void allocate(int *out) {
  volatile int *p = (int *)malloc(64);
  *p = threadIdx.x;
  out[threadIdx.x] = *p + 1;
  free((void *)p);
}

// Each block reads what the next one wrote before the grid synchronized.
extern "C" __global__ void rotate(int *data, int *out) {
  for (unsigned i = 0; i < blockIdx.x; i++) __builtin_amdgcn_s_sleep(127);
  data[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  out[blockIdx.x] = data[(blockIdx.x + 1) % gridDim.x];
}
