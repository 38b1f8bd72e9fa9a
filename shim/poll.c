//go:build linux

// Waits on descriptors. The kernel ends them when one is ready, but their time limits are simulated.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "turn.h"

static const int64_t MILLISECOND = 1000000, SECOND = 1000000000; // in nanoseconds

static struct timespec timespec(int64_t ns) { return (struct timespec){ns / SECOND, ns % SECOND}; }

long gfxsim_wait_outside(gfxsim_slot *slot, int64_t due, long (*attempt)(void *, int64_t), void *arguments) {
  long result = attempt(arguments, 0);
  if (result) return result;
  if (due <= slot->clock) return gfxsim_read_clock(), 0; // so that a loop on it lets time pass
  // Nothing can wake the thread when its deadline comes, so it looks now and then: less often the longer it has waited.
  int64_t limit = MILLISECOND / 8;
  gfxsim_prepare_wait(slot, NULL, due);
  SWAP(slot->state, RUNNING, OUTSIDE);
  gfxsim_ring();
  while (!(result = attempt(arguments, limit)) && GET(slot->state) == OUTSIDE && GET(gfxsim_turns->phase) != OVER)
    if (limit < 64 * MILLISECOND) limit *= 2;
  SET(slot->due, NEVER);
  SWAP(slot->state, EXPIRED, RUNNING);
  return result;
}

static gfxsim_slot *turn_for(const struct timespec *length) { return is_valid_time(length) && gfxsim_is_ordered() ? gfxsim_take_turn() : NULL; }

static int sleep_for(const struct timespec *length) { return nanosleep(length, NULL); }

typedef struct {
  struct pollfd *fds;
  nfds_t count;
  const sigset_t *mask;
} poll_arguments;

static long attempt_poll(void *arguments, int64_t limit) {
  poll_arguments *a = arguments;
  struct timespec length = timespec(limit);
  return REAL(ppoll)(a->fds, a->count, &length, a->mask);
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *length, const sigset_t *mask) {
  gfxsim_slot *slot = turn_for(length);
  if (!slot) return REAL(ppoll)(fds, count, length, mask);
  if (count == 0 && !mask) return sleep_for(length);
  return gfxsim_wait_outside(slot, gfxsim_due_after(slot, length), attempt_poll, &(poll_arguments){fds, count, mask});
}

int poll(struct pollfd *fds, nfds_t count, int milliseconds) {
  struct timespec length = timespec(milliseconds * MILLISECOND);
  return ppoll(fds, count, milliseconds < 0 ? NULL : &length, NULL);
}

ALIAS(__poll_chk, poll);
ALIAS(__ppoll_chk, ppoll);

enum { SETS = 3 };
typedef struct {
  int count;
  fd_set *sets[SETS], wanted[SETS];
  const sigset_t *mask;
} select_arguments;

static size_t set_size(int count) { return (count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask); }

static long attempt_select(void *arguments, int64_t limit) {
  select_arguments *a = arguments;
  struct timespec length = timespec(limit);
  for (int i = 0; i < SETS; i++)
    if (a->sets[i]) memcpy(a->sets[i], &a->wanted[i], set_size(a->count));
  return REAL(pselect)(a->count, a->sets[0], a->sets[1], a->sets[2], &length, a->mask);
}

int pselect(int count, fd_set *restrict reads, fd_set *restrict writes, fd_set *restrict errors, const struct timespec *restrict length,
            const sigset_t *restrict mask) {
  gfxsim_slot *slot = count >= 0 && count <= FD_SETSIZE ? turn_for(length) : NULL;
  if (!slot) return REAL(pselect)(count, reads, writes, errors, length, mask);
  if (count == 0 && !mask) return sleep_for(length);
  select_arguments a = {count, {reads, writes, errors}, .mask = mask};
  for (int i = 0; i < SETS; i++)
    if (a.sets[i]) memcpy(&a.wanted[i], a.sets[i], set_size(count));
  return gfxsim_wait_outside(slot, gfxsim_due_after(slot, length), attempt_select, &a);
}

int select(int count, fd_set *restrict reads, fd_set *restrict writes, fd_set *restrict errors, struct timeval *restrict limit) {
  if (!limit || !gfxsim_is_ordered()) return REAL(select)(count, reads, writes, errors, limit);
  struct timespec length = {limit->tv_sec + limit->tv_usec / 1000000, limit->tv_usec % 1000000 * 1000};
  int ready = pselect(count, reads, writes, errors, &length, NULL);
  if (ready == 0) *limit = (struct timeval){0};
  return ready;
}

typedef struct {
  int fd, room;
  struct epoll_event *events;
  const sigset_t *mask;
} epoll_arguments;

static long attempt_epoll(void *arguments, int64_t limit) {
  epoll_arguments *a = arguments;
  return REAL(epoll_pwait)(a->fd, a->events, a->room, (limit + MILLISECOND - 1) / MILLISECOND, a->mask);
}

int epoll_pwait(int fd, struct epoll_event *events, int room, int milliseconds, const sigset_t *mask) {
  struct timespec length = timespec(milliseconds * MILLISECOND);
  gfxsim_slot *slot = milliseconds < 0 ? NULL : turn_for(&length);
  if (!slot) return REAL(epoll_pwait)(fd, events, room, milliseconds, mask);
  return gfxsim_wait_outside(slot, gfxsim_due_after(slot, &length), attempt_epoll, &(epoll_arguments){fd, room, events, mask});
}

int epoll_wait(int fd, struct epoll_event *events, int room, int milliseconds) { return epoll_pwait(fd, events, room, milliseconds, NULL); }
