//go:build linux

// ROCr loads this library as a tool, and hands it the table of HSA's functions. Those in which a client
// would spin, those that cost the host time and those that load code come here first.
#define _GNU_SOURCE
#include "kfd.h"

typedef word (*function)();

typedef struct {
  uint32_t major, size, step, unused;
  function functions[];
} hsa_table;

typedef struct {
  uint32_t version[4];
  hsa_table *core, *amd;
} hsa_tables;

// Places in the tables, from hsa_api_trace.h.
enum {
  LOAD_READ_INDEX = 11, LOAD_READ_INDEX_RELAXED, SIGNAL_LOAD_RELAXED = 39, SIGNAL_LOAD, SIGNAL_STORE_RELAXED, SIGNAL_STORE,
  SIGNAL_WAIT_RELAXED, SIGNAL_WAIT, LOAD_CODE_OBJECT = 85, FREEZE, GET_EXTENSION_TABLE = 98, LOAD_AGENT_CODE_OBJECT = 120, CORE_FUNCTIONS,
};
enum { ASYNC_COPY = 15, ASYNC_COPY_ON_ENGINE, UNLOCK_IN_ROCM_5 = 21, UNLOCK = 23, FUNCTIONS_IN_ROCM_6 = 60 };

static function core[CORE_FUNCTIONS], amd[UNLOCK + 1];
static int unlock_place;

// amd_signal_t
typedef struct {
  int64_t kind, value;
  uint64_t unused[4];
  word queue;
} signal_t;
enum { USER_SIGNAL = 1, DOORBELL_SIGNAL = -1 };

static int is_simulated(void) {
  gfxsim_end_if_forked();
  return gfxsim_kfd_is_open() && gfxsim_own_slot();
}

// poll lets time pass for a thread that keeps looking without submitting or waiting.
static void poll_once(void) {
  enum { LOOKS_IN_A_ROUND = 16 };
  if (++gfxsim_polls % LOOKS_IN_A_ROUND == 0) gfxsim_end_if_forked(), gfxsim_yield();
}

static word load_read_index(word queue) { return poll_once(), core[LOAD_READ_INDEX](queue); }

static word load_signal(word signal) { return poll_once(), core[SIGNAL_LOAD](signal); }

static word store_signal(signal_t *signal, word value) {
  if (signal->kind != DOORBELL_SIGNAL || !is_simulated()) return core[SIGNAL_STORE](signal, value);
  int64_t after = gfxsim_kfd_call(KFD_SUBMIT, signal->queue, value, 0, 0, 0);
  core[SIGNAL_STORE](signal, value);
  ((gfxsim_slot *)gfxsim_self.slot)->clock += after;
  return 0;
}

static word wait_for_signal(signal_t *signal, uint32_t condition, word value, word timeout, uint32_t hint) {
  if (signal->kind != USER_SIGNAL || !is_simulated()) return core[SIGNAL_WAIT](signal, condition, value, timeout, hint);
  if (timeout == 0) return load_signal((word)signal);
  gfxsim_kfd_call(KFD_WAIT, (word)signal, condition, value, timeout, gfxsim_is_runtime_thread());
  return core[SIGNAL_LOAD](signal);
}

static void charge_copy(void) {
  if (is_simulated()) gfxsim_kfd_call(KFD_COPY, 0, 0, 0, 0, 0);
}

static word copy(word to, word to_agent, word from, word from_agent, word size, word waits, word signals, word done) {
  charge_copy();
  return amd[ASYNC_COPY](to, to_agent, from, from_agent, size, waits, signals, done);
}

static word copy_on_engine(word to, word to_agent, word from, word from_agent, word size, word waits, word signals, word done, word engine, word forced) {
  charge_copy();
  return amd[ASYNC_COPY_ON_ENGINE](to, to_agent, from, from_agent, size, waits, signals, done, engine, forced);
}

static word unlock(word buffer) {
  word status = amd[unlock_place](buffer);
  if (!(uint32_t)status && is_simulated()) gfxsim_kfd_call(KFD_UNLOCKED, buffer, 0, 0, 0, 0);
  return status;
}

// note_code tells the driver of a code object that has just been loaded.
static word note_code(word status, word loaded, word *wanted) {
  enum { LOADER_EXTENSION = 0x201, GET_INFO = 4, FILE_BASE = 5, FILE_SIZE, LOAD_DELTA = 8 };
  function loader[GET_INFO + 1];
  word file, size, base;
  if ((uint32_t)status) return status;
  if (wanted) *wanted = loaded;
  if (!is_simulated() || (uint32_t)core[GET_EXTENSION_TABLE](LOADER_EXTENSION, 1, sizeof loader, loader)) return status;
  function get = loader[GET_INFO];
  if (!(uint32_t)(get(loaded, FILE_BASE, &file) | get(loaded, FILE_SIZE, &size) | get(loaded, LOAD_DELTA, &base))) gfxsim_kfd_call(KFD_LOADED, base, file, size, 0, 0);
  return status;
}

static word load_agent_code(word executable, word agent, word reader, word options, word *wanted) {
  word loaded = 0, status = core[LOAD_AGENT_CODE_OBJECT](executable, agent, reader, options, &loaded);
  return note_code(status, loaded, wanted);
}

static word keep_last(word executable, word loaded, word *last) { return *last = loaded, 0; }

// HSA 1.0's call does not say what it has loaded.
static word load_code(word executable, word agent, word object, word options) {
  enum { LOADER_EXTENSION = 0x201, ITERATE = 3 };
  function loader[ITERATE + 1];
  word loaded = 0, status = core[LOAD_CODE_OBJECT](executable, agent, object, options);
  if (!(uint32_t)core[GET_EXTENSION_TABLE](LOADER_EXTENSION, 1, sizeof loader, loader)) loader[ITERATE](executable, keep_last, &loaded);
  return loaded ? note_code(status, loaded, NULL) : status;
}

static word freeze(word executable, word options) {
  if (!is_simulated()) return core[FREEZE](executable, options);
  gfxsim_kfd_call(KFD_LOADING, 1, 0, 0, 0, 0);
  word status = core[FREEZE](executable, options);
  gfxsim_kfd_call(KFD_LOADING, 0, 0, 0, 0, 0);
  return status;
}

static void replace(hsa_table *table, function *originals, int place, void *with) {
  if (table->functions[place] != with) originals[place] = table->functions[place];
  table->functions[place] = with;
}

_Bool OnLoad(hsa_tables *tables, uint64_t version, uint64_t failures, const char *const *failed) {
  hsa_table *t = tables->core;
  core[GET_EXTENSION_TABLE] = t->functions[GET_EXTENSION_TABLE];
  replace(t, core, LOAD_READ_INDEX, load_read_index);
  replace(t, core, LOAD_READ_INDEX_RELAXED, load_read_index);
  replace(t, core, SIGNAL_LOAD, load_signal);
  replace(t, core, SIGNAL_LOAD_RELAXED, load_signal);
  replace(t, core, SIGNAL_STORE, store_signal);
  replace(t, core, SIGNAL_STORE_RELAXED, store_signal);
  replace(t, core, SIGNAL_WAIT, wait_for_signal);
  replace(t, core, SIGNAL_WAIT_RELAXED, wait_for_signal);
  replace(t, core, LOAD_CODE_OBJECT, load_code);
  replace(t, core, LOAD_AGENT_CODE_OBJECT, load_agent_code);
  replace(t, core, FREEZE, freeze);
  replace(tables->amd, amd, ASYNC_COPY, copy);
  int is_rocm_6 = tables->amd->size >= FUNCTIONS_IN_ROCM_6 * sizeof(function); // which has two more in mid-table
  if (is_rocm_6) replace(tables->amd, amd, ASYNC_COPY_ON_ENGINE, copy_on_engine);
  unlock_place = is_rocm_6 ? UNLOCK : UNLOCK_IN_ROCM_5;
  replace(tables->amd, amd, unlock_place, unlock);
  return 1;
}
