// Work whose packets and copies are compared between the built-in runtime and AMD's.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <future>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (printf("line %d: %s\n", __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)

__global__ void scale(int *x, int by) { x[blockIdx.x * blockDim.x + threadIdx.x] *= by; }

// An array that is indexed at run time lives in scratch.
template <int N> __global__ void spill(int *x, int step) {
  volatile int own[N];
  for (int i = 0; i < N; i += step) own[i] = i + threadIdx.x;
  x[blockIdx.x * blockDim.x + threadIdx.x] += own[step] - threadIdx.x;
}

__global__ void greet(int n) { printf("kernel %d\n", n); }

void work() {
  const int N = 1 << 16, bytes = N * sizeof(int);
  int *x, *pinned;
  hipStream_t other;
  hipEvent_t ready;
  OK(hipMalloc(&x, bytes));
  OK(hipHostMalloc(&pinned, bytes));
  OK(hipStreamCreate(&other));
  OK(hipEventCreate(&ready));
  for (int i = 0; i < N; i++) pinned[i] = i;
  OK(hipMemcpy(x, pinned, bytes, hipMemcpyHostToDevice));
  for (int i = 0; i < 3; i++) scale<<<N / 256, 256>>>(x, 2);
  spill<16><<<N / 256, 256>>>(x, 5);
  spill<2048><<<N / 256, 256>>>(x, 1000); // so large that the runtime lends it for one dispatch
  spill<16><<<N / 256, 256>>>(x, 5);
  OK(hipEventRecord(ready, 0));
  OK(hipStreamWaitEvent(other, ready, 0));
  OK(hipMemcpyAsync(pinned, x, bytes, hipMemcpyDeviceToHost, other));
  std::promise<void> called;
  OK(hipStreamAddCallback(other, [](hipStream_t, hipError_t, void *p) { ((std::promise<void> *)p)->set_value(); }, &called, 0));
  called.get_future().wait();
  for (int i = 0; i < N; i++) CHECK(pinned[i] == 8 * i + 1010);
  greet<<<1, 1>>>(7);
  while (hipStreamQuery(0) == hipErrorNotReady) {}
}

void copies() {
  for (size_t bytes : {64, 8 << 10, 64 << 10, 512 << 10, 2 << 20, 6 << 20}) {
    std::vector<char> in(bytes, 3), out(bytes);
    char *x, *pinned;
    OK(hipMalloc(&x, bytes));
    OK(hipHostMalloc(&pinned, bytes));
    OK(hipMemset(x, 1, bytes));
    OK(hipMemcpy(pinned, x, bytes, hipMemcpyDeviceToHost));
    CHECK(pinned[0] == 1 && pinned[bytes - 1] == 1);
    OK(hipMemcpy(x, in.data(), bytes, hipMemcpyHostToDevice));
    OK(hipMemcpy(out.data(), x, bytes, hipMemcpyDeviceToHost));
    CHECK(in == out);
    OK(hipFree(x));
  }
}

// A second process tries the GPU while this one has it.
void spawns(std::string self) {
  OK(hipDeviceSynchronize());
  CHECK(WEXITSTATUS(system(("'" + self + "' work").c_str())) == 3);
}

int main(int, char **argv) {
  if (argv[1] == std::string("spawns")) spawns(argv[0]);
  if (argv[1] == std::string("work")) work();
  if (argv[1] == std::string("copies")) copies();
  if (argv[1] == std::string("fault")) scale<<<1, 1>>>((int *)64, 2);
  OK(hipDeviceSynchronize());
  puts("ok");
}
