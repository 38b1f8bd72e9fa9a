//go:build linux

// The scheduler tells a thread that spins from one that computes by sampling it: a spin is in the same few states again and again.
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "turn.h"

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
  for (const unsigned char *byte = data; size > 0; size--) hash = (hash ^ *byte++) * 0x100000001b3; // FNV-1a
  return hash;
}

#ifdef __x86_64__
static int follows(const ucontext_t *c, const char instruction[2]) {
  enum { PAGE = 4096 };
  const char *pc = (const char *)c->uc_mcontext.gregs[REG_RIP];
  return (word)pc % PAGE >= 2 && !memcmp(pc - 2, instruction, 2);
}

static uint64_t state_of(const ucontext_t *c) {
  static uint64_t unique;
  const mcontext_t *m = &c->uc_mcontext;
  if (follows(c, "\xf3\x90")) return m->gregs[REG_RIP];      // after `pause`, whatever else the loop counts
  if (follows(c, "\x0f\x05")) return ++unique;               // the work of a system call does not show in registers
  uint64_t hash = mix(1, m->gregs, (REG_RIP + 1) * sizeof *m->gregs);
  return m->fpregs ? mix(hash, m->fpregs->_xmm, sizeof m->fpregs->_xmm) : hash;
}
#else
static uint64_t state_of(const ucontext_t *c) {
  const mcontext_t *m = &c->uc_mcontext;
  return mix(mix(1, m->regs, sizeof m->regs), &m->pc, sizeof m->pc);
}
#endif

static struct sigaction before;

// SIGURG is ignored by default, and Go sends it too, so programs expect to get it for no reason.
static void on_urgent(int number, siginfo_t *info, void *context) {
  gfxsim_slot *slot = gfxsim_self.slot;
  gfxsim_self.stray_signal = 1;
  if (slot && __atomic_fetch_and(&slot->flags, ~SAMPLED, __ATOMIC_SEQ_CST) & SAMPLED) SET(slot->sample, state_of(context) ?: 1);
  else if (before.sa_flags & SA_SIGINFO) before.sa_sigaction(number, info, context);
  else if (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN) before.sa_handler(number);
}

// gfxsim_catch_samples is called again once Go has put its own handler in place.
void gfxsim_catch_samples(void) {
  struct sigaction action = {.sa_sigaction = on_urgent, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}, old;
  sigfillset(&action.sa_mask);
  if (!sigaction(SIGURG, NULL, &old) && old.sa_sigaction != on_urgent) before = old, sigaction(SIGURG, &action, NULL);
}
