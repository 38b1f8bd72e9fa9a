//go:build linux

// Go starts at the first call that needs it, because its threads would not survive a fork. So a launcher
// never runs it, and a program may fork until then. The kernels that are registered before main wait here.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "turn.h"

// start.ld moves Go's constructor here, out of the loader's list. It is weak so that `go build ./...` links without that.
extern void (*const gfxsim_go_constructor)(int, char **, char **) __attribute__((weak, visibility("hidden")));

static struct { int count; char **values; } arguments;
static sem_t started;
static pid_t owner; // the process that runs Go, or 0
static int running;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor(101))) static void keep_arguments(int count, char **values) {
  arguments.count = count;
  arguments.values = values;
}

void gfxsim_go_has_started(void) { REAL(sem_post)(&started); }

// Unlike an atfork handler, this also knows a child of vfork.
int gfxsim_has_go(void) { return owner && getpid() == owner; }

int gfxsim_go_is_running(void) { return GET(running); }

enum { MAX_WORDS = 12 };
typedef struct registration {
  struct registration *next;
  int entry;
  word args[MAX_WORDS]; // the first is the fat binary's handle, which is its address
} registration;

static registration *waiting, **last_waiting = &waiting;

// Go expects the arguments, the environment and the auxiliary vector in a row, and reads the last from /proc if it is empty.
// The compilers that it starts are not the program's processes, so they must not find the table of turns.
static void construct_go(void) {
  enum { TERMINATORS = 4 };
  size_t variables = 0;
  while (environ && environ[variables]) variables++;
  char **row = calloc(arguments.count + variables + TERMINATORS, sizeof *row), **next = row;
  if (!row) abort();
  for (int i = 0; i < arguments.count; i++) *next++ = arguments.values[i] ?: "";
  char **environment = ++next;
  for (size_t i = 0; i < variables; i++)
    if (strncmp(environ[i], TABLE_VARIABLE "=", sizeof TABLE_VARIABLE)) *next++ = environ[i];
  gfxsim_go_constructor(arguments.count, row, environment);
}

// gfxsim_start_go is called with the float mode that Go's threads must inherit.
void gfxsim_start_go(void) {
  REAL(pthread_mutex_lock)(&starting);
  if (!running) {
    sem_init(&started, 0, 0);
    owner = getpid();
    gfxsim_occupy_low_descriptors();
    gfxsim_catch_fatal_signals();
    construct_go();
    while (REAL(sem_wait)(&started)) {}
    gfxsim_release_low_descriptors();
    gfxsim_catch_samples();
    for (registration *r; (r = waiting); waiting = r->next, free(r)) gfxsimEnter(&gfxsim_self, r->entry, r->args);
    SET(running, 1);
  }
  REAL(pthread_mutex_unlock)(&starting);
}

// gfxsim_register serves __hipRegister*, and returns the handle.
word gfxsim_register(int entry, void *args, size_t size) {
  gfxsim_expect_gpu_calls();
  REAL(pthread_mutex_lock)(&starting);
  registration *r = running ? NULL : calloc(1, sizeof *r);
  if (r) {
    r->entry = entry;
    memcpy(r->args, args, size);
    *last_waiting = r;
    last_waiting = &r->next;
  }
  REAL(pthread_mutex_unlock)(&starting);
  if (!r) gfxsim_call(entry, args);
  return *(word *)args;
}

// A managed variable may be used before any call, so it gets its pages at once.
word gfxsim_register_managed(int entry, void *args, size_t size) {
  struct { word binary; void **pointer, *initial; char *name; size_t size; } *variable = args;
  enum { FAULT_AROUND = 64 << 10 }; // so that a read maps the same pages in every run
  char *storage = REAL(mmap)(NULL, variable->size + FAULT_AROUND, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (storage == MAP_FAILED) return 0;
  storage += -(word)storage % FAULT_AROUND;
  *variable->pointer = variable->initial = memcpy(storage, variable->initial, variable->size);
  return gfxsim_register(entry, args, size);
}

word gfxsim_unregister(int entry, void *args, size_t size) {
  REAL(pthread_mutex_lock)(&starting);
  int was_running = running;
  if (!was_running) {
    for (last_waiting = &waiting; *last_waiting;) {
      registration *r = *last_waiting;
      if (r->args[0] == *(word *)args) *last_waiting = r->next, free(r);
      else last_waiting = &r->next;
    }
  }
  REAL(pthread_mutex_unlock)(&starting);
  return was_running ? gfxsim_call(entry, args) : 0;
}
