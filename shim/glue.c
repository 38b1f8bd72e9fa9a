//go:build linux

// The way into Go and back out, and the calls that need only a thread's own state.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "turn.h"

__thread gfxsim_thread gfxsim_self;
gfxsim_shared gfxsim_state;

void *gfxsim_find_real(const char *name) {
  void *real = strstr(name, "pthread_cond_") && !strstr(name, "clock") ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL; // x86-64 also has obsolete ones
  return real ? real : dlsym(RTLD_NEXT, name);
}

// Go's arithmetic needs the default rounding and denormals, which -ffast-math and fesetround change.
#ifdef __x86_64__
enum { DEFAULT_FLOAT_MODE = 0x1f80, FLOAT_FLAGS = 0x3f };
#define get_float_mode __builtin_ia32_stmxcsr
#define set_float_mode __builtin_ia32_ldmxcsr
#else
enum { DEFAULT_FLOAT_MODE = 0, FLOAT_FLAGS = 0 };
#define get_float_mode __builtin_aarch64_get_fpcr
#define set_float_mode __builtin_aarch64_set_fpcr
#endif

static void enter_go(gfxsim_thread *self) {
  gfxsim_enter_call();
  self->in_go = 1;
  self->float_mode = get_float_mode();
  if ((self->float_mode & ~FLOAT_FLAGS) != DEFAULT_FLOAT_MODE) set_float_mode(DEFAULT_FLOAT_MODE);
}

static void leave_go(gfxsim_thread *self) {
  if (get_float_mode() != self->float_mode) set_float_mode(self->float_mode);
  self->in_go = 0;
  gfxsim_leave_call();
  if (self->output) gfxsim_flush_output();
}

static int forked;

word gfxsim_call(int entry, void *args) {
  if (forked) return (word) "unavailable after fork"; // of use only where a string is expected
  gfxsim_thread *self = &gfxsim_self;
  if (entry != GFXSIM_CATCH_UP) self->naps = 0;
  if (!self->id && self->routine && entry >= 0) gfxsim_check_openmp();
  enter_go(self);
  if (!gfxsim_go_is_running()) gfxsim_start_go();
  word result = gfxsimEnter(self, entry, args);
  leave_go(self);
  return result;
}

int gfxsim_hip_call(int entry, void *args) {
  enum { NOT_INITIALIZED = 3, NOT_READY = 600 };
  if (forked == 1) {
    forked++;
    fputs("gfxsim: a child that is forked after the first GPU call cannot use the GPU unless it calls exec first\n", stderr);
  }
  int code = forked ? NOT_INITIALIZED : (int)gfxsim_call(entry, args);
  gfxsim_self.last_result = code;
  if (!LOAD(keeps_errors) || (code && code != NOT_READY)) gfxsim_self.last_error = code;
  return code;
}

void gfxsim_callback(word function, word a, word b, word c, word d) {
  gfxsim_thread *self = &gfxsim_self;
  int from_program = self->in_go, last_error = self->last_error, last_result = self->last_result; // else this is one of Go's own threads
  if (from_program) leave_go(self);
  ((void (*)(word, word, word, word))function)(a, b, c, d);
  if (from_program) enter_go(self);
  self->last_error = last_error;
  self->last_result = last_result;
}

// Go's threads do not survive a fork, so once they have started the child must never enter it.
static void in_child(void) {
  forked = gfxsim_go_is_running();
  gfxsim_self.id = 0;
}

__attribute__((constructor(101))) static void watch_forks(void) { pthread_atfork(NULL, NULL, in_child); }

// A handler that is registered after main has begun runs before the destructors.
static void note_status(int status, void *unused) { __atomic_store_n(&gfxsim_state.exit_status, status & 0xff, __ATOMIC_RELAXED); }
void gfxsim_watch_exit(void) { on_exit(note_status, NULL); }

static void end_run(int status, void *unused) { gfxsim_call(GFXSIM_PROCESS_EXIT, NULL); }

// AMD's runtime uses the GPU in its own destructors. A handler that is registered now runs after those.
__attribute__((destructor)) static void process_exit(void) {
  if (gfxsim_kfd_is_open()) on_exit(end_run, NULL);
  else if (LOAD(activity)) end_run(0, NULL);
}

const ElfW(Dyn) *gfxsim_dynamic_section(const struct dl_phdr_info *object) {
  static const ElfW(Dyn) empty = {DT_NULL};
  for (const ElfW(Phdr) *h = object->dlpi_phdr; h < object->dlpi_phdr + object->dlpi_phnum; h++)
    if (h->p_type == PT_DYNAMIC) return (void *)(object->dlpi_addr + h->p_vaddr);
  return &empty;
}

static word dynamic_value(const struct dl_phdr_info *object, int tag) {
  const ElfW(Dyn) *d = gfxsim_dynamic_section(object);
  while (d->d_tag != DT_NULL && d->d_tag != tag) d++;
  return d->d_un.d_val;
}

static const char *strings_of(const struct dl_phdr_info *object) {
  word strings = dynamic_value(object, DT_STRTAB);
  return (char *)(strings < object->dlpi_addr ? strings + object->dlpi_addr : strings); // the loader relocates only a writable table
}

static int needs(struct dl_phdr_info *object, size_t size, void *soname) {
  for (const ElfW(Dyn) *d = gfxsim_dynamic_section(object); d->d_tag != DT_NULL; d++)
    if (d->d_tag == DT_NEEDED && !strncmp(strings_of(object) + d->d_un.d_val, soname, strlen(soname))) return 1;
  return 0;
}

// gfxsim_links reports whether the program needs a library whose name begins so.
int gfxsim_links(const char *soname) { return dl_iterate_phdr(needs, (void *)soname); }

static int imports(struct dl_phdr_info *object, size_t size, void *argument) {
  const gfxsim_import *wanted = argument;
  if (!needs(object, size, (void *)wanted->soname)) return 0;
  for (const char *const *name = wanted->names; *name; name++)
    if (memmem(strings_of(object), dynamic_value(object, DT_STRSZ), *name, strlen(*name))) return 1;
  return 0;
}

// gfxsim_imports reports whether a part of the program that needs a library names any of some symbols.
int gfxsim_imports(gfxsim_import wanted) { return dl_iterate_phdr(imports, &wanted); }

// Asking the library's own handle passes over a wrapper that the program has of the same name.
void *gfxsim_exported(const char *name) {
  Dl_info own;
  if (!dladdr(&gfxsim_state, &own)) return NULL;
  void *library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return NULL;
  void *address = dlsym(library, name);
  dlclose(library);
  return address;
}

int gfxsim_signal_is_default(int number) {
  struct sigaction action;
  return !sigaction(number, NULL, &action) && action.sa_handler == SIG_DFL;
}

int hipPeekAtLastError(void) { return gfxsim_self.last_error; }

int hipGetLastError(void) {
  int code = gfxsim_self.last_error;
  gfxsim_self.last_error = 0;
  return code;
}

int hipExtGetLastError(void) {
  int code = LOAD(keeps_errors) ? gfxsim_self.last_result : hipGetLastError();
  gfxsim_self.last_result = 0;
  return code;
}

// This one returns a struct, which the entries cannot.
typedef struct { int x, y, z, w, kind; } channel_format;
channel_format hipCreateChannelDesc(int x, int y, int z, int w, int kind) { return (channel_format){x, y, z, w, kind}; }

// The arguments of one <<<...>>> may hold another launch, hence a stack.
enum { MAX_NESTING = 16, MISSING_CONFIGURATION = 52 };
static __thread struct {
  int depth;
  struct configuration { dim3 grid, block; size_t shared; word stream; } stack[MAX_NESTING];
} pending;

int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, word stream) {
  if (pending.depth == MAX_NESTING) return gfxsim_self.last_error = MISSING_CONFIGURATION;
  pending.stack[pending.depth++] = (struct configuration){grid, block, shared, stream};
  return 0;
}

int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, word *stream) {
  struct configuration c = {0};
  int code = pending.depth ? 0 : MISSING_CONFIGURATION;
  if (!code) c = pending.stack[--pending.depth];
  *grid = c.grid, *block = c.block, *shared = c.shared, *stream = c.stream;
  return code;
}

// Older compilers call these for host arithmetic on halves. A float is passed in a register that the entries do not carry.
static void need_go(void) {
  if (!gfxsim_go_is_running()) gfxsim_call(GFXSIM_CATCH_UP, NULL);
}

float __gnu_h2f_ieee(uint16_t half) {
  need_go();
  union { uint32_t bits; float value; } f = {gfxsimHalfToFloat(half)};
  return f.value;
}

uint16_t __gnu_f2h_ieee(float value) {
  need_go();
  union { float value; uint32_t bits; } f = {value};
  return gfxsimFloatToHalf(f.bits);
}
