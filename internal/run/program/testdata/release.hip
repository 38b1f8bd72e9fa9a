// A program that prints what differs between HIP's releases, and then makes calls that need care from the library.
#include <hip/hip_runtime.h>

#include <signal.h>

#include <cstdio>

int main() {
  void *huge;
  (void)hipMalloc(&huge, 1ull << 50), (void)hipSetDevice(0);
  int last = hipGetLastError();
  printf("last error %d, null free %d\n", last, hipFreeAsync(nullptr, nullptr));

  // These do not return a hipError_t.
  printf("%d %s\n", hipCreateChannelDesc<float>().x, *hipApiName(1) ? "text" : "empty");

  // Test frameworks disable the stack, and Go sends itself this signal.
  stack_t none{nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr), raise(SIGURG);
  return hipDeviceSynchronize();
}
