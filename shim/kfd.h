// AMD's own runtime, on the simulated /dev/kfd. kfd.go serves these requests.
#pragma once
#include "turn.h"

enum { KFD_OPEN, KFD_IOCTL, KFD_WAIT, KFD_SUBMIT, KFD_COPY, KFD_LOADED, KFD_LOADING, KFD_EXITING, KFD_LOST, KFD_COPIED, KFD_UNLOCKED, KFD_UNMAPPED };

// What libdrm says of the GPUs, which are all alike.
typedef struct {
  const char *root; // stands for / in the paths of sysfs
  const char *product;
  int descriptor; // stands for /dev/kfd and the render nodes
  int gpus, family, counter_khz;
} gfxsim_device;

extern gfxsim_device gfxsim_kfd; // root is NULL until /dev/kfd is opened

word gfxsim_kfd_call(int request, word a, word b, word c, word d, word e);
int gfxsim_is_runtime_thread(void);
void gfxsim_end_if_forked(void);
void gfxsim_patch_spins(void);
void gfxsim_patch_imports(void);
extern __thread unsigned gfxsim_polls __attribute__((tls_model("initial-exec"))); // since the thread's last request
