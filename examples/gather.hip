// Sums random elements of a 2 MiB table, so that its time depends on how much of the table L2 holds.
// Usage: gather [WORK-ITEMS]
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr unsigned kBits = 19, kElements = 1u << kBits, kReads = 128, kBlock = 256;

__host__ __device__ unsigned sum(const unsigned *table, unsigned seed) {
  unsigned total = 0;
  for (unsigned i = 0; i < kReads; i++) {
    seed = seed * 1664525 + 1013904223;
    total += table[seed >> (32 - kBits)];
  }
  return total;
}

__global__ void gather(const unsigned *table, unsigned *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = sum(table, i * 2654435761u);
}

static void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(status));
  std::exit(1);
}

int main(int argc, char **argv) {
  int n = argc > 1 ? std::atoi(argv[1]) : 32768;
  std::vector<unsigned> table(kElements), out(n);
  std::iota(table.begin(), table.end(), 0);

  unsigned *deviceTable, *deviceOut;
  check(hipMalloc(&deviceTable, kElements * sizeof(unsigned)));
  check(hipMalloc(&deviceOut, n * sizeof(unsigned)));
  check(hipMemcpy(deviceTable, table.data(), kElements * sizeof(unsigned), hipMemcpyHostToDevice));
  gather<<<(n + kBlock - 1) / kBlock, kBlock>>>(deviceTable, deviceOut, n);
  check(hipGetLastError());
  check(hipMemcpy(out.data(), deviceOut, n * sizeof(unsigned), hipMemcpyDeviceToHost));

  for (int i = 0; i < n; i++) {
    if (out[i] != sum(table.data(), i * 2654435761u)) {
      std::printf("element %d is wrong\n", i);
      return 1;
    }
  }
  std::printf("verified %d sums\n", n);
}
