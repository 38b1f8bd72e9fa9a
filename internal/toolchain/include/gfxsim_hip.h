// Included before every HIP source. It lets the HIP 5 headers that distributions ship work with a
// newer clang and newer device libraries, and adds nothing to a matched ROCm.
#pragma once
#ifdef __HIP__ // a command may also compile C

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif

// As hipcc, leave it to the source to include the header where possible, since it may define macros first.
#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR < 6 || !defined(__GFXSIM_ONLY_FIXES)
#include <hip/hip_runtime.h>
#endif

#if HIP_VERSION_MAJOR < 6 && __clang_major__ >= 17
// The builtin takes only literals, hence a case for each order and scope.
#define __GFXSIM_FENCE(order)                                                                      \
  case order:                                                                                      \
    switch (scope) {                                                                               \
    case __OPENCL_MEMORY_SCOPE_WORK_ITEM: return;                                                  \
    case __OPENCL_MEMORY_SCOPE_SUB_GROUP: return __builtin_amdgcn_fence(order, "wavefront");       \
    case __OPENCL_MEMORY_SCOPE_WORK_GROUP: return __builtin_amdgcn_fence(order, "workgroup");      \
    case __OPENCL_MEMORY_SCOPE_DEVICE: return __builtin_amdgcn_fence(order, "agent");              \
    default: return __builtin_amdgcn_fence(order, "");                                             \
    }

// __syncthreads and __threadfence call this symbol, which the device libraries no longer define.
__device__ __forceinline__ void __gfxsim_fence(unsigned, int, int) __asm("__atomic_work_item_fence");
__device__ __forceinline__ void __gfxsim_fence(unsigned, int order, int scope) {
  switch (order) {
    __GFXSIM_FENCE(__ATOMIC_ACQUIRE)
    __GFXSIM_FENCE(__ATOMIC_RELEASE)
    __GFXSIM_FENCE(__ATOMIC_ACQ_REL)
    __GFXSIM_FENCE(__ATOMIC_SEQ_CST)
  }
}
#undef __GFXSIM_FENCE

// The headers' own versions name intrinsics that LLVM 17 removed.
__device__ __forceinline__ unsigned __gfxsim_atomicInc(unsigned *address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
__device__ __forceinline__ unsigned __gfxsim_atomicDec(unsigned *address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
#define atomicInc __gfxsim_atomicInc
#define atomicDec __gfxsim_atomicDec

// hip_fp16.h calls these, which newer clangs no longer declare.
__device__ __forceinline__ _Float16 __gfxsim_rcp_f16(_Float16 x) { return __builtin_amdgcn_rcph(x); }
typedef _Float16 __gfxsim_2f16 __attribute__((ext_vector_type(2)));
__device__ __forceinline__ __gfxsim_2f16 __gfxsim_rcp_2f16(__gfxsim_2f16 x) { return {__gfxsim_rcp_f16(x.x), __gfxsim_rcp_f16(x.y)}; }
#define __llvm_amdgcn_rcp_f16 __gfxsim_rcp_f16
#define __llvm_amdgcn_rcp_2f16 __gfxsim_rcp_2f16
#endif
#endif
