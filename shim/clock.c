//go:build linux

// The program's clocks, sleeps and timed waits. They are libc's until its first
// GPU call, and from then on follow simulated time, carrying on from where they were.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

void *gfxsim_find_real(const char *name) {
  void *real = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2"); // x86-64 also has an obsolete pthread_cond_timedwait
  return real ? real : dlsym(RTLD_NEXT, name);
}

static const int64_t
    SECOND = 1000000000,   // in nanoseconds, the unit of this file
    READ_PS = 25000,       // a read costs what a real one does, so that a loop on the clock ends
    MAX_LEAD_PS = 1000000, // how far reads run ahead before the simulation follows
    FOREVER = 1000000 * SECOND; // a wait this long is left to real time, since picoseconds would overflow

enum { CLOCKS = CLOCK_TAI + 1 };
static int64_t origin[CLOCKS]; // what each clock read at simulated time 0

static int64_t nanoseconds(const struct timespec *t) {
  return (t->tv_sec > INT64_MAX / SECOND - 1 ? INT64_MAX / SECOND - 1 : t->tv_sec) * SECOND + t->tv_nsec;
}

static struct timespec timespec(int64_t ns) { return (struct timespec){ns / SECOND, ns % SECOND}; }

static int64_t real_now(clockid_t id) {
  struct timespec t = {0};
  REAL(clock_gettime)(id, &t);
  return nanoseconds(&t);
}

void gfxsim_start_clocks(void) {
  // Whole microseconds make a coarser clock round alike in every run.
  for (int id = 0; id < CLOCKS; id++) origin[id] = real_now(id) / 1000 * 1000 + 1000;
  __atomic_store_n(&gfxsim_state.clocks_on, 1, __ATOMIC_RELEASE);
}

// A thread's own processor time has no common origin, so it stays real.
static int simulated(clockid_t id) { return LOAD(clocks_on) && id >= 0 && id < CLOCKS && id != CLOCK_THREAD_CPUTIME_ID; }

// Only a thread that has made GPU calls drives the simulation. What others add is made up at the next call.
static int drives(void) { return gfxsim_self.id && !gfxsim_self.in_go; }

static void catch_up(void) {
  int saved = errno;
  if (drives()) gfxsim_call(GFXSIM_CATCH_UP, NULL);
  errno = saved;
}

// Notes a program that times its own code, which takes no simulated time: two reads of the clock
// with no GPU call and much processor time between them.
static void note_own_code(void) {
  const int64_t LONG = SECOND / 50;
  static __thread struct { int64_t activity, real, processor; } last;
  if (gfxsim_self.in_go || LOAD(timed_own_code)) return;
  int64_t activity = LOAD(activity), real = real_now(CLOCK_MONOTONIC);
  int after_call = activity != last.activity, after_gap = real - last.real > LONG;
  last.real = real;
  if (!after_call && !after_gap) return; // processor time takes a system call to read
  int64_t processor = real_now(CLOCK_THREAD_CPUTIME_ID);
  if (!after_call && processor - last.processor > LONG) __atomic_store_n(&gfxsim_state.timed_own_code, 1, __ATOMIC_RELAXED);
  last.activity = activity;
  last.processor = processor;
}

static int64_t read_clock(clockid_t id) {
  note_own_code();
  int64_t ps = __atomic_add_fetch(&gfxsim_state.clock, READ_PS, __ATOMIC_RELAXED);
  if (ps - LOAD(simulated) > MAX_LEAD_PS) catch_up();
  return origin[id] + ps / 1000;
}

static int64_t until(clockid_t id, int64_t deadline) { return deadline - origin[id] - LOAD(clock) / 1000; }

static void jump_to(clockid_t id, int64_t deadline) {
  int64_t ps = (deadline - origin[id]) * 1000, seen = LOAD(clock);
  while (seen < ps && !__atomic_compare_exchange_n(&gfxsim_state.clock, &seen, ps, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
  catch_up();
}

int clock_gettime(clockid_t id, struct timespec *t) {
  if (!simulated(id)) return REAL(clock_gettime)(id, t);
  *t = timespec(read_clock(id));
  return 0;
}

int gettimeofday(struct timeval *restrict t, void *restrict zone) {
  struct timeval *volatile wanted = t; // libc declares it non-null, yet accepts null
  int result = REAL(gettimeofday)(t, zone);
  if (wanted && simulated(CLOCK_REALTIME)) {
    struct timespec now = timespec(read_clock(CLOCK_REALTIME));
    *t = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  }
  return result;
}

time_t time(time_t *copy) {
  if (!simulated(CLOCK_REALTIME)) return REAL(time)(copy);
  time_t now = read_clock(CLOCK_REALTIME) / SECOND;
  return copy ? *copy = now : now;
}

int timespec_get(struct timespec *t, int base) { return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, t) ? base : 0; }

clock_t clock(void) {
  return simulated(CLOCK_PROCESS_CPUTIME_ID) ? read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC) : REAL(clock)();
}

// A timed wait is for another thread, which takes real time. So it lasts as long in real time as is
// left in simulated time. If the simulation stood still meanwhile, the clock jumps to the deadline;
// otherwise the wait goes on until the simulation gets there.
typedef struct {
  clockid_t id;
  int64_t deadline, activity;
  struct timespec real;
} timed_wait;

static int is_timed(clockid_t id, const struct timespec *t) {
  return simulated(id) && t && t->tv_sec >= 0 && t->tv_nsec >= 0 && t->tv_nsec < SECOND && until(id, nanoseconds(t)) < FOREVER;
}

static const struct timespec *real_deadline(timed_wait *w) {
  int64_t left = until(w->id, w->deadline);
  w->activity = LOAD(activity);
  w->real = timespec(real_now(w->id) + (left > 0 ? left : 0));
  return &w->real;
}

static int expired(timed_wait *w) {
  if (until(w->id, w->deadline) <= 0) return 1;
  if (LOAD(activity) != w->activity || LOAD(calls) > 0) return 0;
  jump_to(w->id, w->deadline);
  return 1;
}

// WAIT retries attempt, an expression of `deadline` that gives 0 or an error number.
#define WAIT(id, t, attempt) ({ \
  const struct timespec *deadline = t; \
  int error; \
  if (is_timed(id, t)) { \
    timed_wait w = {id, nanoseconds(t)}; \
    do deadline = real_deadline(&w), error = (attempt); while (error == ETIMEDOUT && !expired(&w)); \
  } else error = (attempt); \
  error; })

static int to_errno(int error) { return error ? (errno = error, -1) : 0; }

// A sleep takes no real time, unless it may be waiting for something that does: another
// thread or, after very many sleeps with no GPU call between them, another process.
enum { MAX_NAPS = 1000 };
static int has_threads;

int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes, void *(*start)(void *), void *restrict arg) {
  extern const char __ehdr_start[] __attribute__((visibility("hidden"))); // Go's threads start between here and this library's data
  if ((word)start < (word)__ehdr_start || (word)start > (word)&has_threads) __atomic_store_n(&has_threads, 1, __ATOMIC_RELAXED);
  return REAL(pthread_create)(thread, attributes, start, arg);
}

// Go preempts with SIGURG, which on a busy host can arrive after the thread has left Go, and would cut a sleep short.
static int sleep_until(clockid_t id, const struct timespec *deadline) {
  sigset_t preemption, before;
  sigemptyset(&preemption), sigaddset(&preemption, SIGURG);
  pthread_sigmask(SIG_BLOCK, &preemption, &before);
  int result = REAL(clock_nanosleep)(id, TIMER_ABSTIME, deadline, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return result;
}

int clock_nanosleep(clockid_t id, int flags, const struct timespec *t, struct timespec *left) {
  if (!simulated(id) || !t || t->tv_sec < 0 || t->tv_nsec < 0 || t->tv_nsec >= SECOND) return REAL(clock_nanosleep)(id, flags, t, left);
  int64_t length = flags & TIMER_ABSTIME ? until(id, nanoseconds(t)) : nanoseconds(t);
  if (length >= FOREVER) return REAL(clock_nanosleep)(id, flags, t, left);
  struct timespec end = flags & TIMER_ABSTIME ? *t : timespec(read_clock(id) + length);
  if (drives() && !__atomic_load_n(&has_threads, __ATOMIC_RELAXED) && gfxsim_self.naps++ < MAX_NAPS) {
    if (length > 0) jump_to(id, nanoseconds(&end));
    return 0;
  }
  int result = WAIT(id, &end, sleep_until(id, deadline) ?: ETIMEDOUT);
  if (result == EINTR && left && !(flags & TIMER_ABSTIME)) {
    length = until(id, nanoseconds(&end));
    *left = timespec(length > 0 ? length : 0);
  }
  return result == ETIMEDOUT ? 0 : result;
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

// A signal could be lost between two attempts on a condition, so it gets a spurious wake-up instead.
int pthread_cond_clockwait(pthread_cond_t *restrict c, pthread_mutex_t *restrict m, clockid_t id, const struct timespec *restrict t) {
  int attempts = 0;
  return WAIT(id, t, attempts++ ? 0 : REAL(pthread_cond_clockwait)(c, m, id, deadline));
}

int pthread_cond_timedwait(pthread_cond_t *restrict c, pthread_mutex_t *restrict m, const struct timespec *restrict t) {
  // A condition does not tell its clock, but no machine has been up for 30 years.
  clockid_t id = t->tv_sec > SECOND ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  int attempts = 0;
  return WAIT(id, t, attempts++ ? 0 : REAL(pthread_cond_timedwait)(c, m, deadline));
}

int pthread_mutex_clocklock(pthread_mutex_t *restrict m, clockid_t id, const struct timespec *restrict t) {
  return WAIT(id, t, REAL(pthread_mutex_clocklock)(m, id, deadline));
}

int pthread_mutex_timedlock(pthread_mutex_t *restrict m, const struct timespec *restrict t) {
  return WAIT(CLOCK_REALTIME, t, REAL(pthread_mutex_timedlock)(m, deadline));
}

int sem_clockwait(sem_t *restrict s, clockid_t id, const struct timespec *restrict t) {
  return to_errno(WAIT(id, t, REAL(sem_clockwait)(s, id, deadline) ? errno : 0));
}

int sem_timedwait(sem_t *restrict s, const struct timespec *restrict t) {
  return to_errno(WAIT(CLOCK_REALTIME, t, REAL(sem_timedwait)(s, deadline) ? errno : 0));
}

// std::future waits on a futex with an absolute deadline, through syscall.
long syscall(long number, ...) {
  long a[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
  va_end(list);
  if (number == SYS_close_range) return close_range(a[0], a[1], a[2]);
  if (number != SYS_futex || ((int)a[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET) return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  clockid_t id = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const struct timespec *t = (void *)a[3];
  return to_errno(WAIT(id, t, REAL(syscall)(number, a[0], a[1], a[2], deadline, a[4], a[5]) ? errno : 0));
}
