// targets: gfx942
// options: -mprintf-kind=buffered
__device__ int counter = 3;

namespace ns {
template <typename T> __global__ void scale(T *x, T a) {
  x[threadIdx.x] *= a;
  __syncthreads();
}
template __global__ void scale(float *, float);
} // namespace ns

__global__ void twice(int *x) { printf("a:b %d\n", *x + counter); }

__device__ unsigned walk(unsigned n) { return n < 2 ? n : walk(n - 1) * walk(n - 2) + n; }
__global__ void twice(unsigned *x) { atomicInc(x, walk(*x)); }
