// The jobs of BenchmarkFeatures, as a HIP program: jobs NAME SIZE. jobs.star and jobs.go make the same calls.
//
// Every launch adds 1 to the words that it is given, and each job checks their sum at its end.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition) ((condition) ? void() : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == hipSuccess)

constexpr int block = 256, passes = 8, repeatedWords = 16384, graphLaunches = 10, threadCount = 4;

// Each workgroup reverses its words through LDS.
extern "C" __global__ void count(unsigned *out, const unsigned *in) {
  __shared__ unsigned tile[block];
  unsigned i = blockIdx.x * block + threadIdx.x;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = tile[block - 1 - threadIdx.x] + 1;
}

static unsigned *zeros(int words) {
  unsigned *x;
  OK(hipMalloc(&x, 4 * size_t(words)));
  OK(hipMemset(x, 0, 4 * size_t(words)));
  return x;
}

static void expect(const unsigned *x, int words, size_t each) {
  std::vector<unsigned> got(words);
  OK(hipDeviceSynchronize());
  OK(hipMemcpy(got.data(), x, 4 * size_t(words), hipMemcpyDefault));
  size_t sum = 0;
  for (unsigned word : got) sum += word;
  CHECK(sum == each * words);
}

static hipStream_t newStream() {
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  return stream;
}

static void passOver(unsigned *x, int groups) {
  for (int i = 0; i < passes; i++) count<<<groups, block>>>(x, x);
  expect(x, groups * block, passes);
}

static void managed(int groups) {
  unsigned *x;
  OK(hipMallocManaged(&x, 4 * size_t(groups) * block));
  passOver(x, groups);
}

static void repeats(int n) {
  unsigned *in = zeros(repeatedWords), *out = zeros(repeatedWords);
  for (int i = 0; i < n; i++) count<<<repeatedWords / block, block>>>(out, in);
  expect(out, repeatedWords, 1);
}

static void launchOn(hipStream_t stream, unsigned *x, int n) {
  for (int i = 0; i < n; i++) count<<<1, block, 0, stream>>>(x, x);
}

static void launches(int n) {
  unsigned *x = zeros(block);
  launchOn(newStream(), x, n);
  expect(x, block, n);
}

static void graph(int n) {
  unsigned *x = zeros(block);
  hipStream_t stream = newStream();
  hipGraph_t captured;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  launchOn(stream, x, n / graphLaunches);
  OK(hipStreamEndCapture(stream, &captured));
  OK(hipGraphInstantiate(&executable, captured, nullptr, nullptr, 0));
  for (int i = 0; i < graphLaunches; i++) OK(hipGraphLaunch(executable, stream));
  expect(x, block, n);
}

// Each launch gets new memory, and all of it is freed at the end.
static void pool(int n) {
  hipStream_t stream = newStream();
  std::vector<unsigned *> all = {zeros(block)};
  for (int i = 0; i < n; i++) {
    unsigned *next;
    OK(hipMallocAsync((void **)&next, 4 * block, stream));
    count<<<1, block, 0, stream>>>(next, all.back());
    all.push_back(next);
  }
  for (int i = 1; i < n; i++) OK(hipFreeAsync(all[i], stream));
  expect(all.back(), block, n);
}

static void threads(int n) {
  std::vector<std::thread> all;
  for (int i = 0; i < threadCount; i++) all.emplace_back(launches, n / threadCount);
  for (auto &thread : all) thread.join();
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)(int)> jobs = {
      {"passes", [](int groups) { passOver(zeros(groups * block), groups); }},
      {"managed", managed}, {"repeats", repeats}, {"launches", launches}, {"graph", graph}, {"pool", pool}, {"threads", threads}};
  CHECK(argc == 3 && jobs.count(argv[1]));
  jobs.at(argv[1])(atoi(argv[2]));
}
