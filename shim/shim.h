// What the shim's C files share with each other and with Go.
#pragma once
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t word;
typedef struct { uint32_t x, y, z; } dim3;
typedef struct { size_t width, height, depth; } extent;
typedef struct { word ptr; size_t pitch, xsize, ysize; } pitched_ptr;
typedef struct { int32_t type, id; } location;
typedef struct { uint64_t words[8]; } ipc_handle;

// One of the program's threads.
typedef struct {
  word id;        // of its Go twin; 0 until its first GPU call
  int in_go;
  int last_error, last_result; // they differ in HIP 7, where a success leaves the error
  unsigned naps;  // sleeps since its last GPU call
  unsigned float_mode; // the program's own, while Go runs

  void *slot;        // in the table of turns, or NULL
  void *routine;     // that it was started with
  int unscheduled;   // it takes no turns
  int stray_signal;  // the last signal was not the program's
  unsigned locks;    // of mutexes, so far
  void *woken_with;  // the mutex that it has held since a condition woke it
  int64_t processor_time; // when its own code last began to run, in nanoseconds
  void *output;      // that it could not write yet: output.c
} gfxsim_thread;

// What all threads share. The fields are read and written atomically, by Go too.
typedef struct {
  int64_t activity;         // grows whenever a call ends
  int64_t processor_origin; // what the process's processor clock would have read at time 0, in nanoseconds
  int32_t calls;            // in progress
  int32_t exit_status;
  int32_t unsaved;   // rows may be waiting to be written
  int32_t timed_own_code; // the program has read its clock before and after much work of its own
  int32_t keeps_errors;   // hipGetLastError follows HIP 7
  int32_t migrates;       // managed memory may have left the host, so the program's own accesses may cost time
} gfxsim_shared;

extern __thread gfxsim_thread gfxsim_self __attribute__((tls_model("initial-exec")));
extern gfxsim_shared gfxsim_state;

#define LOAD(field) __atomic_load_n(&gfxsim_state.field, __ATOMIC_ACQUIRE)

// REAL is libc's function of a name.
#define REAL(name) ({ static __typeof__(name) *real; real ? real : (real = gfxsim_find_real(#name)); })
void *gfxsim_find_real(const char *name);

// Entries that are not the library's symbols.
enum { GFXSIM_CATCH_UP = -1, GFXSIM_THREAD_EXIT = -2, GFXSIM_PROCESS_EXIT = -3, GFXSIM_SERVE = -4, GFXSIM_KFD = -16 };

enum { GFXSIM_OPENCL = 1 << 16 }; // plus a slot of the dispatch table

word gfxsim_call(int entry, void *args);
int gfxsim_hip_call(int entry, void *args);
void gfxsim_callback(word function, word a, word b, word c, word d);
void gfxsim_watch_exit(void);
void gfxsim_start_go(void);
int gfxsim_go_is_running(void);
word gfxsim_register(int entry, void *args, size_t size);
word gfxsim_register_managed(int entry, void *args, size_t size);
word gfxsim_unregister(int entry, void *args, size_t size);
int gfxsim_create_go_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);
void gfxsim_catch_fatal_signals(void);
void gfxsim_write(int to_stderr, const void *text, size_t size);
int gfxsim_has_output(void);
void gfxsim_flush_output(void);
void *gfxsim_exported(const char *name);
int gfxsim_links(const char *soname);
typedef struct { const char *soname, *const *names; } gfxsim_import; // a part of each will do, and NULL ends the names
int gfxsim_imports(gfxsim_import wanted);
int gfxsim_signal_is_default(int number);
void gfxsim_go_catches(int number);
int gfxsim_has_go(void);
void gfxsim_go_has_started(void);
void gfxsim_await_death(void);
void gfxsim_occupy_low_descriptors(void);
void gfxsim_release_low_descriptors(void);
void gfxsim_opened(const char *path, int writes);
int gfxsim_is_our_descriptor(unsigned fd);
void gfxsim_note(char letter, const char *text);

// /dev/kfd: kfd.c.
int gfxsim_kfd_is_open(void);
int gfxsim_open_device(const char *path, int *fd);
const char *gfxsim_redirect(const char *path);
void gfxsim_explain_crash(void);
void gfxsim_check_yield(const void *caller);

// ALIAS names a function's twin for large files, which on a 64-bit system is the same.
#define ALIAS(name, of) __asm__(".globl " #name "\n.set " #name ", " #of)
