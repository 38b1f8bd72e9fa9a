//go:build linux

// ROCr's own waits, as at each load of code, make no call: they spin on a signal and on rdtsc.
// So in the process's copy of its code, each rdtsc is replaced with a call of read_counter.
// Trapping the instruction instead would take a signal, and reach Go's threads and any program that is started later.
// On other processors ROCr reads clock_gettime.
#define _GNU_SOURCE
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "kfd.h"

#ifdef __x86_64__

// The counter only tells ROCr when to stop spinning and sleep, and both take the same simulated time. So it leaps, to spare the spin.
__attribute__((used)) static uint64_t next_count(void) {
  enum { LEAP = 1 << 22, READS_BEFORE_A_SLEEP = 3 };
  static __thread uint64_t count;
  if (++gfxsim_polls > READS_BEFORE_A_SLEEP) gfxsim_end_if_forked(), gfxsim_yield();
  return count += LEAP;
}

// read_counter changes only rax and rdx. It leaves the whole count in rax, where rdtsc and the shift of rdx left a half in each.
void gfxsim_read_counter(void);
__asm__(".text\n"
        "gfxsim_read_counter:\n"
        "  push %rbp; mov %rsp, %rbp\n"
        "  push %rcx; push %rsi; push %rdi; push %r8; push %r9; push %r10; push %r11; pushf\n"
        "  sub $512, %rsp; and $-16, %rsp; fxsave (%rsp)\n"
        "  call next_count\n"
        "  xor %edx, %edx\n"
        "  fxrstor (%rsp); lea -64(%rbp), %rsp\n"
        "  popf; pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rcx\n"
        "  pop %rbp; ret\n");

static int protect(const struct dl_phdr_info *object, const ElfW(Phdr) *segment, int writable) {
  word start = object->dlpi_addr + segment->p_vaddr, before = start % getpagesize();
  return mprotect((void *)(start - before), before + segment->p_memsz, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | (writable ? PROT_WRITE : 0));
}

// A call must find its target within 2 GiB, so that is kept in the padding of the library's ELF header.
static int patch(struct dl_phdr_info *object, size_t size, void *unused) {
  if (!strstr(object->dlpi_name, "libhsa-runtime64")) return 0;
  void (**target)(void) = NULL;
  for (const ElfW(Phdr) *h = object->dlpi_phdr; h < object->dlpi_phdr + object->dlpi_phnum; h++) {
    char *start = (char *)(object->dlpi_addr + h->p_vaddr);
    if (h->p_type != PT_LOAD || h->p_flags & PF_W || (h->p_offset && !(h->p_flags & PF_X)) || protect(object, h, 1)) continue;
    if (!h->p_offset) {
      target = (void *)(start + EI_ABIVERSION);
      *target = gfxsim_read_counter;
    }
    if (target && h->p_flags & PF_X) gfxsimReplaceCounterReads(start, h->p_filesz, (word)target);
    protect(object, h, 0);
  }
  return 0;
}

void gfxsim_patch_spins(void) { dl_iterate_phdr(patch, NULL); }

#else

void gfxsim_patch_spins(void) {}

#endif
