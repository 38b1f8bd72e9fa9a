// Each workgroup reverses its part of an array through LDS. It has a bug, which docs/walkthroughs/debug.md finds.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>
#include <vector>

constexpr int kBlock = 256, kGroups = 4;

__global__ void reverse(int *data) {
  __shared__ int tile[kBlock];
  int i = threadIdx.x, first = blockIdx.x * kBlock;
  tile[i] = data[first + i];
  // __syncthreads();
  data[first + i] = tile[kBlock - 1 - i];
}

int main() {
  std::vector<int> values(kGroups * kBlock);
  std::iota(values.begin(), values.end(), 0);
  size_t bytes = values.size() * sizeof(int);
  int *data;
  if (hipMalloc(&data, bytes) || hipMemcpy(data, values.data(), bytes, hipMemcpyHostToDevice)) return 1;
  reverse<<<kGroups, kBlock>>>(data);
  if (hipMemcpy(values.data(), data, bytes, hipMemcpyDeviceToHost)) return 1;
  std::printf("the first element is %d\n", values[0]);
}
