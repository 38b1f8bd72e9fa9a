//go:build linux

// The files through which AMD's own runtime reaches its kernel driver, and the few calls that it makes of libdrm.
// Until a program opens /dev/kfd none of this applies. After that it never reaches a real GPU.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kfd.h"

gfxsim_device gfxsim_kfd;
__thread unsigned gfxsim_polls;
static struct stat device_file;

enum { FIRST_RENDER_NODE = 128 };

int gfxsim_kfd_is_open(void) { return GET(gfxsim_kfd.root) != NULL; }

static int is_runtime_code(const void *code) {
  Dl_info object;
  return code && dladdr(code, &object) &&
         (strstr(object.dli_fname, "libhsa-runtime") || strstr(object.dli_fname, "libamdhip") || strstr(object.dli_fname, "libamdocl"));
}

// gfxsim_is_runtime_thread reports whether AMD's runtime started the thread. Such a thread waits for ever when it has nothing to do.
int gfxsim_is_runtime_thread(void) {
  static __thread enum { UNKNOWN, NO, YES } answer;
  if (answer != UNKNOWN) return answer == YES;
  int is = is_runtime_code(gfxsim_self.routine);
  answer = is ? YES : NO;
  if (is) gfxsim_mark(DAEMON);
  return is;
}

static int is_forked_child(void) { return gfxsim_kfd_is_open() && !gfxsim_has_go(); }

// A forked child has neither the runtime's threads nor its queues, so whatever it waits for there never comes.
void gfxsim_end_if_forked(void) {
  if (!is_forked_child()) return;
  fflush(NULL);
  fputs("gfxsim: a child that was forked after /dev/kfd was opened uses AMD's runtime, which does not survive a fork, so the child is ended. "
        "It must call exec, or leave by _exit: exit runs the runtime's destructors\n", stderr);
  _exit(EXIT_FAILURE);
}

// gfxsim_explain_crash is called in a handler of SIGSEGV.
void gfxsim_explain_crash(void) {
  static const char text[] = "gfxsim: a child that was forked after /dev/kfd was opened has crashed. "
                             "It has neither AMD's runtime nor the memory that came from it, so it must call exec or _exit\n";
  if (is_forked_child()) (void)!write(STDERR_FILENO, text, sizeof text - 1);
}

// Each of HIP's waits for another thread begins with sched_yield.
void gfxsim_check_yield(const void *caller) {
  if (is_forked_child() && is_runtime_code(caller)) gfxsim_end_if_forked();
}

word gfxsim_kfd_call(int request, word a, word b, word c, word d, word e) {
  int saved = errno;
  gfxsim_is_runtime_thread();
  gfxsim_polls = 0;
  word result = gfxsim_call(GFXSIM_KFD, (word[]){request, a, b, c, d, e});
  errno = saved;
  return result;
}

static void exiting(int status, void *unused) { gfxsim_kfd_call(KFD_EXITING, 0, 0, 0, 0, 0); }

static int fail(int error) { return errno = error, -1; }

// A client gets the simulator's own descriptor if that cannot be closed, so that a program may close all the others.
static int give_descriptor(void) {
  return gfxsim_is_our_descriptor(gfxsim_kfd.descriptor) ? gfxsim_kfd.descriptor : fcntl(gfxsim_kfd.descriptor, F_DUPFD_CLOEXEC, 0);
}

static int open_kfd(void) {
  int was_open = gfxsim_kfd_is_open();
  if (gfxsim_go_is_running() && !gfxsim_has_go()) {
    fputs("gfxsim: a child that is forked after the first GPU call cannot open /dev/kfd\n", stderr);
    return fail(ENODEV);
  }
  gfxsim_expect_gpu_calls();
  if (!gfxsim_kfd_call(KFD_OPEN, 0, 0, 0, 0, 0)) return fail(ENODEV);
  if (!was_open) {
    fstat(gfxsim_kfd.descriptor, &device_file);
    on_exit(exiting, NULL);
    gfxsim_mark(WATCHING);
    gfxsim_mark(CALLBACKS);
  }
  gfxsim_patch_spins();
  gfxsim_patch_imports();
  return give_descriptor();
}

static int open_render_node(int minor) {
  if (minor < FIRST_RENDER_NODE || minor >= FIRST_RENDER_NODE + gfxsim_kfd.gpus) return fail(ENOENT);
  return give_descriptor();
}

static int starts(const char *path, const char *prefix) { return !strncmp(path, prefix, strlen(prefix)); }

// gfxsim_open_device reports whether a path is a GPU's device, and then sets the result of opening it.
int gfxsim_open_device(const char *path, int *fd) {
  static const char render[] = "/dev/dri/renderD";
  if (!path || !starts(path, "/dev/")) return 0;
  if (!strcmp(path, "/dev/kfd")) *fd = open_kfd();
  else if (!gfxsim_kfd_is_open()) return 0;
  else if (starts(path, render)) *fd = open_render_node(atoi(path + strlen(render)));
  else if (starts(path, "/dev/dri/") || starts(path, "/dev/accel/")) *fd = fail(ENOENT);
  else return 0;
  return 1;
}

// gfxsim_redirect returns the path of the simulated file, if one of sysfs describes the GPUs, and otherwise the path itself.
const char *gfxsim_redirect(const char *path) {
  static const char *const described[] = {"/sys/devices/virtual/kfd", "/sys/class/kfd", "/sys/module/amdgpu", "/sys/class/drm", "/sys/kernel/debug"};
  static __thread char *own;
  for (size_t i = 0; path && gfxsim_kfd_is_open() && i < sizeof described / sizeof *described; i++) {
    if (!starts(path, described[i])) continue;
    free(own);
    return asprintf(&own, "%s%s", gfxsim_kfd.root, path) < 0 ? own = NULL, "" : own;
  }
  return path;
}

DIR *opendir(const char *path) { return REAL(opendir)(gfxsim_redirect(path)); }

static int is_device(int fd) {
  struct stat file;
  return gfxsim_kfd_is_open() && !fstat(fd, &file) && file.st_ino == device_file.st_ino && file.st_dev == device_file.st_dev;
}

static void *find_in(const char *soname, const char *name) {
  void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD); // its user may have loaded it for itself alone
  void *function = library ? dlsym(library, name) : NULL;
  if (library) REAL(dlclose)(library);
  return function;
}

// ROCr repeats a failed wait for events without end, so it must not go on without its descriptor. Other clients get the error number.
static void check_lost_descriptor(unsigned long request) {
  int is_for_kfd = _IOC_TYPE(request) == 'K' && _IOC_SIZE(request); // the console's requests have that letter too, but no size
  if (is_for_kfd && gfxsim_kfd_is_open() && gfxsim_has_go() && find_in("libhsa-runtime64.so.1", "hsa_init")) gfxsim_kfd_call(KFD_LOST, 0, 0, 0, 0, 0);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list list;
  va_start(list, request);
  void *arguments = va_arg(list, void *);
  va_end(list);
  int is_for_gpu = _IOC_TYPE(request) == 'K' || _IOC_TYPE(request) == 'd';
  if (!is_for_gpu || !is_device(fd)) {
    check_lost_descriptor(request);
    return REAL(ioctl)(fd, request, arguments);
  }
  int error = gfxsim_has_go() ? gfxsim_kfd_call(KFD_IOCTL, request, (word)arguments, 0, 0, 0) : EBADF;
  return error ? fail(error) : 0;
}

// rocminfo asks lsmod whether the driver is loaded, before it opens anything.
FILE *popen(const char *command, const char *mode) {
  return strcmp(command, "lsmod | grep amdgpu") || strcmp(mode, "r") ? REAL(popen)(command, mode) : REAL(popen)("echo amdgpu", mode);
}

// libdrm. What is not the simulated GPU's goes to the library itself.

#define LIBDRM(name) ((__typeof__(name) *)find_in("libdrm.so.2", #name))
#define LIBDRM_AMDGPU(name) ((__typeof__(name) *)find_in("libdrm_amdgpu.so.1", #name))

int drmOpenRender(int minor) { return gfxsim_kfd_is_open() ? open_render_node(minor) : LIBDRM(drmOpenRender)(minor); }

int drmClose(int fd) { return is_device(fd) ? close(fd) : LIBDRM(drmClose)(fd); }

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, void **device) {
  if (!is_device(fd)) return LIBDRM_AMDGPU(amdgpu_device_initialize)(fd, major, minor, device);
  *major = 3;
  *minor = 59;
  *device = &gfxsim_kfd;
  return 0;
}

int amdgpu_device_deinitialize(void *device) { return device == &gfxsim_kfd ? 0 : LIBDRM_AMDGPU(amdgpu_device_deinitialize)(device); }

// The runtime may close what it is given.
int amdgpu_device_get_fd(void *device) {
  return device == &gfxsim_kfd ? open_render_node(FIRST_RENDER_NODE) : LIBDRM_AMDGPU(amdgpu_device_get_fd)(device);
}

// Each use of libdrm's own buffers begins here, with this request, which the device refuses.
int amdgpu_bo_import(void *device, int type, uint32_t handle, void *result) {
  const unsigned long PRIME_FD_TO_HANDLE = _IOWR('d', 0x2e, uint32_t[3]);
  if (device != &gfxsim_kfd) return LIBDRM_AMDGPU(amdgpu_bo_import)(device, type, handle, result);
  return ioctl(gfxsim_kfd.descriptor, PRIME_FD_TO_HANDLE, NULL) ? -errno : 0;
}

const char *amdgpu_get_marketing_name(void *device) {
  return device == &gfxsim_kfd ? gfxsim_kfd.product : LIBDRM_AMDGPU(amdgpu_get_marketing_name)(device);
}

int amdgpu_query_gpu_info(void *device, uint32_t *info) {
  enum { FAMILY = 3, COUNTER_KHZ = 18, SIZE = 416 }; // of struct amdgpu_gpu_info
  if (device != &gfxsim_kfd) return LIBDRM_AMDGPU(amdgpu_query_gpu_info)(device, info);
  memset(info, 0, SIZE);
  info[FAMILY] = gfxsim_kfd.family;
  info[COUNTER_KHZ] = gfxsim_kfd.counter_khz;
  return 0;
}
