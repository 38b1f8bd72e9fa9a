// tour AREA uses one area of OpenCL 1.2 as the specification describes it, and prints ok.
// The same checks hold on pocl, which keeps them from describing only gfxsim.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(holds) ((holds) ? (void)0 : (printf("line %d: %s (code %d)\n", __LINE__, #holds, code), exit(1)))
#define OK(call) CHECK((code = (call)) == CL_SUCCESS)
#define MADE(call) ({ __auto_type made = (call); CHECK(code == CL_SUCCESS); made; })
#define NO_EVENTS 0, NULL, NULL

static __thread cl_int code;
static cl_device_id devices[2];
static cl_uint device_count;
static cl_context context;
static cl_command_queue queue;

static const char *source =
    "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }\n"
    "typedef struct { char c; long l; float3 f; } mixed;\n"
    "kernel void mirror(global long *out, local char *a, local long *b, mixed m, global int *null) {\n"
    "  local int own[3];\n"
    "  int i = get_local_id(0);\n"
    "  a[i] = i, b[i] = m.l * i, own[i] = m.c;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[i] = a[2 - i] + b[2 - i] + own[2 - i] + (int)m.f.z + (null == 0);\n"
    "}\n";

static cl_program from_source(const char *text) { return MADE(clCreateProgramWithSource(context, 1, &text, NULL, &code)); }

static cl_kernel kernel_of(const char *text, const char *name) {
  cl_program program = from_source(text);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel k = MADE(clCreateKernel(program, name, &code));
  OK(clReleaseProgram(program));
  return k;
}

static cl_kernel kernel(const char *name) { return kernel_of(source, name); }

enum { N = 1024 };

static cl_mem counting(cl_mem_flags flags) {
  int values[N];
  for (int i = 0; i < N; i++) values[i] = i;
  return MADE(clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, &code));
}

static cl_event add(cl_command_queue q, cl_kernel k, cl_mem buffer, int n, size_t items, cl_event after) {
  cl_event event;
  OK(clSetKernelArg(k, 0, sizeof buffer, &buffer));
  OK(clSetKernelArg(k, 1, sizeof n, &n));
  OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &items, NULL, after != NULL, after ? &after : NULL, &event));
  return event;
}

static int at(cl_mem buffer, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, NO_EVENTS));
  return value;
}

static void buffers(void) {
  cl_kernel k = kernel("add");
  cl_mem whole = counting(0), other = counting(0);
  cl_mem part = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 1024}, &code));
  add(queue, k, part, 1000, 256, NULL);
  CHECK(at(whole, 255) == 255 && at(whole, 256) == 1256 && at(whole, 511) == 1511 && at(whole, 512) == 512);
  CHECK(clEnqueueCopyBuffer(queue, whole, part, 1028, 0, 8, NO_EVENTS) == CL_MEM_COPY_OVERLAP);

  // Rows of 8 words, slices of 4 rows.
  int box[2][3][4] = {0};
  OK(clEnqueueReadBufferRect(queue, other, CL_TRUE, (size_t[]){4, 2, 1}, (size_t[]){8, 1, 0}, (size_t[]){8, 2, 2}, 32, 128, 16, 48, box, NO_EVENTS));
  CHECK(box[0][1][1] == 0 && box[0][1][2] == 32 + 16 + 1 && box[1][2][3] == 64 + 24 + 2);
  OK(clEnqueueWriteBufferRect(queue, whole, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){8, 1, 0}, (size_t[]){8, 2, 2}, 0, 0, 16, 48, box, NO_EVENTS));
  OK(clEnqueueCopyBufferRect(queue, whole, other, (size_t[]){0, 0, 0}, (size_t[]){0, 1, 0}, (size_t[]){8, 4, 1}, 8, 0, 40, 0, NO_EVENTS));
  CHECK(at(other, 10) == 49 && at(other, 12) == 12 && at(other, 41) == 90);

  cl_mem large = MADE(clCreateBuffer(context, 0, 200016, NULL, &code));
  OK(clEnqueueFillBuffer(queue, large, &(short){7}, 2, 0, 200016, NO_EVENTS));
  OK(clEnqueueFillBuffer(queue, large, (int[]){1, 2, 3, 4}, 16, 16, 199984, NO_EVENTS));
  CHECK(at(large, 3) == 0x70007 && at(large, 4) == 1 && at(large, 49999) == 4 && at(large, 50000) == 0x70007);
}

static void CL_CALLBACK set_flag(cl_mem buffer, void *flag) { *(volatile int *)flag = 1; }

static void maps(void) {
  static int own[N];
  static volatile int destroyed;
  cl_kernel k = kernel("add");
  cl_mem kinds[] = {counting(0), counting(CL_MEM_ALLOC_HOST_PTR), MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof own, own, &code))};
  for (int i = 0; i < 3; i++) {
    int *p = MADE(clEnqueueMapBuffer(queue, kinds[i], CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 40, 4, NO_EVENTS, &code));
    *p = 5;
    OK(clEnqueueUnmapMemObject(queue, kinds[i], p, NO_EVENTS));
    add(queue, k, kinds[i], 2, N, NULL);
    p = MADE(clEnqueueMapBuffer(queue, kinds[i], CL_TRUE, CL_MAP_READ, 36, 8, NO_EVENTS, &code));
    CHECK(p[0] == (i < 2 ? 11 : 2) && p[1] == 7 && (i < 2 || p == own + 9));
    OK(clEnqueueUnmapMemObject(queue, kinds[i], p, NO_EVENTS));
  }
  // Neighbours in one page, and a buffer that overlaps both.
  static int page[12] = {0, 1, 2, 3, 4, 5, 6, 7};
  cl_mem near[3];
  for (int i = 0; i < 3; i++) near[i] = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, page + (int[]){0, 4, 2}[i], &code));
  CHECK(at(near[2], 3) == 5);
  OK(clReleaseMemObject(near[2]));
  for (int i = 0; i < 2; i++) add(queue, k, near[i], 10 << i, 4, NULL);
  CHECK(at(near[0], 3) == 13 && at(near[1], 0) == 24);
  cl_mem unused = counting(0);
  OK(clSetMemObjectDestructorCallback(unused, set_flag, (void *)&destroyed));
  OK(clReleaseMemObject(unused));
  CHECK(destroyed);
}

static void arguments(void) {
  struct { cl_char c; cl_long l; cl_float3 f; } mixed = {10, 1L << 33, {{0, 0, 100}}};
  cl_kernel k = kernel("mirror");
  cl_mem out = counting(0);
  size_t three = 3;
  cl_long got[3];
  OK(clSetKernelArg(k, 0, sizeof out, &out));
  OK(clSetKernelArg(k, 1, 3, NULL));
  OK(clSetKernelArg(k, 2, 24, NULL));
  OK(clSetKernelArg(k, 3, sizeof mixed, &mixed));
  CHECK(clEnqueueTask(queue, k, NO_EVENTS) == CL_INVALID_KERNEL_ARGS);
  OK(clSetKernelArg(k, 4, sizeof out, NULL));
  OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &three, &three, NO_EVENTS));
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, NO_EVENTS));
  CHECK(got[0] == (2L << 33) + 113 && got[2] == 111);
}

static cl_int status(cl_event event) {
  cl_int value;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, NULL));
  return value;
}

static void CL_CALLBACK open_gate(cl_event event, cl_int state, void *gate) { OK(clSetUserEventStatus(gate, state)); }

static void CL_CALLBACK note(cl_event event, cl_int state, void *flag) { *(volatile int *)flag = state == CL_COMPLETE; }

static void events(void) {
  cl_kernel k = kernel("add");
  cl_command_queue second = MADE(clCreateCommandQueue(context, devices[0], CL_QUEUE_PROFILING_ENABLE, &code));
  cl_mem x = counting(0), y = counting(0);
  cl_event gate = MADE(clCreateUserEvent(context, &code)), held = add(second, k, x, 1, N, gate), copied;
  OK(clEnqueueCopyBuffer(second, x, y, 0, 0, 4 * N, 0, NULL, &copied));
  CHECK(at(x, 1) == 1 && status(held) > CL_RUNNING);
  OK(clSetEventCallback(add(queue, k, counting(0), 9, N, NULL), CL_COMPLETE, open_gate, gate));
  cl_event last = add(queue, k, y, 10, N, copied);
  OK(clWaitForEvents(1, &last));
  CHECK(at(y, 1) == 12);

  cl_ulong earlier = 0, time;
  for (int i = 0; i < 8; i++) {
    OK(clGetEventProfilingInfo(i < 4 ? held : copied, CL_PROFILING_COMMAND_QUEUED + i % 4, sizeof time, &time, NULL));
    CHECK(i == 4 || i == 5 || (i % 4 == 3 ? time > earlier : time >= earlier));
    if (i != 4 && i != 5) earlier = time;
  }
  CHECK(clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL) == CL_PROFILING_INFO_NOT_AVAILABLE);

  cl_event polled = add(queue, k, y, 1, N, NULL);
  OK(clFlush(queue));
  while (status(polled) != CL_COMPLETE) {}
  static volatile int called;
  OK(clSetEventCallback(add(queue, k, y, 1, N, NULL), CL_COMPLETE, note, (void *)&called));
  OK(clFlush(queue));
  while (!called) usleep(10);
}

static void *open_later(void *gate) {
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

static void threads(void) {
  cl_kernel k = kernel("add");
  cl_mem x = counting(0);
  cl_event gate = MADE(clCreateUserEvent(context, &code));
  pthread_t other;
  add(queue, k, x, 3, N, gate);
  pthread_create(&other, NULL, open_later, gate);
  CHECK(at(x, 1) == 4);
  pthread_join(other, NULL);
  static volatile int called;
  OK(clSetEventCallback(add(queue, k, x, 1, N, NULL), CL_COMPLETE, note, (void *)&called));
  OK(clFlush(queue));
  while (!called) {}
}

static void programs(void) {
  const char *name = "lib/twice.h";
  cl_program header = from_source("int twice(int);");
  cl_program parts[] = {from_source("#include \"lib/twice.h\"\nkernel void add(global int *x, int n) { x[get_global_id(0)] += twice(n) + EXTRA; }"),
                        from_source("int twice(int n) { return 2 * n; }")};
  OK(clCompileProgram(parts[0], 0, NULL, "-D EXTRA=100", 1, &header, &name, NULL, NULL));
  OK(clCompileProgram(parts[1], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  parts[1] = MADE(clLinkProgram(context, 0, NULL, "-create-library", 1, &parts[1], NULL, NULL, &code));
  cl_program linked = MADE(clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, &code));

  size_t size;
  OK(clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char *binary = malloc(size);
  OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  cl_program again = MADE(clCreateProgramWithBinary(context, 1, devices, &size, &binary, NULL, &code));
  OK(clBuildProgram(again, 0, NULL, NULL, NULL, NULL));
  cl_kernel k;
  cl_mem x = counting(0);
  OK(clCreateKernelsInProgram(again, 1, &k, NULL));
  add(queue, k, x, 4, N, NULL);
  CHECK(at(x, 1) == 109);

  char log[4096];
  cl_program broken = from_source("kernel void k() { undeclared = 1; }");
  CHECK(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
  OK(clGetProgramBuildInfo(broken, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  CHECK(strstr(log, ":1:19") && strstr(log, "undeclared"));
}

static void print(void) {
  cl_kernel k = kernel_of("kernel void say(int n) { printf(\"kernel %d\\n\", n); }", "say");
  OK(clSetKernelArg(k, 0, 4, &(int){7}));
  OK(clEnqueueTask(queue, k, NO_EVENTS));
  OK(clFinish(queue));
}

// Two devices write the halves of one buffer at once.
static void halves(void) {
  CHECK(device_count == 2);
  cl_kernel k = kernel("add");
  cl_command_queue queues[] = {queue, MADE(clCreateCommandQueue(context, devices[1], 0, &code))};
  cl_mem whole = counting(0);
  cl_event done[2];
  for (int i = 0; i < 2; i++)
    done[i] = add(queues[i], k, MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){2 * N * i, 2 * N}, &code)), i + 1, N / 2, NULL);
  OK(clWaitForEvents(2, done));
  cl_event both = add(queues[1], k, whole, 10, N, NULL);
  OK(clWaitForEvents(1, &both));
  CHECK(at(whole, 0) == 11 && at(whole, N - 1) == N + 11);
}

static void fault(void) {
  cl_event event = add(queue, kernel("add"), NULL, 1, 1, NULL);
  CHECK(clWaitForEvents(1, &event) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && status(event) < 0);
}

static void misuse(void) {
  cl_mem x = counting(0);
  CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, 4 * N - 2, 4, &code, NO_EVENTS) == CL_INVALID_VALUE);
  OK(clReleaseMemObject(x));
  CHECK(clReleaseMemObject(x) == CL_INVALID_MEM_OBJECT && clFinish((cl_command_queue)context) == CL_INVALID_COMMAND_QUEUE);
  CHECK(!clCreateImage(context, 0, NULL, NULL, NULL, &code) && code == CL_INVALID_OPERATION);
}

// BenchmarkLaunches makes the same calls through Go.
static void launches(void) {
  cl_kernel k = kernel("add");
  cl_mem x = counting(0);
  size_t items = 1;
  OK(clSetKernelArg(k, 0, sizeof x, &x));
  for (int i = 0; i < 50000; i++) {
    OK(clSetKernelArg(k, 1, sizeof i, &i));
    OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, NULL, NO_EVENTS));
  }
  OK(clFinish(queue));
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &device_count));
  context = MADE(clCreateContext(NULL, device_count, devices, NULL, NULL, &code));
  queue = MADE(clCreateCommandQueue(context, devices[0], 0, &code));
#define AREA(f) if (argc == 2 && !strcmp(argv[1], #f)) return f(), puts("ok") < 0;
  AREA(buffers) AREA(maps) AREA(arguments) AREA(events) AREA(threads) AREA(programs) AREA(print) AREA(halves) AREA(fault) AREA(misuse)
  AREA(launches)
  return 2;
}
