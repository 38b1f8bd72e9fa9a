// The eight algorithms as an ordinary HIP program, which copies its inputs in and its results out, and verifies them:
//
//	algorithms NAME SIZE
//
// The name `launches` launches an empty kernel SIZE times.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

// The kernels are the workloads' own, read as HIP.
namespace gpu {
typedef float float3 __attribute__((ext_vector_type(3)));
typedef float float4 __attribute__((ext_vector_type(4)));
#undef __global__ // HIP spells it with the word global
#define kernel __attribute__((__global__))
#define global
#define local __shared__
#define restrict __restrict__
#define barrier(fence) __syncthreads()
#define reqd_work_group_size(x, y, z) amdgpu_flat_work_group_size(x * y * z, x * y * z)
#define get_local_id(axis) (axis ? threadIdx.y : threadIdx.x)
#define get_global_id(axis) (axis ? blockIdx.y * blockDim.y + threadIdx.y : blockIdx.x * blockDim.x + threadIdx.x)
#include "../../scenarios/workloads/kernels/fir.cl"
#include "../../scenarios/workloads/kernels/kmeans.cl"
#include "../../scenarios/workloads/kernels/matmul.cl"
#include "../../scenarios/workloads/kernels/matvec.cl"
#include "../../scenarios/workloads/kernels/nbody.cl"
#include "../../scenarios/workloads/kernels/relu.cl"
#include "../../scenarios/workloads/kernels/vecadd.cl"
kernel void empty() {}
} // namespace gpu

using Floats = std::vector<float>;

static void require(bool ok, const char *otherwise = "wrong result") {
  if (!ok) {
    fprintf(stderr, "algorithms: %s\n", otherwise);
    exit(1);
  }
}

static void check(hipError_t e) { require(e == hipSuccess, e == hipSuccess ? "" : hipGetErrorString(e)); }

// Odd multiples of 1/8, whose products add up exactly.
static Floats eighths(size_t n) {
  static uint64_t state;
  Floats data(n);
  for (float &x : data) {
    state = state * 6364136223846793005 + 1442695040888963407;
    x = (2 * int(state >> 61) - 7) / 8.0f;
  }
  return data;
}

template <class T = float> static T *allocate(size_t words) {
  T *p;
  check(hipMalloc(&p, 4 * words));
  return p;
}

template <class T = float> static T *upload(const Floats &data) {
  T *p = allocate<T>(data.size());
  check(hipMemcpy(p, data.data(), 4 * data.size(), hipMemcpyHostToDevice));
  return p;
}

template <class T = float> static std::vector<T> download(const void *p, size_t words) {
  std::vector<T> data(words);
  check(hipMemcpy(data.data(), p, 4 * words, hipMemcpyDeviceToHost));
  return data;
}

static int blocks(int n, int block) { return (n + block - 1) / block; }

template <class T> static std::vector<T> times(const Floats &a, const std::vector<T> &x, bool transposed = false) {
  size_t n = x.size();
  std::vector<T> y(n);
  for (size_t row = 0; row < n; row++)
    for (size_t column = 0; column < n; column++)
      y[transposed ? column : row] += a[row * n + column] * x[transposed ? row : column];
  return y;
}

static void vecadd(int n) {
  Floats a = eighths(n), b = eighths(n);
  float *sum = allocate(n);
  gpu::vecadd<<<blocks(n, 64), 64>>>(upload(a), upload(b), sum, n);
  Floats got = download(sum, n);
  for (int i = 0; i < n; i++)
    require(got[i] == a[i] + b[i]);
}

static void relu(int n) {
  Floats in = eighths(n);
  float *out = allocate(n);
  gpu::relu<<<blocks(n, 64), 64>>>(upload(in), out, n);
  Floats got = download(out, n);
  for (int i = 0; i < n; i++)
    require(got[i] == std::max(in[i], 0.0f));
}

static void fir(int n) {
  const int taps = 16;
  Floats signal = eighths(taps + n), weights = eighths(taps);
  float *before = upload(signal), *out = allocate(n);
  gpu::fir<<<blocks(n, 256), 256>>>(before + taps, before, upload(weights), out, taps, n);
  Floats got = download(out, n);
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int age = 0; age < taps; age++)
      sum += weights[age] * signal[taps + i - age];
    require(got[i] == sum);
  }
}

static void matmul(int n) {
  require(n % 32 == 0, "the size must be a multiple of 32");
  Floats a = eighths(n * n), b = eighths(n * n), random = eighths(n);
  auto *c = allocate<gpu::float4>(n * n);
  gpu::matmul<<<dim3(n / 32, n / 32), dim3(8, 8)>>>(upload<gpu::float4>(a), upload<gpu::float4>(b), c, n / 4);
  std::vector<double> x(random.begin(), random.end());
  require(times(download(c, n * n), x) == times(a, times(b, x)));
}

static void atax(int n) {
  Floats a = eighths(n * n), x = eighths(n);
  float *matrix = upload(a), *ax = allocate(n), *y = allocate(n);
  gpu::by_rows<<<blocks(n, 256), 256>>>(matrix, upload(x), ax, n);
  gpu::by_columns<<<blocks(n, 256), 256>>>(matrix, ax, y, n);
  require(download(y, n) == times(a, times(a, x), true));
}

static void bicg(int n) {
  Floats a = eighths(n * n), p = eighths(n), r = eighths(n);
  float *matrix = upload(a), *q = allocate(n), *s = allocate(n);
  gpu::by_rows<<<blocks(n, 256), 256>>>(matrix, upload(p), q, n);
  gpu::by_columns<<<blocks(n, 256), 256>>>(matrix, upload(r), s, n);
  require(download(q, n) == times(a, p) && download(s, n) == times(a, r, true));
}

// One step of a unit of time, from rest, leaves each velocity equal to its acceleration.
static void nbody(int size) {
  const int n = blocks(size, 256) * 256;
  const float softening = 1.0f / 64;
  Floats bodies = eighths(4 * n);
  for (int i = 0; i < n; i++)
    bodies[4 * i + 3] = (bodies[4 * i + 3] + 1) / n;
  auto *velocities = upload<gpu::float4>(Floats(4 * n));
  gpu::nbody<<<n / 256, 256>>>(upload<gpu::float4>(bodies), allocate<gpu::float4>(4 * n), velocities, n, 1, softening);
  Floats got = download(velocities, 4 * n), want(4 * n);
  for (int i = 0; i < 4 * n; i += 4)
    for (int k = 0; k < i; k += 4) {
      float d[3], squared = softening;
      for (int axis = 0; axis < 3; axis++)
        d[axis] = bodies[k + axis] - bodies[i + axis], squared += d[axis] * d[axis];
      float pull = 1 / (squared * std::sqrt(squared));
      for (int axis = 0; axis < 3; axis++)
        want[i + axis] += pull * bodies[k + 3] * d[axis], want[k + axis] -= pull * bodies[i + 3] * d[axis];
    }
  for (int i = 0; i < 4 * n; i++)
    require(std::abs(got[i] - want[i]) < 1e-3f);
}

static void kmeans(int n) {
  const int features = 32, clusters = 5, rounds = 2;
  Floats points = eighths(n * features), centres = eighths(clusters * features);
  float *columns = allocate(n * features);
  int *nearest = allocate<int>(n);
  gpu::by_feature<<<blocks(n, 64), 64>>>(upload(points), columns, n, features);
  for (int round = 0; round < rounds; round++) {
    gpu::assign<<<blocks(n, 64), 64>>>(columns, upload(centres), nearest, n, features, clusters);
    std::vector<int> got = download<int>(nearest, n);
    Floats sums(clusters * features), counts(clusters);
    for (int i = 0; i < n; i++) {
      float squares[clusters] = {}, *point = &points[i * features];
      for (int c = 0; c < clusters; c++)
        for (int f = 0; f < features; f++)
          squares[c] += (point[f] - centres[c * features + f]) * (point[f] - centres[c * features + f]);
      require(unsigned(got[i]) < clusters && squares[got[i]] <= *std::min_element(squares, squares + clusters) * 1.00001f);
      counts[got[i]]++;
      for (int f = 0; f < features; f++)
        sums[got[i] * features + f] += point[f];
    }
    for (int i = 0; i < clusters * features; i++)
      centres[i] = sums[i] / std::max(counts[i / features], 1.0f);
  }
}

static void launches(int n) {
  for (int i = 0; i < n; i++)
    gpu::empty<<<1, 64>>>();
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)(int)> all = {{"vecadd", vecadd}, {"relu", relu},     {"fir", fir},
                                                    {"matmul", matmul}, {"atax", atax},     {"bicg", bicg},
                                                    {"nbody", nbody},   {"kmeans", kmeans}, {"launches", launches}};
  require(argc == 3 && all.count(argv[1]) && atoi(argv[2]) > 0, "usage: algorithms NAME SIZE");
  all.at(argv[1])(atoi(argv[2]));
  check(hipGetLastError());
  check(hipDeviceSynchronize());
}
