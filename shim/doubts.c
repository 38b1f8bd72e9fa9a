//go:build linux

// What the turns cannot order is noted in the table, and the run gets a warning.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "turn.h"

static void doubt(int what) {
  if (gfxsim_turns && !(__atomic_fetch_or(&gfxsim_turns->doubts, what, __ATOMIC_SEQ_CST) & what)) gfxsim_ring();
}

// Timers stay real, since most guard against a hang. One matters only if it expires while time is simulated.
// Only the timer of each kind that was set last is followed.
enum { ALARM, POSIX_TIMER, TIMER_FD, KINDS };
static struct { int64_t due, period; } timers[KINDS]; // in real nanoseconds; due is 0 if it is not set
int64_t gfxsim_next_timer;

static int64_t nanoseconds(struct timespec t) {
  const int64_t SECOND = 1000000000, LONGEST = INT32_MAX;
  return (t.tv_sec < LONGEST ? t.tv_sec : LONGEST) * SECOND + t.tv_nsec;
}

static int64_t real_now(void) { return nanoseconds(gfxsim_real_after(CLOCK_MONOTONIC, 0)); }

void gfxsim_check_timers(void) {
  int64_t now = real_now(), next = 0;
  for (int i = 0; i < KINDS; i++) {
    if (timers[i].due && timers[i].due <= now) {
      if (gfxsim_turns && GET(gfxsim_turns->phase) == STARTED) doubt(REAL_TIMER);
      timers[i].due = timers[i].period ? now + timers[i].period : 0;
    }
    if (timers[i].due && (!next || timers[i].due < next)) next = timers[i].due;
  }
  gfxsim_next_timer = next;
}

void gfxsim_forget_timers(void) { memset(timers, 0, sizeof timers); }

// follow notes a timer that is about to be set, or stopped.
static void follow(int kind, int runs, struct itimerspec left) {
  gfxsim_check_timers();
  timers[kind].due = runs ? real_now() + nanoseconds(left.it_value) : 0;
  timers[kind].period = nanoseconds(left.it_interval);
  gfxsim_check_timers();
}

unsigned alarm(unsigned seconds) {
  follow(ALARM, seconds > 0, (struct itimerspec){.it_value = {seconds}});
  return REAL(alarm)(seconds);
}

int setitimer(__itimer_which_t which, const struct itimerval *restrict value, struct itimerval *restrict old) {
  if (which == ITIMER_REAL && value) {
    struct itimerspec left;
    TIMEVAL_TO_TIMESPEC(&value->it_value, &left.it_value);
    TIMEVAL_TO_TIMESPEC(&value->it_interval, &left.it_interval);
    follow(ALARM, timerisset(&value->it_value), left);
  }
  return REAL(setitimer)(which, value, old);
}

// left_of errs towards an early expiry for an absolute time, whose clock is not known here.
static struct itimerspec left_of(const struct itimerspec *value, int is_absolute) {
  return is_absolute ? (struct itimerspec){.it_interval = value->it_interval} : *value;
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict value, struct itimerspec *restrict old) {
  if (value) follow(POSIX_TIMER, nanoseconds(value->it_value) > 0, left_of(value, flags & TIMER_ABSTIME));
  return REAL(timer_settime)(timer, flags, value, old);
}

int timer_delete(timer_t timer) {
  follow(POSIX_TIMER, 0, (struct itimerspec){0});
  return REAL(timer_delete)(timer);
}

int timerfd_settime(int fd, int flags, const struct itimerspec *value, struct itimerspec *old) {
  if (value) follow(TIMER_FD, nanoseconds(value->it_value) > 0, left_of(value, flags & TFD_TIMER_ABSTIME));
  return REAL(timerfd_settime)(fd, flags, value, old);
}

// GCC's OpenMP makes its own system calls and shares out work with atomics, so its threads reach no hook as they race.
// gfxsim_check_openmp is called at a thread's first GPU call.
void gfxsim_check_openmp(void) {
  static const char *const racing[] = {"dynamic_next", "guided_next", "runtime_next", "GOMP_single", "GOMP_sections", "GOMP_critical",
                                       "GOMP_task", "omp_set_lock", "omp_set_nest_lock", NULL};
  void *routine = gfxsim_self.routine;
  gfxsim_self.routine = NULL;
  Dl_info object;
  if (dladdr(routine, &object) && strstr(object.dli_fname, "libgomp") && gfxsim_imports((gfxsim_import){"libgomp", racing})) doubt(OPENMP_RACE);
}
