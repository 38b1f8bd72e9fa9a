// run SOURCE OPTIONS GLOBAL LOCAL OUTPUT_BYTES runs the kernel `random`. Its first argument
// holds standard input, and its second, zeroed at first, goes to standard output.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_int code;
#define TRY(call) ((call), code ? (fprintf(stderr, "line %d: error %d\n", __LINE__, code), exit(1)) : (void)0)

int main(int argc, char **argv) {
  static char input[1 << 20], log[1 << 16];
  if (argc != 6) return 2;
  const char *source = argv[1];
  size_t global = atol(argv[3]), local = atol(argv[4]), size = atol(argv[5]), input_size = fread(input, 1, sizeof input, stdin);
  char *output = calloc(size, 1);
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem buffers[2];
  TRY(code = clGetPlatformIDs(1, &platform, NULL));
  TRY(code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  TRY(context = clCreateContext(NULL, 1, &device, NULL, NULL, &code));
  TRY(queue = clCreateCommandQueue(context, device, 0, &code));
  TRY(program = clCreateProgramWithSource(context, 1, &source, NULL, &code));
  if (clBuildProgram(program, 0, NULL, argv[2], NULL, NULL)) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    return fputs(log, stderr), 1;
  }
  TRY(kernel = clCreateKernel(program, "random", &code));
  TRY(buffers[0] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, input_size, input, &code));
  TRY(buffers[1] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, output, &code));
  for (int i = 0; i < 2; i++) TRY(code = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
  TRY(code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  TRY(code = clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, size, output, 0, NULL, NULL));
  return fwrite(output, 1, size, stdout) != size;
}
