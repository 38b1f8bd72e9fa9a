//go:build linux

// Mutexes, conditions, semaphores and futexes. Their waiters park, so that they resume in a fixed order and time
// out in simulated time. Whatever else a thread blocks on is the kernel's, and the scheduler sees it asleep.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "turn.h"

static int to_errno(int error) { return error ? (errno = error, -1) : 0; }

// turn_among_threads is NULL where there is no order to keep.
static gfxsim_slot *turn_among_threads(void) { return gfxsim_has_threads() && gfxsim_is_ordered() ? gfxsim_take_turn() : NULL; }

static gfxsim_slot *turn_for_deadline(const struct timespec *deadline) {
  if (!deadline) return turn_among_threads();
  return is_valid_time(deadline) && gfxsim_is_ordered() ? gfxsim_take_turn() : NULL;
}

static int64_t due_at(gfxsim_slot *slot, clockid_t id, const struct timespec *deadline) {
  return deadline ? gfxsim_due_at(slot, id, deadline) : NEVER;
}

// acquire repeats try_once, which returns 0 or an error number, until it gives other than `busy`.
static int acquire(gfxsim_slot *slot, void *object, int (*try_once)(void *), int busy, int64_t due, int how) {
  int error;
  while ((error = try_once(object)) == busy) {
    gfxsim_prepare_wait(slot, object, due);
    if ((error = try_once(object)) != busy) return gfxsim_cancel_wait(slot), error;
    int outcome = gfxsim_park(slot, object, how);
    if (outcome == TIMED_OUT) return ETIMEDOUT;
    if (outcome == INTERRUPTED || !gfxsim_take_turn()) return EINTR;
  }
  return error;
}

// An object that processes share has another address in each, so its waiters are left to the kernel.
typedef struct {
  void *object, *mutex;
  clockid_t id;
} shared_wait;

static int wait_shared(gfxsim_slot *slot, shared_wait w, const struct timespec *deadline, long (*attempt)(void *, int64_t)) {
  long result = gfxsim_wait_outside(slot, gfxsim_due_at(slot, w.id, deadline), attempt, &w);
  return result ? result - 1 : ETIMEDOUT;
}

// attempted is an attempt's result: 0 to try again, or an error number plus 1.
static long attempted(int error) { return error == ETIMEDOUT ? 0 : error + 1; }

// Mutexes.

static int is_plain_mutex(const pthread_mutex_t *m) {
  enum { ELISION_FLAGS = 256 | 512 }; // the other bits mark one that is shared, robust or has a priority protocol
  int kind = m->__data.__kind & ~ELISION_FLAGS;
  return kind == PTHREAD_MUTEX_NORMAL || kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ADAPTIVE_NP ||
         (kind == PTHREAD_MUTEX_ERRORCHECK && (!gfxsim_self.slot || m->__data.__owner != ((gfxsim_slot *)gfxsim_self.slot)->tid));
}

static int try_mutex(void *m) { return REAL(pthread_mutex_trylock)(m); }

static long attempt_mutex(void *wait, int64_t limit) {
  struct timespec deadline = gfxsim_real_after(CLOCK_MONOTONIC, limit);
  return attempted(REAL(pthread_mutex_clocklock)(((shared_wait *)wait)->object, CLOCK_MONOTONIC, &deadline));
}

// A thread that polls under a mutex must let the others have a turn, though no time passes.
static gfxsim_slot *share_turn(gfxsim_slot *slot) {
  enum { LOCKS_IN_A_TURN = 1 << 14 };
  if (++gfxsim_self.locks % LOCKS_IN_A_TURN) return slot;
  gfxsim_pause(slot, slot->clock, 0);
  return gfxsim_take_turn();
}

static int lock(pthread_mutex_t *m, clockid_t id, const struct timespec *deadline) {
  gfxsim_slot *slot = turn_for_deadline(deadline);
  if (slot) slot = share_turn(slot);
  if (slot && is_plain_mutex(m)) {
    int error = acquire(slot, m, try_mutex, EBUSY, due_at(slot, id, deadline), 0);
    if (error != EINTR) return error; // else the run is over
  } else if (slot && deadline) {
    return wait_shared(slot, (shared_wait){m, NULL, id}, deadline, attempt_mutex);
  }
  return deadline ? REAL(pthread_mutex_clocklock)(m, id, deadline) : REAL(pthread_mutex_lock)(m);
}

int pthread_mutex_lock(pthread_mutex_t *m) { return lock(m, CLOCK_REALTIME, NULL); }
int pthread_mutex_timedlock(pthread_mutex_t *restrict m, const struct timespec *restrict t) { return lock(m, CLOCK_REALTIME, t); }
int pthread_mutex_clocklock(pthread_mutex_t *restrict m, clockid_t id, const struct timespec *restrict t) { return lock(m, id, t); }

int pthread_mutex_trylock(pthread_mutex_t *m) {
  gfxsim_slot *slot = turn_among_threads();
  int error = try_mutex(m);
  if (slot && error == EBUSY) gfxsim_yield();
  return error;
}

int pthread_mutex_unlock(pthread_mutex_t *m) {
  gfxsim_slot *slot = turn_among_threads();
  int error = REAL(pthread_mutex_unlock)(m);
  gfxsim_wake(m, 1);
  // A worker that was woken for a task now has it. Others that were woken take theirs first, so that all can compute at once.
  if (slot && gfxsim_self.woken_with == m) {
    gfxsim_self.woken_with = NULL;
    gfxsim_pause(slot, slot->clock, 0);
  }
  return error;
}

// Conditions.

enum { CONDITION_IS_SHARED = 1, CONDITION_IS_MONOTONIC = 2 }; // bits of glibc's __wrefs

static void relock(void *m) { pthread_mutex_lock(m); }

// A signal could be lost between two attempts, so the second is a spurious wake-up instead.
static long attempt_condition(void *wait, int64_t limit) {
  shared_wait *w = wait;
  if (limit == 0) return 0;
  struct timespec deadline = gfxsim_real_after(CLOCK_MONOTONIC, limit);
  int error = REAL(pthread_cond_clockwait)(w->object, w->mutex, CLOCK_MONOTONIC, &deadline);
  gfxsim_slot *slot = gfxsim_self.slot;
  return attempted(error == ETIMEDOUT && GET(slot->state) != EXPIRED ? 0 : error);
}

static int wait_for_condition(pthread_cond_t *c, pthread_mutex_t *m, clockid_t id, const struct timespec *deadline) {
  gfxsim_slot *slot = turn_for_deadline(deadline);
  int is_shared = c->__data.__wrefs & CONDITION_IS_SHARED;
  if (!slot || is_shared) {
    gfxsim_wake(m, 1); // libc is about to unlock it
    if (slot && deadline) return wait_shared(slot, (shared_wait){c, m, id}, deadline, attempt_condition);
    return deadline ? REAL(pthread_cond_clockwait)(c, m, id, deadline) : REAL(pthread_cond_wait)(c, m);
  }
  gfxsim_prepare_wait(slot, c, due_at(slot, id, deadline));
  int error = REAL(pthread_mutex_unlock)(m), outcome;
  if (error) return gfxsim_cancel_wait(slot), error;
  gfxsim_wake(m, 1);
  gfxsim_self.woken_with = NULL;
  pthread_cleanup_push(relock, m);
  outcome = gfxsim_park(slot, c, CANCELLABLE);
  pthread_cleanup_pop(0);
  error = pthread_mutex_lock(m);
  if (outcome == WOKEN) gfxsim_self.woken_with = m;
  return error ?: outcome == TIMED_OUT ? ETIMEDOUT : 0;
}

int pthread_cond_wait(pthread_cond_t *restrict c, pthread_mutex_t *restrict m) { return wait_for_condition(c, m, CLOCK_REALTIME, NULL); }

int pthread_cond_clockwait(pthread_cond_t *restrict c, pthread_mutex_t *restrict m, clockid_t id, const struct timespec *restrict t) {
  return wait_for_condition(c, m, id, t);
}

int pthread_cond_timedwait(pthread_cond_t *restrict c, pthread_mutex_t *restrict m, const struct timespec *restrict t) {
  return wait_for_condition(c, m, c->__data.__wrefs & CONDITION_IS_MONOTONIC ? CLOCK_MONOTONIC : CLOCK_REALTIME, t);
}

// Each wake is the kernel's too, for a thread that began to wait before threads were ordered.
int pthread_cond_signal(pthread_cond_t *c) {
  turn_among_threads();
  return gfxsim_wake(c, 1) ? 0 : REAL(pthread_cond_signal)(c);
}

int pthread_cond_broadcast(pthread_cond_t *c) {
  turn_among_threads();
  gfxsim_wake(c, INT_MAX);
  return REAL(pthread_cond_broadcast)(c);
}

// Semaphores.

static int is_private_semaphore(const sem_t *s) {
  enum { SHARED_FIELD = 2 }; // of glibc's: the value, the waiters, and whether its futex is shared
  return ((const int *)s)[SHARED_FIELD] == 0;
}

static int try_semaphore(void *s) {
  int saved = errno, error = REAL(sem_trywait)(s) ? errno : 0;
  errno = saved;
  return error;
}

static long attempt_semaphore(void *wait, int64_t limit) {
  struct timespec deadline = gfxsim_real_after(CLOCK_MONOTONIC, limit);
  return attempted(REAL(sem_clockwait)(((shared_wait *)wait)->object, CLOCK_MONOTONIC, &deadline) ? errno : 0);
}

static int wait_for_semaphore(sem_t *s, clockid_t id, const struct timespec *deadline) {
  gfxsim_slot *slot = turn_for_deadline(deadline);
  if (slot && is_private_semaphore(s)) return to_errno(acquire(slot, s, try_semaphore, EAGAIN, due_at(slot, id, deadline), CANCELLABLE | INTERRUPTIBLE));
  if (slot && deadline) return to_errno(wait_shared(slot, (shared_wait){s, NULL, id}, deadline, attempt_semaphore));
  return deadline ? REAL(sem_clockwait)(s, id, deadline) : REAL(sem_wait)(s);
}

int sem_wait(sem_t *s) { return wait_for_semaphore(s, CLOCK_REALTIME, NULL); }
int sem_timedwait(sem_t *restrict s, const struct timespec *restrict t) { return wait_for_semaphore(s, CLOCK_REALTIME, t); }
int sem_clockwait(sem_t *restrict s, clockid_t id, const struct timespec *restrict t) { return wait_for_semaphore(s, id, t); }

int sem_trywait(sem_t *s) {
  gfxsim_slot *slot = turn_among_threads();
  int error = try_semaphore(s);
  if (slot && error == EAGAIN) gfxsim_read_clock(); // so that a loop on it lets time pass
  return to_errno(error);
}

// A signal handler may call this, so it does not wait for the turn.
int sem_post(sem_t *s) {
  int result = REAL(sem_post)(s);
  gfxsim_wake(s, 1);
  return result;
}

// Futexes, which std::future, std::atomic::wait and Rust reach through syscall.

static long attempt_futex(void *arguments, int64_t limit) {
  long *a = arguments;
  struct timespec length = {limit / 1000000000, limit % 1000000000};
  return attempted(REAL(syscall)(SYS_futex, a[0], FUTEX_WAIT, a[2], &length) ? errno : 0);
}

static long futex_wait(long a[6], int command) {
  const struct timespec *t = (void *)a[3];
  clockid_t id = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  int is_private = a[1] & FUTEX_PRIVATE_FLAG, *address = (int *)a[0];
  gfxsim_slot *slot = is_private || t ? turn_for_deadline(t) : NULL;
  if (!slot) return REAL(syscall)(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
  int64_t due = t && command == FUTEX_WAIT ? gfxsim_due_after(slot, t) : due_at(slot, id, t);
  if (!is_private) {
    long result = gfxsim_wait_outside(slot, due, attempt_futex, a);
    return to_errno(result ? result - 1 : ETIMEDOUT);
  }
  gfxsim_prepare_wait(slot, address, due);
  if (GET(*address) != (int)a[2]) return gfxsim_cancel_wait(slot), to_errno(EAGAIN);
  int outcome = gfxsim_park(slot, address, INTERRUPTIBLE);
  return to_errno(outcome == WOKEN ? 0 : outcome == TIMED_OUT ? ETIMEDOUT : EINTR);
}

static long futex(long a[6]) {
  int command = (int)a[1] & FUTEX_CMD_MASK, parked = 0;
  switch (command) {
  case FUTEX_WAIT:
  case FUTEX_WAIT_BITSET:
    return futex_wait(a, command);
  case FUTEX_WAKE:
    turn_among_threads();
    if ((parked = gfxsim_wake((void *)a[0], (int)a[2] < 0 ? INT_MAX : a[2])) == (int)a[2]) return parked;
    break;
  default: // a waiter tests its word again, so waking too many does no harm
    parked = gfxsim_wake((void *)a[0], INT_MAX);
  }
  long result = REAL(syscall)(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
  return result < 0 ? result : result + parked;
}

long syscall(long number, ...) {
  long a[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
  va_end(list);
  if (number == SYS_close_range) return close_range(a[0], a[1], a[2]);
  if (number == SYS_futex) return futex(a);
  return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
