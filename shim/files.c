//go:build linux

// The program's files: it cannot close the simulator's, and a sweep learns which it has opened.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shim.h"

// The simulator's descriptors lie together, far above those that programs choose by number.
enum { MOST_OURS = 64, CEILING = 512 };
static unsigned first_ours;
static uint64_t ours; // a bit for each, from the first

// While the simulator opens its files every lower number is taken, which reaches those that Go's runtime opens too.
static int placeholders[CEILING], occupied;
static uint64_t open_before;

static uint64_t open_now(void) {
  uint64_t bits = 0;
  for (int i = 0; first_ours && i < MOST_OURS; i++) bits |= (uint64_t)(fcntl(first_ours + i, F_GETFD) >= 0) << i;
  return bits;
}

static int next_descriptor(void) { return occupied ? fcntl(placeholders[0], F_DUPFD_CLOEXEC, 0) : REAL(open)("/", O_PATH | O_CLOEXEC); }

void gfxsim_occupy_low_descriptors(void) {
  struct rlimit limit;
  if (!first_ours && !getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur > 2 * MOST_OURS)
    first_ours = (limit.rlim_cur < CEILING ? limit.rlim_cur : CEILING) - MOST_OURS;
  open_before = open_now();
  for (int fd; (fd = next_descriptor()) >= 0; placeholders[occupied++] = fd)
    if ((unsigned)fd >= first_ours) return (void)REAL(close)(fd);
}

void gfxsim_release_low_descriptors(void) {
  __atomic_or_fetch(&ours, open_now() & ~open_before, __ATOMIC_RELAXED);
  while (occupied > 0) REAL(close)(placeholders[--occupied]);
}

// gfxsim_is_our_descriptor is false in a child, which has no simulator.
int gfxsim_is_our_descriptor(unsigned fd) {
  return fd - first_ours < MOST_OURS && __atomic_load_n(&ours, __ATOMIC_RELAXED) >> (fd - first_ours) & 1 && gfxsim_has_go();
}

int close(int fd) { return gfxsim_is_our_descriptor(fd) ? 0 : REAL(close)(fd); }

int close_range(unsigned first, unsigned last, int flags) {
  for (unsigned fd = first_ours; fd < first_ours + MOST_OURS; fd++) {
    if (fd < first || fd > last || !gfxsim_is_our_descriptor(fd)) continue;
    if (first < fd && REAL(syscall)(SYS_close_range, first, fd - 1, flags)) return -1;
    if (fd == last) return 0;
    first = fd + 1;
  }
  return REAL(syscall)(SYS_close_range, first, last, flags);
}

void closefrom(int first) {
  if (first < 0) first = 0;
  if (close_range(first, ~0u, 0)) // before Linux 5.9
    for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end; fd++) close(fd);
}

// absolute keeps the links in a path, since they may come to lead elsewhere, unless only this process can follow them.
static int absolute(const char *path, char out[PATH_MAX]) {
  if (!strncmp(path, "/proc/", 6) || !strncmp(path, "/dev/", 5)) return realpath(path, out) != NULL;
  size_t n = 0;
  if (*path != '/') {
    if (!getcwd(out, PATH_MAX - 1)) return 0;
    n = strlen(out), out[n++] = '/';
  }
  return n + strlen(path) < PATH_MAX && strcpy(out + n, path);
}

// gfxsim_note adds a letter, a path or a name, and a NUL to the log that GFXSIM_OPENED names, if any.
void gfxsim_note(char letter, const char *text) {
  const char *log = getenv("GFXSIM_OPENED");
  int saved = errno, fd;
  if (log && (fd = REAL(open)(log, O_WRONLY | O_APPEND | O_CLOEXEC)) >= 0) {
    (void)!writev(fd, (struct iovec[]){{&letter, 1}, {(char *)text, strlen(text) + 1}}, 2);
    REAL(close)(fd);
  }
  errno = saved;
}

// gfxsim_opened notes a file as written, or as read or looked for.
void gfxsim_opened(const char *path, int writes) {
  char whole[PATH_MAX];
  int saved = errno;
  if (path && getenv("GFXSIM_OPENED") && absolute(path, whole)) gfxsim_note(writes ? 'w' : 'r', whole);
  errno = saved;
}

static FILE *noted(FILE *file, const char *path, const char *mode) {
  if (file || errno == ENOENT) gfxsim_opened(path, mode[0] != 'r' || strchr(mode, '+'));
  return file;
}

int openat(int dir, const char *path, int flags, ...) {
  va_list list;
  va_start(list, flags);
  mode_t mode = va_arg(list, mode_t); // garbage, and ignored, unless a file is made
  va_end(list);
  int fd;
  if (gfxsim_open_device(path, &fd)) return fd;
  fd = REAL(openat)(dir, gfxsim_redirect(path), flags, mode);
  char link[32];
  if (fd >= 0 && dir != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", fd), path = link;
  if (fd >= 0 || (errno == ENOENT && dir == AT_FDCWD)) gfxsim_opened(path, (flags & O_ACCMODE) != O_RDONLY);
  return fd;
}

int open(const char *path, int flags, ...) {
  va_list list;
  va_start(list, flags);
  mode_t mode = va_arg(list, mode_t);
  va_end(list);
  return openat(AT_FDCWD, path, flags, mode);
}

FILE *fopen(const char *restrict path, const char *restrict mode) { return noted(REAL(fopen)(gfxsim_redirect(path), mode), path, mode); }

FILE *freopen(const char *restrict path, const char *restrict mode, FILE *restrict file) {
  return noted(REAL(freopen)(path, mode, file), path, mode);
}

ALIAS(open64, open);
ALIAS(__open_2, open);
ALIAS(__open64_2, open);
ALIAS(openat64, openat);
ALIAS(__openat_2, openat);
ALIAS(__openat64_2, openat);
ALIAS(fopen64, fopen);
ALIAS(freopen64, freopen);

// A signal handler may call these, and could not safely search for libc's then.
__attribute__((constructor)) static void find_real_ones(void) {
  int saved = errno;
  close(-1), close_range(~0u, ~0u, 0), open("", O_RDONLY);
  errno = saved;
}

static int note_object(struct dl_phdr_info *object, size_t size, void *unused) {
  gfxsim_opened(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", 0);
  return 0;
}

// The loader opens libraries, which may hold kernels, by its own means.
__attribute__((constructor, destructor)) static void note_objects(void) {
  if (getenv("GFXSIM_OPENED")) dl_iterate_phdr(note_object, NULL);
}

int dlclose(void *library) {
  note_objects();
  return REAL(dlclose)(library);
}
