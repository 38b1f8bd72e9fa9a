//go:build linux

// How a thread takes the turn, and gives it up to wait.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "turn.h"

// gfxsim_ring tells the scheduler that it has something to decide.
void gfxsim_ring(void) {
  int saved = errno;
  __atomic_add_fetch(&gfxsim_turns->bell, 1, __ATOMIC_SEQ_CST);
  if (GET(gfxsim_turns->listeners)) REAL(syscall)(SYS_futex, &gfxsim_turns->bell, FUTEX_WAKE, INT_MAX);
  errno = saved;
}

// sleep_in_state sleeps until a slot's state changes, and reports whether a signal's handler ran instead.
static int sleep_in_state(gfxsim_slot *slot, int state, int how) {
  static const struct timespec check_period = {2};
  int saved = errno, type;
  if (how & CANCELLABLE) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
  int error = REAL(syscall)(SYS_futex, &slot->state, FUTEX_WAIT, state, &check_period) ? errno : 0;
  if (how & CANCELLABLE) pthread_setcanceltype(type, NULL);
  if (error == ETIMEDOUT && REAL(syscall)(SYS_kill, GET(gfxsim_turns->scheduler), 0) && errno == ESRCH) SET(gfxsim_turns->phase, OVER);
  errno = saved;
  return error == EINTR && !gfxsim_self.stray_signal;
}

// await_state returns when the thread may go on, or 1 if a signal interrupts it first.
static int await_state(gfxsim_slot *slot, int how) {
  for (int state; ((state = GET(slot->state)) == PARKED || state == ARRIVING) && GET(gfxsim_turns->phase) != OVER;) {
    gfxsim_self.stray_signal = 0;
    if (sleep_in_state(slot, state, how) && how & INTERRUPTIBLE) return 1;
  }
  return 0;
}

void gfxsim_await_turn(gfxsim_slot *slot) { await_state(slot, 0); }

// gfxsim_resume brings the clock of a thread that has the turn up to the node's.
void gfxsim_resume(gfxsim_slot *slot) {
  int64_t now = GET(gfxsim_turns->now);
  if (slot->clock < now) slot->clock = now;
}

static int64_t processor_time(void) {
  struct timespec t;
  REAL(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1000000000 + t.tv_nsec;
}

// With --host-time measured, the thread's own code since its last hook or call takes the processor time that it took.
static void charge_own_code(gfxsim_slot *slot) {
  int64_t now = processor_time(), before = gfxsim_self.processor_time;
  if (before) slot->clock += (now - before) * 1000;
  gfxsim_self.processor_time = now;
  enum { MAX_LEAD_PS = 20000000 };
  if (slot->clock - GET(gfxsim_turns->now) < MAX_LEAD_PS) return;
  gfxsim_prepare_wait(slot, NULL, slot->clock);
  gfxsim_park(slot, NULL, 0);
}

static int charges_host(void) { return gfxsim_turns->charges_host && GET(gfxsim_turns->phase) == STARTED; }

// gfxsim_take_turn returns the thread's slot once it has the turn, or NULL if it takes no turns.
gfxsim_slot *gfxsim_take_turn(void) {
  for (gfxsim_slot *slot; !gfxsim_self.in_go && (slot = gfxsim_own_slot());) {
    int state = GET(slot->state);
    if (state == RUNNING) {
      gfxsim_resume(slot);
      if (gfxsim_next_timer) gfxsim_check_timers();
      if (charges_host()) charge_own_code(slot);
      if (GET(slot->state) == RUNNING) return slot;
    } else if (state == REFUSED) gfxsim_self.unscheduled = 1;
    else if (state == EXPIRED) SWAP(slot->state, EXPIRED, RUNNING);
    else if (SWAP(slot->state, state, state == AHEAD ? PARKED : ARRIVING)) gfxsim_ring(), await_state(slot, 0);
  }
  return NULL;
}

// gfxsim_enter_call keeps the turn for the thread while it is in Go, whatever it blocks on there.
void gfxsim_enter_call(void) {
  for (gfxsim_slot *slot; (slot = gfxsim_take_turn()) && !SWAP(slot->state, RUNNING, CALLING);) {}
}

void gfxsim_leave_call(void) {
  gfxsim_slot *slot = gfxsim_self.slot;
  if (!slot) return;
  gfxsim_resume(slot);
  if (charges_host()) gfxsim_self.processor_time = processor_time();
  SWAP(slot->state, CALLING, RUNNING);
}

// Counting the waiters of each address, roughly, spares most wakes the table.
enum { BUCKETS = 251 };
static int waiters[BUCKETS];
static int *waiters_of(uint64_t key) { return &waiters[key % BUCKETS]; }

void gfxsim_forget_waiters(void) { memset(waiters, 0, sizeof waiters); }

static uint64_t next_ticket(void) { return __atomic_add_fetch(&gfxsim_turns->tickets, 1, __ATOMIC_RELAXED); }

// gfxsim_prepare_wait queues the thread on an address, or on none. It then tests its condition once more, and parks or cancels.
void gfxsim_prepare_wait(gfxsim_slot *slot, const void *key, int64_t due) {
  slot->ticket = next_ticket();
  SET(slot->due, due);
  if (key) __atomic_add_fetch(waiters_of((word)key), 1, __ATOMIC_SEQ_CST);
  SET(slot->key, (word)key);
}

// dequeue reports whether the thread was still queued on an address.
static int dequeue(gfxsim_slot *slot, uint64_t key) {
  if (!key || !SWAP(slot->key, key, 0)) return 0;
  __atomic_sub_fetch(waiters_of(key), 1, __ATOMIC_SEQ_CST);
  return 1;
}

void gfxsim_cancel_wait(gfxsim_slot *slot) {
  dequeue(slot, GET(slot->key));
  SET(slot->due, NEVER);
}

static void abandon_wait(void *argument) {
  gfxsim_slot *slot = argument;
  gfxsim_cancel_wait(slot);
  SWAP(slot->state, PARKED, OUTSIDE);
  gfxsim_ring();
}

// gfxsim_park gives up the turn until the thread is woken or due. It may go on without the turn, ahead of others that are ready.
int gfxsim_park(gfxsim_slot *slot, const void *key, int how) {
  int interrupted;
  if (GET(slot->state) != REFUSED) SET(slot->state, PARKED);
  gfxsim_ring();
  pthread_cleanup_push(abandon_wait, slot);
  interrupted = await_state(slot, how);
  pthread_cleanup_pop(0);
  int was_woken = key && !dequeue(slot, (word)key);
  if (interrupted) abandon_wait(slot);
  gfxsim_resume(slot);
  if (charges_host()) gfxsim_self.processor_time = processor_time();
  if (was_woken) return WOKEN;
  return interrupted || GET(gfxsim_turns->phase) == OVER ? INTERRUPTED : TIMED_OUT;
}

static gfxsim_slot *oldest_waiter(uint64_t key, pid_t pid) {
  gfxsim_slot *oldest = NULL;
  for (int i = 0, used = GET(gfxsim_turns->used); i < used; i++) {
    gfxsim_slot *slot = &gfxsim_turns->slots[i];
    if (GET(slot->key) == key && slot->pid == pid && !(slot->flags & REPLACED) && (!oldest || slot->ticket < oldest->ticket)) oldest = slot;
  }
  return oldest;
}

// gfxsim_wake makes ready the threads that have waited longest on an address, and counts them. Any thread may call it.
int gfxsim_wake(const void *key, int most) {
  if (!GET(*waiters_of((word)key))) return 0;
  gfxsim_slot *own = gfxsim_self.slot, *slot;
  int has_turn = own && GET(own->state) == RUNNING, count = 0;
  for (pid_t pid = own ? own->pid : getpid(); count < most && (slot = oldest_waiter((word)key, pid));) {
    uint64_t before = slot->ticket;
    if (!dequeue(slot, (word)key)) continue;
    SWAP(slot->ticket, before, next_ticket());
    SET(slot->due, has_turn ? own->clock : GET(gfxsim_turns->now));
    count++;
  }
  if (count && !has_turn) gfxsim_ring();
  return count;
}
