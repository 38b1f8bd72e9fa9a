// Each kernel is built twice: with its bug, and mended. The line that a finding must name ends with its kind.
// They run as 8 workgroups of 256. `in` counts from 0, `zero` is zero, and nothing has written `fresh`.
#include <hip/hip_runtime.h>

#define T threadIdx.x
#define G (blockIdx.x * 256 + T)
#define ARGUMENTS int *out, const int *in, int *zero, int *fresh, int n
#define KERNEL(name) \
  template <bool bug> __device__ __forceinline__ void name(ARGUMENTS); \
  extern "C" __global__ void name##_bug(ARGUMENTS) { name<true>(out, in, zero, fresh, n); } \
  extern "C" __global__ void name##_mended(ARGUMENTS) { name<false>(out, in, zero, fresh, n); } \
  template <bool bug> __device__ __forceinline__ void name(ARGUMENTS)
#define KEEP_ORDER asm volatile("" ::: "memory")

KERNEL(one_byte_past) {
  if (G == 0) ((char *)out)[4 * n - !bug] = 1; // out-of-bounds
}
KERNEL(read_past) {
  out[G] = G % 2 ? in[G + bug] : 0; // out-of-bounds
}
KERNEL(wide_read_past) {
  typedef int four __attribute__((ext_vector_type(4), aligned(4)));
  four v = *(const four *)(in + min((int)G, n - 4 + bug));
  out[G] = v.x + v.y + v.z + v.w; // out-of-bounds
}
KERNEL(lds_write_past) {
  __shared__ int s[257];
  s[T + in[1] + bug] = T; // out-of-bounds
  __syncthreads();
  out[G] = s[2];
}
KERNEL(lds_read_past) {
  __shared__ int s[256];
  s[T] = T;
  __syncthreads();
  out[G] = s[T + in[bug]]; // out-of-bounds
}
KERNEL(scratch_past) {
  int a[100];
  for (int i = 0; i < 100; i++) a[i] = in[i];
  a[in[bug && G < 64 ? 110 : 99]] = 1; // out-of-bounds
  out[G] = a[in[T % 100]];
}

KERNEL(unwritten_result) {
  out[G] = (bug ? fresh : zero)[G] + 1; // uninitialised
}
KERNEL(unwritten_address) {
  out[G] = in[(bug ? fresh : zero)[G] & 255]; // uninitialised
}
KERNEL(unwritten_branch) {
  if ((bug ? fresh : zero)[G] == 0) out[G] = 1; // uninitialised
}
KERNEL(unwritten_counter) {
  atomicAdd(bug ? fresh : zero, 1); // uninitialised
}
KERNEL(unwritten_lds) {
  __shared__ float s[256];
  if (T < 200 || !bug) s[T] = T;
  __syncthreads();
  out[G] = s[255 - T] * 3; // uninitialised
}
KERNEL(stale_lds) {
  __shared__ int s[256];
  if (!bug) s[T] = 0;
  KEEP_ORDER;
  out[G] = ((volatile int *)s)[T] == 0; // uninitialised
}
KERNEL(unwritten_scratch) {
  int a[100];
  for (int i = 0; i < in[bug ? 50 : 100]; i++) a[i] = in[i];
  out[G] = a[in[T % 100]] + 1; // uninitialised
}
KERNEL(unwritten_register) {
  int x;
  if (bug) asm volatile("v_add_f32 %0, 1.0, v90" : "=v"(x) : : "v90"); else x = 1;
  out[G] = x; // uninitialised
}
// The mended twin adds zero wherever the unset value points, as rocPRIM's radix sort does.
KERNEL(unset_index) {
  __shared__ int s[256];
  int x;
  asm volatile("v_mov_b32 %0, v91" : "=v"(x) : : "v91");
  s[T] = 0;
  __syncthreads();
  if (T < 64) s[x & 255] += in[bug]; // uninitialised
  __syncthreads();
  out[G] = s[T];
}
// The mended twin masks, selects away and passes through LDS what was never written.
KERNEL(unwritten_but_unused) {
  __shared__ int s[256];
  int x = fresh[G] << 4 | 5;
  s[T] = x;
  __syncthreads();
  x = s[255 - T];
  out[G] = in[T] < 1000 ? x & in[bug ? 31 : 15] : x; // uninitialised
}
// The mended twin copies a struct with its padding.
KERNEL(padding) {
  struct Item { char c; int i; };
  Item *items = (Item *)fresh;
  if (G >= n / 2) return;
  items[G].c = 1;
  items[G].i = 2;
  KEEP_ORDER;
  long whole = ((long *)fresh)[G];
  ((long *)out)[G] = bug ? whole * 3 : whole; // uninitialised
}

KERNEL(read_after_write) {
  __shared__ int s[256];
  s[T] = G;
  if (bug) KEEP_ORDER; else __syncthreads();
  out[G] = s[255 - T]; // lds-race
}
KERNEL(through_a_flat_pointer) {
  __shared__ int s[256];
  int *p = s;
  asm volatile("" : "+v"(p));
  p[T] = G;
  if (bug) KEEP_ORDER; else __syncthreads();
  out[G] = p[255 - T]; // lds-race
}
KERNEL(write_after_read) {
  __shared__ int s[256];
  int sum = 0;
  for (int k = 0; k < in[3]; k++) {
    s[T] = G + k; // lds-race
    __syncthreads();
    sum += s[255 - T];
    if (bug) KEEP_ORDER; else __syncthreads();
  }
  out[G] = sum;
}
KERNEL(neighbouring_bytes) {
  __shared__ char s[256];
  s[T % 64 * 4 + T / (bug ? 128 : 64)] = T; // lds-race
  __syncthreads();
  out[G] = s[0];
}
KERNEL(lds_histogram) {
  __shared__ int s[16];
  if (T < 16) s[T] = 0;
  __syncthreads();
  atomicAdd(&s[in[T] % 16], 1);
  if (bug) KEEP_ORDER; else __syncthreads();
  out[G] = s[T % 16]; // lds-race
}
// The mended twin's waves all write the same value.
KERNEL(same_value) {
  __shared__ int s;
  s = bug ? T : blockIdx.x; // lds-race
  KEEP_ORDER;
  zero[0] = 7;
  out[G] = s;
}
KERNEL(lds_flag) {
  __shared__ int data, flag;
  if (T == 0) flag = 0;
  __syncthreads();
  if (T == 0) {
    data = 3;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  if (T == 255) {
    while (!bug && !__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {}
    out[G] = data; // lds-race
  }
}

KERNEL(plain_sum) {
  if (T == 0 && bug) zero[0] += G + 1; // global-race
  if (T == 0 && !bug) atomicAdd(zero, G);
}
KERNEL(in_place_shift) {
  (bug ? zero : out)[G] = zero[(G + 1) % n] + 1; // global-race
}
// The mended twin's workgroups write the same values where they overlap, as those of a merge do.
KERNEL(overlapping_tiles) {
  typedef int two __attribute__((ext_vector_type(2), aligned(4)));
  int i = blockIdx.x * 101 + 2 * T;
  if (T < 64) *(two *)(fresh + i) = two{i + 1, i + 2} + (bug ? (int)blockIdx.x : 0); // global-race
}
KERNEL(last_block) {
  __shared__ bool last;
  if (T == 0) {
    fresh[blockIdx.x] = G + 1;
    if (bug) KEEP_ORDER; else __threadfence();
    last = atomicAdd(zero, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (last && T < gridDim.x) out[T] = fresh[T]; // global-race
  if (last && T == 0) zero[0] = 0;
}
KERNEL(chain_of_flags) {
  if (T == 0 && blockIdx.x > 0)
    while (!__hip_atomic_load(&zero[blockIdx.x - 1], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {}
  __syncthreads();
  out[G] = blockIdx.x > 0 ? out[G - 256] + 1 : 1; // global-race
  if (!bug) __syncthreads();
  if (T == 0) __hip_atomic_store(&zero[blockIdx.x], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}
// The loop of a compare-and-swap begins with a plain load, whether the program or the compiler wrote it.
KERNEL(update_by_swap) {
  atomicAdd(&zero[T + 512], 1);
  KEEP_ORDER;
  if (bug) out[G] = zero[T + 512]; // global-race
  KEEP_ORDER;
  int old = zero[T], guess;
  do guess = old, old = atomicCAS(&zero[T], guess, guess * 3 + 1);
  while (old != guess);
  __hip_atomic_fetch_add((char *)&zero[T + 256], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
KERNEL(lock) {
  if (T != 0) return;
  while (atomicCAS(zero, 0, 1)) {}
  __threadfence();
  zero[100] += 1; // global-race
  if (bug) KEEP_ORDER; else __threadfence();
  atomicExch(zero, 0);
}

KERNEL(lanes_skip) {
  if (T % 2 == 0 || !bug) __syncthreads(); // divergent-barrier
  out[G] = 1;
}
KERNEL(waves_skip) {
  if (T < 64 || !bug) __syncthreads(); // divergent-barrier
  out[G] = 1;
}
// The mended twin returns early, which hardware allows.
KERNEL(early_return) {
  if (T >= 100 && !bug) return;
  if (T < 100) __syncthreads(); // divergent-barrier
  out[G] = 1;
}

extern "C" __global__ void fill(int *p, int value) { p[G] = value; }
extern "C" __global__ void copy(int *to, const int *from) { to[G] = from[G]; }
extern "C" __global__ void float_sum(float *p) { __hip_atomic_fetch_add(p, 1.f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
