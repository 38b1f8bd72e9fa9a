// Unified memory as a C program sees it. Run it with HSA_XNACK=1.
#include <fcntl.h>
#include <hip/hip_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#define CHECK(x) ((x) ? (void)0 : (printf("line %d: %s\n", __LINE__, #x), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)

constexpr int BLOCK = 2 << 20, STRIDE = 1024;

__global__ void increment(int *x) { x[blockIdx.x * STRIDE]++; }

double microseconds() { return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// The host's touch brings back one granule of two, which takes time once.
void bounce(int *x) {
  int pages = 2 * BLOCK / 4096;
  x[0] = 41;
  for (int round = 0; round < 2; round++) {
    increment<<<pages, 1>>>(x);
    OK(hipDeviceSynchronize());
    double before = microseconds();
    CHECK(microseconds() - before < 1);
    CHECK(((volatile int *)x)[0] == 42 + round);
    double touched = microseconds();
    CHECK(((volatile int *)x)[STRIDE] == 1 + round);
    CHECK(microseconds() - touched < 1);
    CHECK(touched - before > BLOCK / 32e3 && touched - before < 2 * BLOCK / 16e3); // the link carries 32 GB/s
  }
  double before = microseconds();
  CHECK(read(open("/dev/zero", O_RDONLY), x + BLOCK / 4, 4) == 4); // a system call may touch a page too
  CHECK(microseconds() - before > BLOCK / 32e3);
  increment<<<pages, 1>>>(x);
  OK(hipDeviceSynchronize());
  CHECK(x[0] == 44 && x[BLOCK / 4] == 1);
}

__managed__ int variable[2 * BLOCK / 4];

void managed() {
  int *x;
  OK(hipMallocManaged(&x, 2 * BLOCK));
  bounce(x);
  OK(hipFree(x));
  bounce(variable);
}

void mapped() {
  for (int round = 0; round < 2; round++) { // the second may get the first's addresses
    char *x = (char *)mmap(0, 3 * BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bounce((int *)(x + -(size_t)x % BLOCK));
    munmap(x, 3 * BLOCK);
  }
}

void pageable() {
  int reachable, onStack = 1;
  OK(hipDeviceGetAttribute(&reachable, hipDeviceAttributePageableMemoryAccess, 0));
  CHECK(reachable);
  for (int round = 0; round < 2; round++) { // the second may get the first's addresses
    std::vector<int> small(1, round), large(BLOCK, round);
    increment<<<1, 1>>>(small.data());
    increment<<<1, 1>>>(&onStack);
    increment<<<BLOCK / STRIDE, 1>>>(large.data());
    OK(hipMemPrefetchAsync(large.data(), BLOCK, hipCpuDeviceId));
    OK(hipHostRegister(large.data(), 4096, 0));
    OK(hipHostUnregister(large.data()));
    CHECK(small[0] == round + 1 && onStack == round + 2 && large[BLOCK - STRIDE] == round + 1);
  }
}

int main(int, char **arguments) {
  if (!strcmp(arguments[1], "managed")) managed();
  if (!strcmp(arguments[1], "pageable")) pageable();
  if (!strcmp(arguments[1], "mapped")) mapped();
  if (!strcmp(arguments[1], "wild")) {
    increment<<<1, 1>>>((int *)0x123450000);
    OK(hipDeviceSynchronize());
  }
  puts("ok");
}
