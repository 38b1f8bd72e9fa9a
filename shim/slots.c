//go:build linux

// Every thread of every process has a slot in the run's table.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "turn.h"

gfxsim_table *gfxsim_turns;
static int is_gpu_program, has_threads, table_is_shared;
static uint64_t births;
static pthread_key_t exit_key;

static pid_t own_tid(void) { return REAL(syscall)(SYS_gettid); }

static gfxsim_slot *claim_slot(void) {
  gfxsim_table *table = gfxsim_turns;
  for (int i = 0; i < MAX_THREADS; i++) {
    gfxsim_slot *slot = &table->slots[i];
    if (GET(slot->state) != FREE || !SWAP(slot->state, FREE, CLAIMED)) continue;
    for (int used; (used = GET(table->used)) <= i && !SWAP(table->used, used, i + 1);) {}
    slot->pid = getpid();
    slot->tid = slot->flags = slot->key = slot->clock = 0;
    slot->due = NEVER;
    slot->birth = __atomic_fetch_add(&births, 1, __ATOMIC_RELAXED);
    if (SWAP(table->alone, 1, 0)) gfxsim_ring();
    return slot;
  }
  return NULL;
}

static void adopt_slot(gfxsim_slot *slot) {
  gfxsim_self.slot = slot;
  pthread_setspecific(exit_key, slot);
  SET(slot->tid, own_tid());
}

// gfxsim_own_slot returns NULL for a thread that takes no turns, such as one of Go's.
gfxsim_slot *gfxsim_own_slot(void) {
  gfxsim_thread *self = &gfxsim_self;
  if (!gfxsim_turns || self->unscheduled || GET(gfxsim_turns->phase) == OVER) return NULL;
  if (self->slot) return self->slot;
  self->unscheduled = 1; // what follows may allocate, and an allocator may lock
  gfxsim_slot *slot = claim_slot();
  if (!slot) return NULL;
  adopt_slot(slot);
  SET(slot->state, OUTSIDE);
  self->unscheduled = 0;
  return slot;
}

// Until the first GPU call of the run, the threads of launchers and interpreters are left to the kernel.
int gfxsim_is_ordered(void) { return gfxsim_turns && (is_gpu_program || GET(gfxsim_turns->phase) == STARTED); }

// An interpreter becomes a GPU program when it loads one's kernels.
void gfxsim_expect_gpu_calls(void) { is_gpu_program = 1; }

int gfxsim_has_threads(void) { return __atomic_load_n(&has_threads, __ATOMIC_RELAXED); }

void gfxsim_mark(int flag) {
  gfxsim_slot *slot = gfxsim_self.slot;
  if (!slot || __atomic_fetch_or(&slot->flags, flag, __ATOMIC_SEQ_CST) & flag || flag != CALLBACKS) return;
  SET(has_threads, 1); // they may run on the service thread
  gfxsim_ring();
}

// The scheduler frees the slot once the thread is gone, and has therefore woken whoever joins it.
static void thread_exit(void *slot) {
  if (gfxsim_self.id) gfxsim_call(GFXSIM_THREAD_EXIT, NULL);
  if (gfxsim_is_ordered()) gfxsim_take_turn();
  gfxsim_mark(EXITING);
  if (SWAP(((gfxsim_slot *)slot)->state, RUNNING, OUTSIDE)) gfxsim_ring();
}

static void in_child(void) {
  gfxsim_self.slot = NULL;
  has_threads = births = 0;
  gfxsim_forget_waiters();
  gfxsim_forget_timers();
  if (!table_is_shared) gfxsim_turns = NULL;
  pthread_setspecific(exit_key, NULL);
  gfxsim_own_slot();
}

// As for kill, a pid of 0 or less names a group.
static void mark_process(pid_t pid, int flag) {
  pid_t group = pid ? -pid : getpgrp();
  for (int i = 0; i < GET(gfxsim_turns->used); i++) {
    gfxsim_slot *slot = &gfxsim_turns->slots[i];
    if (GET(slot->state) <= CLAIMED) continue;
    if (pid > 0 ? slot->pid == pid : getpgid(slot->pid) == group && slot->pid != getpid()) __atomic_or_fetch(&slot->flags, flag, __ATOMIC_SEQ_CST);
  }
}

static void attach(void) {
  pthread_key_create(&exit_key, thread_exit);
  pthread_atfork(NULL, NULL, in_child);
  is_gpu_program = gfxsim_links("libamdhip64.") || gfxsim_links("libOpenCL.");
  const char *path = getenv(TABLE_VARIABLE);
  int saved = errno, fd = path ? REAL(open)(path, O_RDWR | O_CLOEXEC) : -1;
  void *table = fd < 0 ? MAP_FAILED : REAL(mmap)(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (fd >= 0) REAL(close)(fd);
  errno = saved;
  if (table == MAP_FAILED) return;
  table_is_shared = 1;
  gfxsim_turns = table;
  mark_process(getpid(), REPLACED); // the threads of the program that called exec
  if (GET(gfxsim_turns->scheduler) == getpid()) SET(gfxsim_turns->phase, OVER); // the node went with that program
  gfxsim_catch_samples();
  gfxsim_own_slot();
}

// Another library's constructor may start a thread before this one has run.
__attribute__((constructor(101))) static void attach_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, attach);
}

// gfxsim_use_table is for a program that `gfxsim exec` did not start, which makes a table of its own.
void gfxsim_use_table(void *table) {
  gfxsim_turns = table;
  gfxsim_own_slot();
}

typedef struct {
  void *(*run)(void *);
  void *argument;
  gfxsim_slot *slot; // or NULL for one of Go's threads
} thread_start;

static void *start_thread(void *argument) {
  thread_start start = *(thread_start *)argument;
  gfxsim_self.unscheduled = 1;
  free(argument);
  if (start.slot) {
    adopt_slot(start.slot);
    gfxsim_self.routine = start.run;
    gfxsim_self.unscheduled = 0;
    gfxsim_await_turn(start.slot);
  }
  return start.run(start.argument);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, thread_start start) {
  thread_start *copy = malloc(sizeof start);
  if (copy) *copy = start;
  int error = copy ? REAL(pthread_create)(thread, attributes, start_thread, copy) : EAGAIN;
  if (error) free(copy);
  if (error && start.slot) SET(start.slot->state, FREE);
  return error;
}

int gfxsim_create_go_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
  return create_thread(thread, attributes, (thread_start){run, argument});
}

// new_slot is that of a thread that is about to be made. It starts after those that are ready already.
static gfxsim_slot *new_slot(gfxsim_slot *parent, int flags) {
  gfxsim_slot *slot = claim_slot();
  if (!slot) return NULL;
  slot->flags = flags;
  if (parent) {
    slot->clock = slot->due = parent->clock;
    slot->ticket = __atomic_add_fetch(&gfxsim_turns->tickets, 1, __ATOMIC_RELAXED);
  }
  SET(slot->state, parent ? PARKED : OUTSIDE);
  return slot;
}

int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes, void *(*run)(void *), void *restrict argument) {
  attach_once();
  SET(has_threads, 1);
  if (gfxsim_self.in_go || !gfxsim_own_slot()) return REAL(pthread_create)(thread, attributes, run, argument);
  gfxsim_slot *slot = new_slot(gfxsim_is_ordered() ? gfxsim_take_turn() : NULL, 0);
  return slot ? create_thread(thread, attributes, (thread_start){run, argument, slot}) : EAGAIN;
}

static void *serve(void *unused) {
  gfxsim_call(GFXSIM_SERVE, NULL);
  return NULL;
}

// The service thread does what ROCr's handler thread does, when no thread of the program is in a call.
int gfxsim_start_service(void) {
  gfxsim_slot *slot = new_slot(gfxsim_self.slot, SERVICE);
  if (!slot) return EAGAIN;
  sigset_t all, before; // the program's signals are for its own threads
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  pthread_t thread;
  int error = create_thread(&thread, NULL, (thread_start){serve, NULL, slot});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

// A signal may end or wake a parked thread, at which the scheduler does not look otherwise.
static int signalled(int result) {
  if (gfxsim_turns) SET(gfxsim_turns->signalled, 1);
  return result;
}

int kill(pid_t pid, int number) {
  if (number && gfxsim_self.slot && gfxsim_turns) {
    if (gfxsim_is_ordered()) gfxsim_take_turn();
    if (pid != getpid() && (number == SIGTERM || number == SIGINT)) mark_process(pid, TERMINATED);
    if (number == SIGSTOP || number == SIGTSTP) mark_process(pid, STOPPED);
  }
  return signalled(REAL(syscall)(SYS_kill, pid, number));
}

// A stop halts the whole process, whichever thread it is sent to.
int raise(int number) { return number == SIGSTOP ? kill(getpid(), number) : REAL(raise)(number); }

int killpg(pid_t group, int number) { return group < 0 ? REAL(killpg)(group, number) : kill(-group, number); }

int pthread_kill(pthread_t thread, int number) { return signalled(REAL(pthread_kill)(thread, number)); }

int pthread_cancel(pthread_t thread) { return signalled(REAL(pthread_cancel)(thread)); }
