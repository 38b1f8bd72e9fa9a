//go:build linux

// The program's clocks and sleeps. The clocks are libc's until the run's first GPU
// call, and from then on follow simulated time, carrying on from where they were.
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "turn.h"

static const int64_t
    SECOND = 1000000000,        // in nanoseconds
    FOREVER = 1000000 * SECOND, // a wait this long has no deadline, since picoseconds would overflow
    READ_PS = 25000,            // a read costs what a real one does, so that a loop on the clock ends
    MAX_LEAD_PS = 1000000;      // how far a thread's clock runs ahead before the node follows

static int64_t nanoseconds(const struct timespec *t) {
  return (t->tv_sec > INT64_MAX / SECOND - 1 ? INT64_MAX / SECOND - 1 : t->tv_sec) * SECOND + t->tv_nsec;
}

static struct timespec timespec(int64_t ns) { return (struct timespec){ns / SECOND, ns % SECOND}; }

static int64_t real_now(clockid_t id) {
  struct timespec t = {0};
  REAL(clock_gettime)(id, &t);
  return nanoseconds(&t);
}

struct timespec gfxsim_real_after(clockid_t id, int64_t ns) { return timespec(real_now(id) + ns); }

// A thread's own processor time has no common origin, so it stays real.
static int can_be_simulated(clockid_t id) { return id >= 0 && id < CLOCKS && id != CLOCK_THREAD_CPUTIME_ID; }

static int simulated(clockid_t id) {
  return gfxsim_turns && GET(gfxsim_turns->phase) == STARTED && can_be_simulated(id) && (id != CLOCK_PROCESS_CPUTIME_ID || LOAD(activity));
}

// Notes a program that times its own code, which takes no simulated time: two reads of the clock
// with no GPU call and much processor time between them.
static void note_own_code(void) {
  const int64_t LONG = SECOND / 50;
  static __thread struct { int64_t activity, real, processor; } last;
  if (!LOAD(activity) || LOAD(timed_own_code) || gfxsim_turns->charges_host) return;
  int64_t activity = LOAD(activity), real = real_now(CLOCK_MONOTONIC);
  int after_call = activity != last.activity, after_gap = real - last.real > LONG;
  last.real = real;
  if (!after_call && !after_gap) return; // processor time takes a system call to read
  int64_t processor = real_now(CLOCK_THREAD_CPUTIME_ID);
  if (!after_call && processor - last.processor > LONG) __atomic_store_n(&gfxsim_state.timed_own_code, 1, __ATOMIC_RELAXED);
  last.activity = activity;
  last.processor = processor;
}

// gfxsim_pause gives up the turn until a time, which may be now.
int gfxsim_pause(gfxsim_slot *slot, int64_t due, int how) {
  enum { MAX_NAPS = 1000 }; // after these it may be waiting for something outside the run, which takes real time
  if (due != NEVER && gfxsim_self.id && GET(gfxsim_turns->alone) && (!how || gfxsim_self.naps++ < MAX_NAPS)) {
    int saved = errno; // the only thread drives the simulation itself, which saves two switches
    if (slot->clock < due) slot->clock = due;
    gfxsim_call(GFXSIM_CATCH_UP, NULL);
    errno = saved;
    return TIMED_OUT;
  }
  gfxsim_prepare_wait(slot, NULL, due);
  return gfxsim_park(slot, NULL, how);
}

// gfxsim_read_clock returns the thread's simulated time, in picoseconds.
int64_t gfxsim_read_clock(void) {
  gfxsim_slot *slot = gfxsim_self.slot; // time stands still for a thread that runs ahead, so it need not wait
  if (slot && GET(slot->state) == AHEAD && slot->clock - GET(gfxsim_turns->now) < MAX_LEAD_PS - READ_PS) gfxsim_resume(slot);
  else slot = gfxsim_take_turn();
  if (!slot) return gfxsim_turns ? GET(gfxsim_turns->now) : 0;
  int64_t ps = slot->clock += READ_PS;
  if (LOAD(migrates) && gfxsim_self.id && !gfxsim_self.in_go) { // the runtime looks for faults, which come before this read
    int saved = errno;
    gfxsim_call(GFXSIM_CATCH_UP, NULL);
    errno = saved;
    gfxsim_resume(slot);
    ps = slot->clock;
  }
  if (ps - GET(gfxsim_turns->now) > MAX_LEAD_PS) gfxsim_pause(slot, ps, 0);
  return ps;
}

// gfxsim_yield is one round of a polling loop. Rounds lengthen with the wait, so that a long one takes few.
void gfxsim_yield(void) {
  static const int64_t SHORTEST_PS = 200000, LONGEST_PS = 5000000, SHARE_OF_WAIT = 32;
  static __thread struct { int64_t activity, began, ended; } polling;
  gfxsim_slot *slot = gfxsim_take_turn();
  if (!slot) return;
  if (polling.activity != LOAD(activity) || slot->clock - polling.ended > MAX_LEAD_PS || slot->clock < polling.began) polling.began = slot->clock;
  int64_t round = (slot->clock - polling.began) / SHARE_OF_WAIT;
  gfxsim_pause(slot, slot->clock + (round < SHORTEST_PS ? SHORTEST_PS : round > LONGEST_PS ? LONGEST_PS : round), 0);
  polling.activity = LOAD(activity);
  polling.ended = slot->clock;
}

int sched_yield(void) {
  gfxsim_check_yield(__builtin_return_address(0));
  if (!gfxsim_is_ordered() || gfxsim_self.in_go || !gfxsim_own_slot()) return REAL(sched_yield)();
  gfxsim_yield();
  return 0;
}

// While clocks are real, a deadline is taken to be counted from the thread's last read. Its length is then the same in every run.
static __thread int64_t last_read[CLOCKS];

static int64_t read_simulated(clockid_t id) {
  if (!gfxsim_self.in_go && !gfxsim_self.unscheduled) note_own_code();
  int64_t origin = id == CLOCK_PROCESS_CPUTIME_ID ? LOAD(processor_origin) : gfxsim_turns->origin[id];
  return origin + gfxsim_read_clock() / 1000;
}

// A thread that polls the real clock must let the others have turns, and one of them may start the simulated one.
static int lets_others_start(void) {
  enum { READS_IN_A_TURN = 1024 };
  static __thread unsigned reads;
  gfxsim_slot *slot = gfxsim_has_threads() && gfxsim_is_ordered() ? gfxsim_take_turn() : NULL;
  if (slot && ++reads % READS_IN_A_TURN == 0) gfxsim_pause(slot, slot->clock + READS_IN_A_TURN * READ_PS, 0);
  return slot != NULL;
}

int clock_gettime(clockid_t id, struct timespec *t) {
  if (simulated(id) || (can_be_simulated(id) && lets_others_start() && simulated(id))) {
    *t = timespec(read_simulated(id));
    return 0;
  }
  int result = REAL(clock_gettime)(id, t);
  if (result == 0 && can_be_simulated(id)) last_read[id] = nanoseconds(t);
  return result;
}

int gettimeofday(struct timeval *restrict t, void *restrict zone) {
  struct timeval *volatile wanted = t; // libc declares it non-null, yet accepts null
  struct timespec now;
  int result = REAL(gettimeofday)(t, zone);
  if (wanted && !clock_gettime(CLOCK_REALTIME, &now)) *t = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return result;
}

time_t time(time_t *copy) {
  if (!simulated(CLOCK_REALTIME)) return REAL(time)(copy);
  time_t now = read_simulated(CLOCK_REALTIME) / SECOND;
  return copy ? *copy = now : now;
}

int timespec_get(struct timespec *t, int base) { return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, t) ? base : 0; }

clock_t clock(void) {
  return simulated(CLOCK_PROCESS_CPUTIME_ID) ? read_simulated(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC) : REAL(clock)();
}

static int64_t due_in(gfxsim_slot *slot, int64_t ns) { return ns >= FOREVER ? NEVER : slot->clock + (ns > 0 ? ns * 1000 : 0); }

int64_t gfxsim_due_after(gfxsim_slot *slot, const struct timespec *length) { return due_in(slot, nanoseconds(length)); }

int64_t gfxsim_due_at(gfxsim_slot *slot, clockid_t id, const struct timespec *deadline) {
  if (!can_be_simulated(id)) return slot->clock; // libc would refuse it
  if (simulated(id)) return due_in(slot, nanoseconds(deadline) - gfxsim_turns->origin[id] - slot->clock / 1000);
  int64_t now = real_now(id), from = last_read[id] ?: now;
  last_read[id] = 0;
  return due_in(slot, nanoseconds(deadline) - from);
}

static int to_errno(int error) { return error ? (errno = error, -1) : 0; }

int clock_nanosleep(clockid_t id, int flags, const struct timespec *t, struct timespec *left) {
  gfxsim_slot *slot = can_be_simulated(id) && id != CLOCK_PROCESS_CPUTIME_ID && is_valid_time(t) ? gfxsim_take_turn() : NULL;
  if (!slot) return REAL(clock_nanosleep)(id, flags, t, left);
  int is_absolute = flags & TIMER_ABSTIME;
  if (!is_absolute) slot->clock += READ_PS;
  int64_t due = is_absolute ? gfxsim_due_at(slot, id, t) : gfxsim_due_after(slot, t), began = slot->clock;
  if (gfxsim_pause(slot, due, CANCELLABLE | INTERRUPTIBLE) != INTERRUPTED) return 0;
  int64_t slept = slot->clock > began ? (slot->clock - began) / 1000 : 0;
  struct timespec rest = is_absolute ? *t : timespec(slept < nanoseconds(t) ? nanoseconds(t) - slept : 0);
  if (GET(gfxsim_turns->phase) == OVER) return REAL(clock_nanosleep)(id, flags, &rest, left);
  if (left && !is_absolute) *left = rest;
  return EINTR;
}

int nanosleep(const struct timespec *t, struct timespec *left) { return to_errno(clock_nanosleep(CLOCK_MONOTONIC, 0, t, left)); }

int usleep(useconds_t us) {
  struct timespec t = timespec((int64_t)us * 1000);
  return nanosleep(&t, NULL);
}

unsigned sleep(unsigned seconds) {
  struct timespec t = {seconds};
  return nanosleep(&t, &t) ? t.tv_sec : 0;
}
