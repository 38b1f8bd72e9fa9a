//go:build linux

// Kernels and diagnostics print through stdio, to stay in order with the program's own buffered output.
// A thread keeps the turn while it is in Go, so it must not block there on a pipe whose reader needs the turn.
// What does not fit waits until the thread is back in the program's code.
#define _GNU_SOURCE
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "turn.h"

// A thread's texts are a ring, and it holds the newest.
typedef struct text {
  struct text *next;
  FILE *file;
  size_t written, size;
  char bytes[];
} text;

static int has_room(FILE *file) {
  struct pollfd wanted = {fileno(file), POLLOUT};
  return wanted.fd < 0 || REAL(poll)(&wanted, 1, 0) > 0;
}

static void write_now(FILE *file, const void *bytes, size_t size) {
  fwrite(bytes, 1, size, file);
  fflush(file);
}

// A pipe that has any room takes PIPE_BUF bytes, which is also the most that stdio has buffered for one.
static void write_what_fits(text *t) {
  if (!has_room(t->file) || ftrylockfile(t->file)) return;
  fflush(t->file);
  while (t->written < t->size && has_room(t->file)) {
    size_t size = t->size - t->written < PIPE_BUF ? t->size - t->written : PIPE_BUF;
    write_now(t->file, t->bytes + t->written, size);
    t->written += size;
  }
  funlockfile(t->file);
}

static void drain(int may_block) {
  for (text *newest; (newest = gfxsim_self.output);) {
    text *t = newest->next;
    if (may_block) write_now(t->file, t->bytes + t->written, t->size - t->written);
    else write_what_fits(t);
    if (!may_block && t->written < t->size) return;
    newest->next = t->next;
    if (t == newest) gfxsim_self.output = NULL;
    free(t);
  }
}

int gfxsim_has_output(void) { return gfxsim_self.output != NULL; }

void gfxsim_flush_output(void) { drain(1); }

// With no bytes it only flushes, and may block.
void gfxsim_write(int to_stderr, const void *bytes, size_t size) {
  FILE *file = to_stderr ? stderr : stdout;
  int holds_others_up = gfxsim_self.in_go && gfxsim_self.slot && !GET(gfxsim_turns->alone) && GET(gfxsim_turns->phase) != OVER;
  text *t = holds_others_up && size ? malloc(sizeof *t + size) : NULL, *newest = gfxsim_self.output;
  if (!t) {
    gfxsim_flush_output();
    write_now(file, bytes, size);
    return;
  }
  *t = (text){.next = newest ? newest->next : t, .file = file, .size = size};
  memcpy(t->bytes, bytes, size);
  if (newest) newest->next = t;
  gfxsim_self.output = t;
  drain(0);
}
