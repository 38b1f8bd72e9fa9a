// The table through which all threads of a run take turns. Package internal/run/turns has the same
// layout, explains it, and makes every decision. The C side only says what a thread waits for.
#pragma once
#include <stdint.h>
#include <time.h>

#include "shim.h"

enum { FREE, CLAIMED, OUTSIDE, ARRIVING, PARKED, AHEAD, EXPIRED, RUNNING, CALLING, REQUESTING, WAITING, REFUSED };
enum { EXITING = 1, REPLACED = 2, SERVICE = 4, WATCHING = 8, CALLBACKS = 16, SAMPLED = 32, TERMINATED = 64, STOPPED = 128, DAEMON = 256 };
enum { REAL_TIMER = 1, OPENMP_RACE = 2 };
enum { BEFORE_GPU, STARTED, OVER };
enum { MAX_THREADS = 16384, CLOCKS = CLOCK_TAI + 1 };

#define TABLE_VARIABLE "GFXSIM_NODE"

static const int64_t NEVER = INT64_MAX;

typedef struct {
  int32_t state, pid, tid, flags;
  int64_t clock, due; // in picoseconds
  uint64_t ticket, key, birth, sample;
} gfxsim_slot;

typedef struct {
  int64_t now;
  uint64_t tickets;
  int64_t origin[CLOCKS]; // in nanoseconds
  int32_t phase, bell, listeners, used, scheduler, supervisor, alone, contended, signalled, charges_host, holder, root, doubts;
  int32_t unused[23];
  gfxsim_slot slots[MAX_THREADS];
} gfxsim_table;

extern gfxsim_table *gfxsim_turns; // NULL until the process has one

#define GET(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define SET(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define SWAP(place, old, value) ({ __typeof__(place) expected = (old); __atomic_compare_exchange_n(&(place), &expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); })

// A thread's place in the table: slots.c.
gfxsim_slot *gfxsim_own_slot(void);
int gfxsim_is_ordered(void);
void gfxsim_expect_gpu_calls(void);
int gfxsim_has_threads(void);
void gfxsim_mark(int flag);
int gfxsim_start_service(void);
void gfxsim_use_table(void *table);

// Taking and giving up the turn: turn.c.
enum { WOKEN, TIMED_OUT, INTERRUPTED };
enum { CANCELLABLE = 1, INTERRUPTIBLE = 2 };
gfxsim_slot *gfxsim_take_turn(void);
void gfxsim_resume(gfxsim_slot *slot);
void gfxsim_await_turn(gfxsim_slot *slot);
void gfxsim_prepare_wait(gfxsim_slot *slot, const void *key, int64_t due);
void gfxsim_cancel_wait(gfxsim_slot *slot);
int gfxsim_park(gfxsim_slot *slot, const void *key, int how);
int gfxsim_wake(const void *key, int most);
void gfxsim_ring(void);
void gfxsim_forget_waiters(void);
void gfxsim_enter_call(void);
void gfxsim_leave_call(void);

// Time: clock.c.
int64_t gfxsim_read_clock(void);
int gfxsim_pause(gfxsim_slot *slot, int64_t due, int how);
void gfxsim_yield(void);
int64_t gfxsim_due_after(gfxsim_slot *slot, const struct timespec *length);
int64_t gfxsim_due_at(gfxsim_slot *slot, clockid_t id, const struct timespec *deadline);
struct timespec gfxsim_real_after(clockid_t id, int64_t nanoseconds);

static inline int is_valid_time(const struct timespec *t) { return t && t->tv_sec >= 0 && t->tv_nsec >= 0 && t->tv_nsec < 1000000000; }

// gfxsim_wait_outside is a wait that only the kernel can end, with a deadline in simulated time: poll.c.
// It calls attempt with real time limits, in nanoseconds, until that returns other than 0 or the deadline has come.
long gfxsim_wait_outside(gfxsim_slot *slot, int64_t due, long (*attempt)(void *, int64_t), void *arguments);

void gfxsim_catch_samples(void);

// What the turns cannot order: doubts.c.
extern int64_t gfxsim_next_timer; // when one of the process's timers expires, in real nanoseconds, or 0
void gfxsim_check_timers(void);
void gfxsim_forget_timers(void);
void gfxsim_check_openmp(void);
