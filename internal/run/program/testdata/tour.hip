// A program that checks one area of the HIP API, named by its argument, and prints "ok" if all held.
#include <hip/hip_runtime.h>

#include <hip/hip_ext.h>
#include <hip/hiprtc.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <future>
#include <map>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

#define CHECK(condition) ((condition) ? void() : (printf("line %d: %s\n", __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)

// AMD's HIP 6.3 differs from the built-in runtime in a few answers.
const bool onAMDs = getenv("TOUR_ON_AMDS_HIP");

__device__ int device_counter = 5;
__constant__ int constant_table[4];
__managed__ int managed_counter = 7;

__global__ void append(int *log, int digit, int naps) {
  for (int i = 0; i < naps; i++) __builtin_amdgcn_s_sleep(127);
  *log = *log * 10 + digit;
  __threadfence_system();
}
__global__ void divide(float *x, float by) { x[threadIdx.x] /= by; }
__global__ void count() { device_counter += constant_table[2], managed_counter++; }
__global__ void greet(int n) { printf("kernel %d\n", n); }
__global__ void insist(int n) { assert(n == 1); }
__global__ void forever() { for (;;) __builtin_amdgcn_s_sleep(127); }

template <class T> T *pinned(size_t n = 1) {
  T *p;
  OK(hipHostMalloc(&p, n * sizeof(T)));
  return p;
}

void properties() {
  hipDeviceProp_t p;
  OK(hipGetDeviceProperties(&p, 0));
  CHECK(p.name == std::string("AMD Instinct MI210") && p.gcnArchName == std::string("gfx90a:sramecc+:xnack-"));
  CHECK(p.clockRate == 1700000 && p.memoryClockRate == 1600000 && p.memoryBusWidth == 4096 && p.l2CacheSize == 8 << 20);
  CHECK(p.multiProcessorCount == 104 && p.maxThreadsPerMultiProcessor == 2048 && p.warpSize == 64 && p.totalGlobalMem == 64ull << 30);
  CHECK(p.clockInstructionRate == 1000000 && p.arch.has3dGrid && !p.arch.hasFunnelShift && p.major == 9);
  CHECK(p.cooperativeLaunch && p.concurrentManagedAccess && !p.pageableMemoryAccess && p.isLargeBar && !p.integrated);
  for (auto [attribute, want] : std::map<hipDeviceAttribute_t, int>{
           {hipDeviceAttributeClockRate, p.clockRate}, {hipDeviceAttributeWarpSize, 64}, {hipDeviceAttributeMultiprocessorCount, 104},
           {hipDeviceAttributeMaxSharedMemoryPerBlock, 65536}, {hipDeviceAttributeClockInstructionRate, 1000000}}) {
    int got;
    if (onAMDs && attribute == hipDeviceAttributeClockInstructionRate) continue;
    OK(hipDeviceGetAttribute(&got, attribute, 0));
    CHECK(got == want);
  }
  // HIP 5's headers lack the declaration.
  auto lookUp = (hipError_t(*)(const char *, void **, int, uint64_t, int *))dlsym(RTLD_DEFAULT, "hipGetProcAddress");
  void *function;
  int blocks, status;
  CHECK(!lookUp("hipMalloc", &function, 600, 0, &status) && function == dlsym(RTLD_DEFAULT, "hipMalloc") && status == 0);
  CHECK(!lookUp("hipGetDeviceProperties", &function, 701, 0, nullptr) && function == dlsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600"));
  CHECK(!lookUp("hipGetDeviceProperties", &function, 507, 0, nullptr) && function == dlsym(RTLD_DEFAULT, "hipGetDeviceProperties"));
  CHECK(onAMDs || lookUp("printf", &function, 600, 0, &status) == hipErrorInvalidValue && !function && status == 1); // it finds any symbol
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 256, 20 << 10));
  CHECK(blocks == 64 / 20);
}

void errors() {
  CHECK(hipSetDevice(9) == hipErrorInvalidDevice && hipPeekAtLastError() == hipErrorInvalidDevice);
  CHECK(hipGetErrorName(hipGetLastError()) == std::string("hipErrorInvalidDevice") && hipGetLastError() == hipSuccess);
  CHECK(hipMalloc(nullptr, 1) == hipErrorInvalidValue && hipStreamSynchronize((hipStream_t)64) == hipErrorContextIsDestroyed);
  count<<<dim3(1, 0), 1>>>();
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
  for (int i = 0; i < 2; i++) CHECK(hipDestroyTextureObject(0) == (onAMDs ? hipSuccess : hipErrorNotSupported));
}

void memory() {
  std::vector<int> in(12), out(12);
  for (int i = 0; i < 12; i++) in[i] = i;
  int *rows;
  size_t pitch;
  OK(hipMallocPitch((void **)&rows, &pitch, 16, 3));
  OK(hipMemcpy2D(rows, pitch, in.data(), 16, 16, 3, hipMemcpyHostToDevice));
  OK(hipMemset2D(rows + 1, pitch, 0xff, 4, 2));
  hipMemcpy3DParms box{};
  box.srcPtr = {rows, pitch, 16, 3}, box.srcPos = {0, 1, 0}, box.dstPtr = {out.data(), 8, 8, 2}, box.extent = {8, 2, 1}, box.kind = hipMemcpyDefault;
  OK(hipMemcpy3D(&box));
  CHECK(out[0] == 4 && out[1] == -1 && out[2] == 8 && out[3] == 9 && out[4] == 0);
  OK(hipHostRegister(in.data(), 48, 0));
  append<<<1, 1>>>(&in[3], 4, 0);
  OK(hipHostUnregister(in.data()));
  CHECK(in[3] == 34);

  int *managed, value = 30;
  OK(hipMallocManaged(&managed, 4));
  *managed = 1;
  OK(hipMemPrefetchAsync(managed, 4, 0));
  append<<<1, 1>>>(managed, 2, 0);
  OK(hipMemcpyToSymbol(HIP_SYMBOL(constant_table), &value, 4, 8));
  managed_counter *= 2;
  count<<<1, 1>>>();
  OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(device_counter), 4));
  CHECK(value == 35 && managed_counter == 15 && *managed == 12);
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(constant_table), &value, 4, 16) == hipErrorInvalidValue);
  hipPointerAttribute_t at;
  OK(hipPointerGetAttributes(&at, rows));
  // HIP 6 renumbered the types, and AMD's library gives its own numbers to a program that has HIP 5's headers.
  CHECK(*(int *)&at == (onAMDs ? 2 : hipMemoryTypeDevice) && at.devicePointer == rows);
}

void graphs() {
  int *log = pinned<int>(), digit = 3, naps = 0;
  hipStream_t s;
  hipGraph_t g;
  hipGraphExec_t x;
  OK(hipStreamCreate(&s));
  OK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal));
  append<<<1, 1, 0, s>>>(log, 1, 5);
  OK(hipStreamEndCapture(s, &g));
  hipGraphNode_t first, second, third;
  size_t n = 1;
  OK(hipGraphGetNodes(g, &first, &n));
  hipHostNodeParams host{[](void *p) { *(int *)p = *(int *)p * 10 + 2; }, log};
  OK(hipGraphAddHostNode(&second, g, &first, 1, &host));
  void *args[] = {&log, &digit, &naps};
  hipKernelNodeParams kernel{1, nullptr, (void *)append, 1, args, 0};
  OK(hipGraphAddKernelNode(&third, g, &second, 1, &kernel));
  OK(hipGraphInstantiate(&x, g, nullptr, nullptr, 0));
  OK(hipGraphLaunch(x, s));
  digit = 4;
  OK(hipGraphExecKernelNodeSetParams(x, third, &kernel));
  OK(hipGraphKernelNodeGetParams(first, &kernel));
  CHECK(kernel.func == (void *)append && *(int *)kernel.kernelParams[1] == 1);
  *(int *)kernel.kernelParams[1] = 5;
  OK(hipGraphExecKernelNodeSetParams(x, first, &kernel));
  OK(hipGraphLaunch(x, s));
  OK(hipStreamSynchronize(s));
  CHECK(*log == 123524);
}

// Debian's headers lack hiprtc's linker.
template <class... Arguments> int rtc(const char *name, Arguments... arguments) {
  return ((int (*)(Arguments...))dlsym(RTLD_DEFAULT, name))(arguments...);
}

// links has a kernel call a function of another module.
void links() {
  const char *options[] = {"-fgpu-rdc", "-D__HIPRTC_PTRDIFF_T_IS_LONG_LONG__=1"};
  const int bitcode = 100;
  void *link;
  int keys[] = {10000, 10001}; // options for the compiler, and their count
  const char *forCompiler[] = {"-ffast-math", "-mllvm", "-inline-threshold=1"};
  void *values[] = {forCompiler, (void *)3}, *missing[] = {nullptr};
  CHECK(rtc("hiprtcLinkCreate", 1, keys, missing, &link) == HIPRTC_ERROR_INVALID_OPTION);
  CHECK(hiprtcGetErrorString(HIPRTC_ERROR_INVALID_OPTION) == std::string("HIPRTC_ERROR_INVALID_OPTION"));
  CHECK(hiprtcCreateProgram(nullptr, "", "", 0, nullptr, nullptr) == HIPRTC_ERROR_INVALID_PROGRAM);
  CHECK(!rtc("hiprtcLinkCreate", 2, keys, values, &link));
  const int ptx = 1, unknown = 50;
  CHECK(rtc("hiprtcLinkAddData", link, ptx, "x", size_t(1), "x", 0, nullptr, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(rtc("hiprtcLinkAddData", link, unknown, "x", size_t(1), "x", 0, nullptr, nullptr) == HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
  CHECK(rtc("hiprtcLinkAddFile", link, bitcode, "missing.bc", 0, nullptr, nullptr) == HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
  CHECK(rtc("hiprtcLinkAddFile", nullptr, bitcode, "missing.bc", 0, nullptr, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcVersion(nullptr, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  size_t size;
  const char *lowered;
  for (auto [source, name] : {std::pair{"__device__ int answer() { return 40 + __is_same(ptrdiff_t, long long); } __global__ void idle() {}", "idle"},
                              {"__device__ int answer(); template <int N> __global__ void ask(int *x) { *x = answer() + N; }", "ask<1>"}}) {
    hiprtcProgram p;
    CHECK(!hiprtcCreateProgram(&p, source, "part.cu", 0, nullptr, nullptr) && !hiprtcAddNameExpression(p, name));
    CHECK(!hiprtcCompileProgram(p, 2, options) && !hiprtcGetLoweredName(p, name, &lowered) && !rtc("hiprtcGetBitcodeSize", p, &size));
    std::vector<char> code(size);
    CHECK(!rtc("hiprtcGetBitcode", p, code.data()));
    CHECK(!rtc("hiprtcLinkAddData", link, bitcode, code.data(), size, "part", 0, nullptr, nullptr));
  }
  void *code;
  hipModule_t module;
  hipFunction_t ask;
  CHECK(!rtc("hiprtcLinkComplete", link, &code, &size));
  OK(hipModuleLoadData(&module, code));
  CHECK(lowered == std::string("_Z3askILi1EEvPi"));
  OK(hipModuleGetFunction(&ask, module, lowered));
  int *x = pinned<int>();
  void *arguments[] = {&x};
  OK(hipModuleLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(*x == 42 && !rtc("hiprtcLinkDestroy", link));
}

void compiles() {
  links();
  const char *header = "#define BASE 40", *name = "sub/base.h", *option = "-DSTEP=1", *lowered;
  hiprtcProgram p;
  CHECK(!hiprtcCreateProgram(&p, "#include <sub/base.h>\ntemplate <int N> __global__ void set(int *x) { *x = BASE + STEP + __half2int_rn(N); }", "set.cu", 1, &header, &name));
  CHECK(!hiprtcAddNameExpression(p, "set<1>") && !hiprtcCompileProgram(p, 1, &option) && !hiprtcGetLoweredName(p, "set<1>", &lowered));
  size_t size;
  CHECK(!hiprtcGetCodeSize(p, &size));
  std::vector<char> code(size);
  CHECK(!hiprtcGetCode(p, code.data()));
  hipModule_t module;
  hipFunction_t set;
  OK(hipModuleLoadData(&module, code.data()));
  OK(hipModuleGetFunction(&set, module, lowered));
  int *x = pinned<int>();
  size = sizeof x;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &x, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(set, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  OK(hipModuleUnload(module));
  if (onAMDs) OK(hipDeviceSynchronize()); // its unloading does not wait
  CHECK(*x == 42);
}

void clocks() {
  int *log = pinned<int>();
  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  hipExtLaunchKernelGGL(append, 1, 1, 0, 0, start, stop, 0, log, 0, 0); // the first launch loads the code and makes a queue
  OK(hipDeviceSynchronize());
  auto t0 = Clock::now();
  hipExtLaunchKernelGGL(append, 1, 1, 0, 0, start, stop, 0, log, 1, 200);
  while (hipEventQuery(stop) == hipErrorNotReady) {}
  float host = std::chrono::duration<float, std::milli>(Clock::now() - t0).count(), gpu;
  OK(hipEventElapsedTime(&gpu, start, stop));
  CHECK(gpu > 0.9 && host > gpu && host < gpu + 0.02); // 200 naps of 127 x 64 cycles are 0.96 ms

  append<<<1, 1>>>(log, 2, 10);
  for (auto end = Clock::now() + 1ms; Clock::now() < end;) {}
  CHECK(*(volatile int *)log == 12);

  timeval before, after;
  gettimeofday(&before, nullptr);
  std::this_thread::sleep_for(1h);
  gettimeofday(&after, nullptr);
  CHECK(after.tv_sec - before.tv_sec == 3600 || after.tv_sec - before.tv_sec == 3601);

  // Each deadline is an hour ahead of the real clock.
  std::mutex m;
  std::unique_lock lock(m);
  t0 = Clock::now();
  CHECK(std::condition_variable().wait_for(lock, 10ms) == std::cv_status::timeout);
  std::promise<void> never;
  CHECK(never.get_future().wait_for(10ms) == std::future_status::timeout);
  CHECK(Clock::now() - t0 >= 20ms && Clock::now() - t0 < 21ms);
}

void spin() {
  volatile int *log = pinned<int>();
  std::promise<void> called;
  append<<<1, 1>>>((int *)log, 1, 10);
  while (*log != 1) {}
  OK(hipStreamAddCallback(0, [](hipStream_t, hipError_t, void *p) { ((std::promise<void> *)p)->set_value(); }, &called, 0));
  called.get_future().wait();
}

void threads() {
  int *logs = pinned<int>(4);
  std::vector<std::thread> all;
  for (int i = 0; i < 4; i++)
    all.emplace_back([=] {
      for (int round = 0; round < 5; round++) {
        append<<<1, 1, 0, hipStreamPerThread>>>(logs + i, i + 1, 1);
        OK(hipStreamSynchronize(hipStreamPerThread));
        usleep(100);
      }
    });
  for (auto &t : all) t.join();
  for (int i = 0; i < 4; i++) CHECK(logs[i] == 11111 * (i + 1));
}

// A thread with no GPU work gets the real time that the other sleeps for.
void helper() {
  OK(hipDeviceSynchronize());
  std::atomic<bool> done{};
  std::thread t([&] { poll(nullptr, 0, 20), done = true; });
  for (int naps = 0; !done; naps++) CHECK(naps < 900 && !usleep(20000));
  t.join();
}

void plugin(const char *path) {
  for (int i = 0; i < 2; i++) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library && ((int (*)())dlsym(library, "answer"))() == 42 && !dlclose(library));
  }
}

void floats() {
  float *x = pinned<float>(2);
  x[0] = 0x1p-140f, x[1] = 2;
  fesetround(FE_TOWARDZERO);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); // flush to zero, as -ffast-math does
#endif
  divide<<<1, 2>>>(x, 3);
  OK(hipDeviceSynchronize());
  CHECK(((unsigned *)x)[0] == 171 && ((unsigned *)x)[1] == 0x3f2aaaab); // 512 / 3 and 2 / 3, to nearest
#ifdef __x86_64__
  CHECK((__builtin_ia32_stmxcsr() & 0xe040) == 0xe040);
#endif
}

void forks() {
  OK(hipDeviceSynchronize());
  if (!fork()) exit(Clock::now().time_since_epoch() > 0s && hipDeviceSynchronize() == hipErrorNotInitialized ? 7 : 0);
  int status;
  wait(&status);
  CHECK(WEXITSTATUS(status) == 7);
  pid_t child = fork();
  if (!child) alarm(20), pause(), _exit(0);
  kill(child, SIGTERM), wait(&status);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

void launches() {
  for (int i = 0; i < 300; i++) count<<<1, 1>>>();
  OK(hipDeviceSynchronize());
}

// Each way in which daemons close their files, and then files of its own where the simulator's might have been.
void closes() {
  closefrom(3), launches();
  for (int fd = 3; fd < 1024; fd++) close(fd);
  launches(), closefrom(3), launches(), syscall(SYS_close_range, 3, ~0u, 0);
  int own = fileno(tmpfile());
  for (int fd = own + 1; fd < 100; fd++) dup2(own, fd);
  launches(), poll(nullptr, 0, 300);
  CHECK(own == 3 && lseek(own, 0, SEEK_END) == 0);
}

void unmapped(int microseconds) {
  int *x = (int *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(hipHostRegister(x, 4096, 0));
  mprotect(x, 4096, PROT_NONE), append<<<1, 1>>>(x, 2, 0);
  if (microseconds) usleep(microseconds);
  CHECK(hipDeviceSynchronize() && hipDeviceSynchronize());
}

void reads() {
  CHECK(std::ifstream("stream") && fopen("stdio", "r") && open("plain", O_RDONLY) >= 0 && !fopen("absent", "r"));
  CHECK(fopen("output", "w") && fopen("output", "r"));
  hipModule_t module;
  CHECK(hipModuleLoad(&module, "module") == hipErrorInvalidImage);
}

int main(int argc, char **argv) {
  if (argc > 2) plugin(argv[2]);
  std::map<std::string, void (*)()>{
      {"properties", properties}, {"errors", errors}, {"memory", memory}, {"graphs", graphs}, {"clocks", clocks}, {"compiles", compiles},
      {"helper", helper}, {"spin", spin}, {"threads", threads}, {"floats", floats}, {"forks", forks}, {"nothing", [] {}},
      {"printf", [] { puts("before"), greet<<<1, 1>>>(1); OK(hipDeviceSynchronize()); }},
      {"unwaited", [] { greet<<<1, 1>>>(2); }},
      {"assert", [] { insist<<<1, 1>>>(2); CHECK(hipDeviceSynchronize() == hipErrorAssert); }},
      {"fault", [] { append<<<1, 1>>>((int *)64, 1, 0); CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress); }},
      {"forever", [] { forever<<<1, 1>>>(), puts("launched"), fflush(stdout); OK(hipDeviceSynchronize()); }},
      {"crash", [] { launches(), *(volatile int *)8 = 1; }},
      {"_exit", [] { launches(), _exit(0); }},
      {"gives-up", [] { launches(), exit(5); }},
      {"careless", [] { for (int i = 0; i < 5000; i++) count<<<1, 1>>>(); }},
      {"large-bar", [] {
         int *x;
         OK(hipMalloc(&x, 4));
         *x = 4, append<<<1, 1>>>(x, 2, 0);
         OK(hipDeviceSynchronize());
         CHECK(*x == 42);
       }},
      {"abort", [] { launches(), abort(); }},
      {"raise", [] { launches(), raise(SIGSEGV); }},
      {"impossible", [] { count<<<1, 2048>>>(); }},
      {"too-large", [] { count<<<1, 1024>>>(); }},
      {"unmapped", [] { unmapped(0); }},
      {"unmapped-asleep", [] { unmapped(1000); }},
      {"closes", closes},
      {"child-launches", [] { launches(), fork() ? void(wait(nullptr)) : launches(); }},
      {"reads", reads},
      {"launch", [] { count<<<1, 1>>>(); OK(hipGetLastError()); }},
  }.at(argv[1])();
  puts("ok");
}
