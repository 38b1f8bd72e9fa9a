//go:build linux

// A sweep learns which variables a program reads, and which files it looks for. files.c notes those that it opens.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim.h"

static int in_sweep;

// An allocator may call getenv as it starts, when nothing can be noted safely. A signal handler may call stat.
__attribute__((constructor)) static void start_noting(void) {
  int saved = errno;
  struct stat unused;
  fstatat(AT_FDCWD, "", &unused, 0), faccessat(AT_FDCWD, "", F_OK, 0);
  errno = saved;
  in_sweep = getenv("GFXSIM_OPENED") != NULL;
}

// seen_lately keeps a loop that reads a variable from filling the log.
static int seen_lately(const char *name) {
  enum { REMEMBERED = 256 };
  static uint64_t hashes[REMEMBERED];
  uint64_t hash = 0xcbf29ce484222325; // FNV-1a
  for (; *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
  return __atomic_exchange_n(&hashes[hash % REMEMBERED], hash, __ATOMIC_RELAXED) == hash;
}

char *getenv(const char *name) {
  if (in_sweep && strncmp(name, "GFXSIM_", strlen("GFXSIM_")) && !seen_lately(name)) gfxsim_note('e', name);
  size_t length = strlen(name);
  for (char **entry = environ; length && entry && *entry; entry++)
    if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return *entry + length + 1;
  return NULL;
}

char *secure_getenv(const char *name) { return getauxval(AT_SECURE) ? NULL : getenv(name); }

static int looked_for(int result, int dir, const char *path) {
  if (in_sweep && dir == AT_FDCWD && (result == 0 || errno == ENOENT)) gfxsim_opened(path, 0);
  return result;
}

int faccessat(int dir, const char *path, int mode, int flags) { return looked_for(REAL(faccessat)(dir, gfxsim_redirect(path), mode, flags), dir, path); }
int access(const char *path, int mode) { return faccessat(AT_FDCWD, path, mode, 0); }

// Before 2.33, glibc has these only inline, and there is nothing to stand in for.
#if __GLIBC_PREREQ(2, 33)
int fstatat(int dir, const char *restrict path, struct stat *restrict out, int flags) {
  return looked_for(REAL(fstatat)(dir, gfxsim_redirect(path), out, flags), dir, path);
}
int stat(const char *restrict path, struct stat *restrict out) { return fstatat(AT_FDCWD, path, out, 0); }
int lstat(const char *restrict path, struct stat *restrict out) { return fstatat(AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW); }
ALIAS(fstatat64, fstatat);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
#endif
