// The error codes of the release that the argument names, for two GPUs. Each is that of clr's source for HIP 6.3 or HIP 7.
#include <hip/hip_runtime.h>
#include <hip/hip_ext.h>

#include <dlfcn.h>

static bool seven;

static void expect(int line, long got, long want) {
  if (got != want) printf("line %d: got %ld, want %ld\n", line, got, want);
}

#define GIVES(call, inSix, inSeven) expect(__LINE__, call, seven ? long(inSeven) : long(inSix))
#define OK(call) GIVES(call, ok, ok)

constexpr hipError_t ok = hipSuccess, badValue = hipErrorInvalidValue, badHandle = hipErrorInvalidHandle, unsupported = hipErrorStreamCaptureUnsupported;

// HIP 5's headers lack some of the functions and their types.
template <class... Args> int call(const char *name, Args... args) { return ((int (*)(Args...))dlsym(RTLD_DEFAULT, name))(args...); }

__global__ void nothing() {}

static hipStream_t streamOn(int device, unsigned flags = 0) {
  hipStream_t stream;
  OK(hipSetDevice(device));
  OK(hipStreamCreateWithFlags(&stream, flags));
  OK(hipSetDevice(0));
  return stream;
}

static hipStream_t capturing(unsigned flags = 0) {
  hipStream_t stream = streamOn(0, flags);
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  return stream;
}

static bool endsSpoiled(hipStream_t stream) {
  hipGraph_t graph;
  return hipStreamEndCapture(stream, &graph) == hipErrorStreamCaptureInvalidated;
}

static hipModule_t newModule() {
  void *program;
  size_t size;
  hipModule_t module;
  OK(call("hiprtcCreateProgram", &program, "__global__ void k() {}", "k.cu", 0, nullptr, nullptr));
  OK(call("hiprtcCompileProgram", program, 0, nullptr));
  OK(call("hiprtcGetCodeSize", program, &size));
  void *code = malloc(size);
  OK(call("hiprtcGetCode", program, code));
  OK(hipModuleLoadData(&module, code));
  return module;
}

static void captures() {
  void *pool, *memory;
  OK(call("hipDeviceGetMemPool", &pool, 0));
  hipStream_t stream = capturing();
  GIVES(hipDeviceSetCacheConfig(hipFuncCachePreferL1), ok, unsupported);
  GIVES(call("hipDeviceSetCacheConfig", 4), ok, badValue);
  GIVES(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeFourByte), ok, unsupported);
  GIVES(call("hipDeviceSetMemPool", 0, pool), ok, unsupported);
  GIVES(call("hipDeviceSetMemPool", 1, pool), hipErrorInvalidDevice, unsupported);
  int mode = hipStreamCaptureModeRelaxed;
  struct { int pinned = 1, handles = 0, onDevice = 1, device = 0; char rest[72] = {}; } properties;
  OK(call("hipThreadExchangeStreamCaptureMode", &mode));
  GIVES(call("hipMemPoolCreate", &memory, &properties), ok, unsupported);
  GIVES(call("hipMemPoolDestroy", pool), badValue, unsupported);
  OK(call("hipThreadExchangeStreamCaptureMode", &mode));
  GIVES(endsSpoiled(stream), false, false);

  stream = capturing();
  GIVES(hipMallocManaged(&memory, 0), badValue, unsupported);
  GIVES(endsSpoiled(stream), false, true);

  hipModule_t module = newModule();
  stream = capturing();
  GIVES(hipModuleUnload(module), ok, unsupported);
  GIVES(endsSpoiled(stream), false, true);

  if (!seven) return;
  auto callback = [](hipStream_t, hipError_t, void *) {};
  stream = capturing();
  GIVES(hipStreamAddCallback(stream, callback, nullptr, 0), ok, unsupported);
  GIVES(endsSpoiled(stream), false, true);

  hipStream_t apart = capturing(hipStreamNonBlocking);
  OK(hipStreamAddCallback(nullptr, callback, nullptr, 0));
  stream = capturing();
  GIVES(hipStreamAddCallback(nullptr, callback, nullptr, 0), ok, hipErrorStreamCaptureImplicit);
  GIVES(endsSpoiled(stream) + endsSpoiled(apart), 0, 2);
}

// The launching functions, with one signature.
using Launch = int(hipStream_t, unsigned block, unsigned shared);

static hipFunction_t function;

static int plain(hipStream_t s, unsigned block, unsigned shared) { return hipLaunchKernel((void *)nothing, 1, block, nullptr, shared, s); }
static int cooperative(hipStream_t s, unsigned block, unsigned shared) { return hipLaunchCooperativeKernel((void *)nothing, 1, block, nullptr, shared, s); }
static int module(hipStream_t s, unsigned block, unsigned shared) { return hipModuleLaunchKernel(function, 1, 1, 1, block, 1, 1, shared, s, nullptr, nullptr); }
static int moduleCooperative(hipStream_t s, unsigned block, unsigned shared) {
  return call("hipModuleLaunchCooperativeKernel", function, 1, 1, 1, block, 1, 1, shared, s, nullptr);
}
static int ext(hipStream_t s, unsigned block, unsigned shared) { return hipExtModuleLaunchKernel(function, 2048, 1, 1, block, 1, 1, shared, s, nullptr, nullptr); }
static int hcc(hipStream_t s, unsigned block, size_t shared) {
  return call("hipHccModuleLaunchKernel", function, 2048, 1, 1, block, 1, 1, shared, s, nullptr, nullptr, nullptr, nullptr);
}
static int driver(hipStream_t s, unsigned block) {
  struct { dim3 grid, block; unsigned shared; hipStream_t stream; void *attributes; unsigned count; } config = {1, block, 0, s};
  return call("hipDrvLaunchKernelEx", &config, function, nullptr, nullptr);
}

constexpr hipError_t badShape = hipErrorInvalidConfiguration, destroyed = hipErrorContextIsDestroyed;

static void launches() {
  constexpr unsigned tooMuchLDS = 1 << 20;
  OK(call("hipGetFuncBySymbol", &function, nothing));
  GIVES(plain(nullptr, 2048, 0), badValue, badShape);
  GIVES(cooperative(nullptr, 2048, 0), badShape, badShape);
  GIVES(cooperative(nullptr, 2048, tooMuchLDS), badShape, badShape);
  GIVES(cooperative(nullptr, 1, tooMuchLDS), hipErrorCooperativeLaunchTooLarge, hipErrorCooperativeLaunchTooLarge);
  GIVES(module(nullptr, 2048, 0), badValue, badValue);
  GIVES(module(nullptr, 0, 0), badShape, badValue);
  GIVES(moduleCooperative(nullptr, 2048, 0), badValue, badValue);
  GIVES(moduleCooperative(nullptr, 0, 0), badShape, badValue);
  GIVES(moduleCooperative(nullptr, 1, tooMuchLDS), badValue, badValue);
  GIVES(ext(nullptr, 2048, 0), badValue, badShape);
  GIVES(ext(nullptr, 0, 0), badShape, badValue);
  GIVES(hcc(nullptr, 2048, 0), badValue, badShape);
  GIVES(hcc(nullptr, 0, 0), badShape, badShape);

  hipStream_t elsewhere = streamOn(1), gone = streamOn(0);
  OK(hipStreamDestroy(gone));
  GIVES(cooperative(gone, 1, tooMuchLDS), destroyed, badHandle);
  for (Launch *launch : {module, moduleCooperative, ext}) GIVES(launch(gone, 1, 0), badValue, destroyed);
  GIVES(hipModuleLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, gone, nullptr, nullptr), badValue, destroyed);
  GIVES(hipExtLaunchKernel((void *)nothing, 1, 1, nullptr, 0, gone, nullptr, nullptr, 0), badValue, badValue);
  GIVES(plain(elsewhere, 1, 0), ok, badHandle);
  OK(hipStreamBeginCapture(elsewhere, hipStreamCaptureModeGlobal));
  OK(plain(elsewhere, 1, 0));
  GIVES(endsSpoiled(elsewhere), false, false);

  if (!seven) return;
  GIVES(plain(gone, 1, 0), ok, badValue);
  OK(driver(nullptr, 1));
  GIVES(driver(nullptr, 2048), ok, badShape);
  GIVES(call("hipLaunchKernelExC", nullptr, nothing, nullptr), ok, badShape);
}

static void launchesOnSeveralDevices() {
  constexpr unsigned noWaits = 3;
  auto on = [](hipStream_t stream, unsigned grid = 1) { return hipLaunchParams{(void *)nothing, grid, 1, nullptr, 0, stream}; };
  auto launch = [](std::initializer_list<hipLaunchParams> list) { return call("hipExtLaunchMultiKernelMultiDevice", list.begin(), int(list.size()), noWaits); };
  hipStream_t first = streamOn(0), second = streamOn(1);
  OK(launch({on(first), on(second)}));
  GIVES(launch({on(first), on(second, 2)}), ok, badValue);
  GIVES(launch({on(second), on(first)}), ok, badHandle);
  GIVES(launch({on(first), on(second), on(second)}), badValue, hipErrorInvalidDevice);
  if (!seven) return;
  GIVES(launch({on(hipStream_t(1))}), ok, badHandle); // hipStreamLegacy
  hipStream_t stream = capturing();
  GIVES(launch({on(stream)}), ok, unsupported);
  GIVES(launch({on(stream)}), ok, hipErrorStreamCaptureInvalidated);
  GIVES(endsSpoiled(stream), false, true);
}

static void streams() {
  unsigned flags;
  hipEvent_t event;
  OK(hipEventCreate(&event));
  GIVES(hipStreamGetFlags(nullptr, &flags), badValue, badValue);
  GIVES(hipStreamWaitEvent(nullptr, nullptr, 2), badHandle, badValue);
  GIVES(hipStreamWaitEvent(streamOn(0), event, 1), badValue, badHandle);
  hipStream_t stream = capturing();
  GIVES(hipStreamWaitEvent(stream, event, 1), badValue, ok);
  GIVES(endsSpoiled(stream), false, false);
}

static void pointers() {
  constexpr int contextAttribute = 1, sizeAttribute = 12;
  constexpr unsigned uncached = 0x10000000;
  void *memory, *context = nullptr, *own;
  size_t size = 1;
  GIVES(hipMemPtrGetInfo(nullptr, &size), badValue, ok);
  if (seven) GIVES(size, 0, 0);
  GIVES(call("hipHostAlloc", &memory, size_t(64), uncached), badValue, ok);

  OK(hipMalloc(&memory, 4096));
  unsigned words[] = {0, 77};
  OK(call("hipPointerGetAttribute", words, sizeAttribute, memory));
  GIVES(words[0] + words[1], 4096 + 77, 4096 + 77);
  GIVES(call("hipPointerGetAttribute", &context, contextAttribute, memory), hipErrorNotSupported, ok);
  OK(call("hipDevicePrimaryCtxRetain", &own, 0));
  GIVES(context == own, false, true);
}

static void settings() {
  constexpr int maxDynamicShared = 8, carveout = 9, lds = 64 << 10;
  size_t limit;
  GIVES(call("hipDeviceGetLimit", &limit, 3), badValue, hipErrorUnsupportedLimit);
  GIVES(call("hipDeviceGetLimit", &limit, 0x1003), badValue, badValue);
  OK(call("hipFuncSetCacheConfig", nothing, 3));
  GIVES(call("hipFuncSetCacheConfig", nothing, 4), ok, badValue);
  GIVES(call("hipFuncSetSharedMemConfig", nothing, 3), ok, badValue);
  OK(call("hipFuncSetAttribute", nothing, maxDynamicShared, lds));
  GIVES(call("hipFuncSetAttribute", nothing, maxDynamicShared, lds + 1), ok, badValue);
  OK(call("hipFuncSetAttribute", nothing, carveout, -1));
  GIVES(call("hipFuncSetAttribute", nothing, carveout, 101), ok, badValue);
  GIVES(call("hipFuncSetAttribute", nothing, -1, 0), ok, badValue);
}

int main(int, char **argv) {
  setbuf(stdout, nullptr);
  seven = *argv[1] == '7';
  streams();
  pointers();
  settings();
  captures();
  launches();
  launchesOnSeveralDevices();
  puts("done");
}
