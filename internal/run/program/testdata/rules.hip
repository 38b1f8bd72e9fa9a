// Rules of graphs, devices and launches, for two GPUs with XNACK. Each expected value is that of clr's source.
#include <hip/hip_runtime.h>
#include <hip/hip_ext.h>

#include <dlfcn.h>

#define CHECK(condition) ((condition) ? void() : (printf("line %d: %s\n", __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)

// HIP 5's headers lack some of the functions and their types.
template <class... Args> hipError_t call(const char *name, Args... args) { return ((hipError_t(*)(Args...))dlsym(RTLD_DEFAULT, name))(args...); }

struct AllocParams {
  int pinned = 1, handles = 0, onDevice = 1, device = 0;
  char rest[72] = {};
  void *access = nullptr;
  size_t entries = 0, size = 4096;
  void *address = nullptr;
};

struct NodeParams {
  int kind, reserved[3];
  AllocParams alloc;
  char rest[128];
};

constexpr size_t none = 0;
constexpr int allocKind = 10, semaphoreKind = 8;

__global__ void nothing() {}

static void memoryNodes() {
  hipGraph_t graph, clone;
  hipGraphNode_t alloc, release, other;
  AllocParams p;
  OK(hipGraphCreate(&graph, 0));
  OK(call("hipGraphAddMemAllocNode", &alloc, graph, nullptr, none, &p));
  OK(call("hipGraphAddMemFreeNode", &release, graph, &alloc, size_t(1), p.address));
  CHECK(call("hipGraphAddMemFreeNode", &other, graph, &alloc, size_t(1), p.address) == hipErrorInvalidValue);
  CHECK(hipGraphClone(&clone, graph) == hipErrorNotSupported);
  CHECK(hipGraphDestroyNode(alloc) == hipErrorNotSupported && hipGraphDestroyNode(release) == hipErrorNotSupported);
  NodeParams changed = {allocKind}, semaphore = {semaphoreKind};
  CHECK(call("hipGraphNodeSetParams", alloc, &changed) == hipErrorNotSupported);
  CHECK(call("hipGraphAddNode", &other, graph, nullptr, none, &semaphore) == hipErrorNotSupported);

  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(call("hipGraphAddMemAllocNode", &alloc, graph, nullptr, none, &p));
  OK(hipStreamEndCapture(stream, &clone));
}

static void nodesComeInTheirOrder() {
  hipGraph_t graph;
  hipGraphNode_t later, earlier, got[2];
  size_t count = 2;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddEmptyNode(&later, graph, nullptr, 0));
  OK(hipGraphAddEmptyNode(&earlier, graph, nullptr, 0));
  OK(hipGraphAddDependencies(graph, &earlier, &later, 1));
  OK(hipGraphGetNodes(graph, got, &count));
  CHECK(got[0] == earlier && got[1] == later);
  OK(hipGraphAddDependencies(graph, &later, &earlier, 1));
  CHECK(hipGraphGetNodes(graph, got, &count) == hipErrorInvalidValue);
}

static void fillsKeepTheirRows() {
  hipGraph_t graph;
  hipGraphExec_t exec;
  hipGraphNode_t node;
  hipMemsetParams p = {};
  OK(hipMalloc(&p.dst, 4096));
  p.elementSize = 1, p.width = 16, p.pitch = 64, p.height = 4;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &p));
  OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  p.value = 7;
  OK(hipGraphExecMemsetNodeSetParams(exec, node, &p));
  p.height = 5;
  CHECK(hipGraphExecMemsetNodeSetParams(exec, node, &p) == hipErrorInvalidValue);
}

static void devices() {
  size_t heap;
  CHECK(!hipDeviceGetLimit(&heap, hipLimitMallocHeapSize) && heap == 8 << 20);
  OK(call("hipDeviceSetLimit", hipLimitMallocHeapSize, size_t(20 << 20)));
  CHECK(!hipDeviceGetLimit(&heap, hipLimitMallocHeapSize) && heap == 20 << 20);

  hipCtx_t context;
  int device;
  OK(call("hipCtxCreate", &context, 0, 1));
  CHECK(!hipGetDevice(&device) && device == 0);
  CHECK(call("hipCtxCreate", &context, 0, 2) == hipErrorInvalidValue);

  int bus;
  char id[32];
  OK(hipDeviceGetAttribute(&bus, hipDeviceAttributePciBusId, 1));
  snprintf(id, sizeof id, "0:%X:0.0", bus);
  CHECK(!hipDeviceGetByPCIBusId(&device, id) && device == 1);
}

__global__ void width(int *out, int add) { *out = blockDim.x + add; }

static void gridsOfWorkItems() {
  struct { int *out, add; } args = {nullptr, 1000};
  OK(hipHostMalloc(&args.out, sizeof(int)));
  hipFunction_t f;
  OK(call("hipGetFuncBySymbol", &f, width));
  size_t wrongSize = 1;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &args, HIP_LAUNCH_PARAM_BUFFER_SIZE, &wrongSize, HIP_LAUNCH_PARAM_END};
  auto launch = [&](int items) { return hipExtModuleLaunchKernel(f, items, 1, 1, 256, 1, 1, 0, nullptr, nullptr, extra); };
  OK(launch(100));
  CHECK(!hipDeviceSynchronize() && *args.out == 1100);
  CHECK(launch(300) == hipErrorInvalidValue);
}

static void pageableMemoryAttaches() {
  static int words[16];
  constexpr unsigned global = 1;
  OK(call("hipStreamAttachMemAsync", nullptr, words, sizeof words, global));
  CHECK(call("hipStreamAttachMemAsync", nullptr, words, none, global) == hipErrorInvalidValue);
}

int main() {
  devices();
  gridsOfWorkItems();
  pageableMemoryAttaches();
  memoryNodes();
  nodesComeInTheirOrder();
  fillsKeepTheirRows();
  CHECK(hipLaunchCooperativeKernel((void *)nothing, 1, 1, nullptr, 1 << 20, nullptr) == hipErrorCooperativeLaunchTooLarge);
  puts("ok");
}
