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

int main(int, char **argv) {
  seven = *argv[1] == '7';
  captures();
  puts("done");
}
