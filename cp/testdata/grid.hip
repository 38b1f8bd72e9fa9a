// targets: gfx906 gfx90a gfx942 gfx950 gfx1030 gfx1100+
#include <hip/hip_cooperative_groups.h>

// In each round every workgroup takes the next one's number, and adds 1. gfx942 and gfx1100
// synchronize the grid with atomics, and the others with global wave sync.
extern "C" __global__ void rotate(volatile unsigned *numbers, unsigned rounds) {
  auto grid = cooperative_groups::this_grid();
  for (unsigned r = 0; r < rounds; r++) {
    for (unsigned i = 0; i < (blockIdx.x + r) % 4; i++) __builtin_amdgcn_s_sleep(20);
    unsigned next = numbers[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0) numbers[blockIdx.x] = next + 1;
    grid.sync();
  }
}
