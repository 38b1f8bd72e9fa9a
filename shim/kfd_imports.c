//go:build linux

// AMD's runtimes stage copies with memcpy, and free managed memory with munmap. Only their own imports of those
// are replaced: defining memcpy here would slow every program.
#define _GNU_SOURCE
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kfd.h"

const ElfW(Dyn) *gfxsim_dynamic_section(const struct dl_phdr_info *object); // glue.c

static void *timed_memcpy(void *to, const void *from, size_t size) {
  enum { LARGEST_KERNARG = 4096 }; // which is part of a launch's cost
  memcpy(to, from, size);
  if (size > LARGEST_KERNARG && gfxsim_has_go() && gfxsim_own_slot()) gfxsim_kfd_call(KFD_COPIED, (word)to, (word)from, size, 0, 0);
  return to;
}

static int noted_munmap(void *start, size_t size) {
  if (size && gfxsim_has_go() && gfxsim_own_slot()) gfxsim_kfd_call(KFD_UNMAPPED, (word)start, size, 0, 0, 0);
  return munmap(start, size);
}

static void replace(const struct dl_phdr_info *object, const char *name, void *with) {
  word tags[DT_NUM] = {0};
  for (const ElfW(Dyn) *d = gfxsim_dynamic_section(object); d->d_tag != DT_NULL; d++)
    if (d->d_tag < DT_NUM) tags[d->d_tag] = d->d_un.d_ptr;
  const ElfW(Sym) *symbols = (void *)tags[DT_SYMTAB];
  const word tables[][2] = {{tags[DT_RELA], tags[DT_RELASZ]}, {tags[DT_JMPREL], tags[DT_PLTRELSZ]}};
  for (int t = 0; t < 2; t++)
    for (const ElfW(Rela) *r = (void *)tables[t][0]; (word)r < tables[t][0] + tables[t][1]; r++) {
      if (strcmp((char *)tags[DT_STRTAB] + symbols[ELF64_R_SYM(r->r_info)].st_name, name)) continue;
      word slot = object->dlpi_addr + r->r_offset;
      if (!mprotect((void *)(slot - slot % getpagesize()), 1, PROT_READ | PROT_WRITE)) *(void **)slot = with;
    }
}

static int patch(struct dl_phdr_info *object, size_t size, void *unused) {
  if (gfxsim_dynamic_section(object) == _DYNAMIC) return 0; // this library, which has HIP's name
  int is_client = strstr(object->dlpi_name, "libamdhip64") || strstr(object->dlpi_name, "libamdocl") || strstr(object->dlpi_name, "libomptarget");
  if (is_client) replace(object, "memcpy", timed_memcpy);
  if (is_client || strstr(object->dlpi_name, "libhsa-runtime64")) replace(object, "munmap", noted_munmap);
  return 0;
}

void gfxsim_patch_imports(void) { dl_iterate_phdr(patch, NULL); }
