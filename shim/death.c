//go:build linux

// A program that crashes or calls _exit runs no exit handler. It waits here while one of Go's threads
// writes the rows so far, since a signal handler cannot enter Go itself.
#define _GNU_SOURCE
#include <poll.h>
#include <semaphore.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "turn.h"

static sem_t dying;
static void (*real_exit)(int); // found early, since the search is not safe in a signal handler

void gfxsim_await_death(void) {
  while (REAL(sem_wait)(&dying)) {}
}

static void keep_rows(void) {
  enum { PATIENCE_MS = 5000 }; // the crash may have taken Go with it
  if (!LOAD(unsaved) || !gfxsim_has_go()) return;
  REAL(sem_post)(&dying);
  for (int waited = 0; LOAD(unsaved) && waited < PATIENCE_MS; waited++) REAL(poll)(NULL, 0, 1);
}

static void on_fatal_signal(int number) {
  if (number == SIGSEGV) gfxsim_explain_crash();
  keep_rows();
  signal(number, SIG_DFL);
  raise(number);
}

// Go starts next, and its handlers pass on what is not Go's own.
void gfxsim_catch_fatal_signals(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU};
  struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
  sem_init(&dying, 0, 0);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    if (gfxsim_signal_is_default(fatal[i])) sigaction(fatal[i], &action, NULL);
}

// A forked child has Go's handlers but not its threads, so it would ignore the signals that Go catches.
// They are blocked until it has the default again, since its parent may send one at once.
static void *go_handlers[NSIG];
static __thread sigset_t mask_before_fork;

void gfxsim_go_catches(int number) {
  struct sigaction action;
  if (!sigaction(number, NULL, &action)) go_handlers[number] = action.sa_handler;
}

static void before_fork(void) {
  sigset_t caught;
  sigemptyset(&caught);
  for (int number = 1; number < NSIG; number++)
    if (go_handlers[number]) sigaddset(&caught, number);
  pthread_sigmask(SIG_BLOCK, &caught, &mask_before_fork);
}

static void after_fork(void) { pthread_sigmask(SIG_SETMASK, &mask_before_fork, NULL); }

static void in_child(void) {
  struct sigaction action;
  for (int number = 1; number < NSIG; number++)
    if (go_handlers[number] && !sigaction(number, NULL, &action) && action.sa_handler == go_handlers[number]) signal(number, SIG_DFL);
  after_fork();
}

__attribute__((constructor(101))) static void prepare(void) {
  real_exit = REAL(_exit);
  pthread_atfork(before_fork, after_fork, in_child);
}

void _exit(int status) {
  if (status == 0 && gfxsim_has_go()) gfxsim_mark(TERMINATED); // as Python's workers end
  keep_rows();
  (real_exit ?: REAL(_exit))(status);
  __builtin_unreachable();
}

void _Exit(int status) { _exit(status); }

void quick_exit(int status) {
  keep_rows();
  REAL(quick_exit)(status);
  __builtin_unreachable();
}
