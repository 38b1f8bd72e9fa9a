//go:build linux

// Go aborts if a signal finds a thread that has called it without an alternate stack.
// Catch2 and other test frameworks disable that stack after each test, so it is replaced instead.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "shim.h"

enum { STACK_SIZE = 64 << 10 };

static pthread_key_t spare_key; // the thread's own spare stack

static void free_spare(void *spare) {
  REAL(sigaltstack)(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  free(spare);
}

static void make_key(void) { pthread_key_create(&spare_key, free_spare); }

int sigaltstack(const stack_t *wanted, stack_t *old) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!wanted || !(wanted->ss_flags & SS_DISABLE)) return REAL(sigaltstack)(wanted, old);
  pthread_once(&once, make_key);
  if (!pthread_getspecific(spare_key)) pthread_setspecific(spare_key, malloc(STACK_SIZE));
  stack_t spare = {.ss_sp = pthread_getspecific(spare_key), .ss_size = STACK_SIZE};
  return REAL(sigaltstack)(spare.ss_sp ? &spare : wanted, old);
}
