//go:build linux

// When Go's runtime is refused memory it prints every stack and exits with status 2.
// It asks through libc, so the linker sends its requests here, and a refusal ends the program first.
// The program's own requests do not come here.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim.h"

// out_of_memory leaves the message to `gfxsim exec`, which looks for the file that GFXSIM_OUT_OF_MEMORY names.
static void out_of_memory(void) {
  static const char message[] = "gfxsim: out of memory: the host would give the simulation no more\n";
  const char *marker = getenv("GFXSIM_OUT_OF_MEMORY");
  if (!marker || creat(marker, 0600) < 0) (void)!write(STDERR_FILENO, message, sizeof message - 1);
  __atomic_store_n(&gfxsim_state.unsaved, 0, __ATOMIC_RELEASE); // Go cannot write the last rows now
  _exit(1);
}

__typeof__(mmap) __real_mmap;

__attribute__((visibility("hidden"))) void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset) {
  // The flag keeps Linux from joining Go's mappings to the program's, with which they would migrate.
  void *mapped = __real_mmap(at, size, protection, flags | MAP_NORESERVE, fd, offset);
  if (mapped == MAP_FAILED && errno == ENOMEM) out_of_memory();
  return mapped;
}

// EAGAIN means no room for a stack, or too many threads. Go tries again for a while, so only the first ends the program here.
__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
  int error = gfxsim_create_go_thread(thread, attributes, run, argument);
  size_t stack;
  if (error == EAGAIN && attributes && !pthread_attr_getstacksize(attributes, &stack))
    munmap(__wrap_mmap(NULL, stack + getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), stack + getpagesize());
  return error;
}
