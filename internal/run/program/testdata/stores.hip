// Repeats one launch. Now and then the host stores to an input or to the output, with no call.
#include <cstdio>

__global__ void add(const int *a, const int *b, int *sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  sum[i] = a[i] + b[i];
}

int main() {
  const int n = 1 << 15, at = n / 2;
  int *pinned, *device, *sum;
  if (hipHostMalloc(&pinned, 4 * n) || hipMalloc(&device, 4 * n) || hipMalloc(&sum, 4 * n)) return 1;
  int want = 0;
  for (int round = 0; round < 300; round++) {
    if (round % 100 == 30) sum[at] = -1;
    if (round % 100 == 60) pinned[at]++, want++;
    if (round % 100 == 90) device[at]++, want++;
    add<<<n / 256, 256>>>(pinned, device, sum);
    if (hipDeviceSynchronize() || sum[at] != want) return 1;
  }
  puts("ok");
}
