//go:build linux

// The OpenCL loader's way in: a dispatch table, whose every slot passes its arguments to Go as words.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "shim.h"

static int forked;

static word call(int slot, word *args) {
  if (forked) {
    fputs("gfxsim: a child that is forked after the first GPU call cannot use OpenCL unless it calls exec first\n", stderr);
    _exit(1);
  }
  return gfxsim_call(GFXSIM_OPENCL + slot, args);
}

// No function has more than 14 arguments, and all are integers or pointers. Go reads only those that its function has.
#define SLOT(high, low)                                                                                           \
  static word slot_##high##_##low(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, \
                                  word k, word l, word m, word n) {                                               \
    return call(8 * high + low, (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n});                              \
  }
#define NAME(high, low) slot_##high##_##low,
#define EIGHT(F, high) F(high, 0) F(high, 1) F(high, 2) F(high, 3) F(high, 4) F(high, 5) F(high, 6) F(high, 7)
#define ALL(F)                                                                                        \
  EIGHT(F, 0) EIGHT(F, 1) EIGHT(F, 2) EIGHT(F, 3) EIGHT(F, 4) EIGHT(F, 5) EIGHT(F, 6) EIGHT(F, 7)     \
  EIGHT(F, 8) EIGHT(F, 9) EIGHT(F, 10) EIGHT(F, 11) EIGHT(F, 12) EIGHT(F, 13) EIGHT(F, 14) EIGHT(F, 15) \
  EIGHT(F, 16) EIGHT(F, 17) EIGHT(F, 18)

ALL(SLOT)
static void *const dispatch[] = {ALL(NAME)};

const void *gfxsim_cl_dispatch(void) { return dispatch; }

static void in_child(void) { forked = gfxsim_go_is_running(); }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, in_child); }

void *gfxsim_cl_function(const char *name) {
  if (name && !strcmp(name, "clIcdGetPlatformIDsKHR")) return dispatch[0];
  if (name && !strcmp(name, "clGetPlatformInfo")) return dispatch[1];
  return NULL;
}

void *clGetExtensionFunctionAddress(const char *name) { return gfxsim_cl_function(name); }
