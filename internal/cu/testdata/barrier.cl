// targets: gfx1201
#define WAVES 4

static void nap(int times) {
  for (int i = 0; i < times; i++)
    __builtin_amdgcn_s_sleep(2);
}

// In each round a wave publishes a number, signals, naps, waits, and adds its neighbour's number to its sum.
// A wave's naps before the signal and after it are the same in all, so only a split barrier lets them overlap.
// out has each wave's sum, and then how often it was the first to signal.
kernel void split(global uint *out, int rounds) {
  volatile local uint board[2][WAVES];
  uint wave = __builtin_amdgcn_readfirstlane(get_local_id(0) / 32), sum = 0, firsts = 0;
  for (int i = 0; i < rounds; i++) {
    nap(wave == i % WAVES ? 8 : 0);
    board[i % 2][wave] = i * wave;
    __asm volatile("s_wait_dscnt 0" ::: "memory");
    firsts += __builtin_amdgcn_s_barrier_signal_isfirst(-1);
    nap(wave == i % WAVES ? 0 : 8);
    __builtin_amdgcn_s_barrier_wait(-1);
    sum += board[i % 2][(wave + 1) % WAVES];
  }
  out[wave] = sum;
  out[WAVES + wave] = firsts;
}

// Wave 0 signals and ends. The others must still wait for the last, which writes late.
kernel void leaves(global uint *out) {
  volatile local uint late;
  uint wave = __builtin_amdgcn_readfirstlane(get_local_id(0) / 32);
  if (wave == WAVES - 1) {
    nap(20);
    late = 77;
    __asm volatile("s_wait_dscnt 0" ::: "memory");
  }
  __builtin_amdgcn_s_barrier_signal(-1);
  if (wave != 0) {
    __builtin_amdgcn_s_barrier_wait(-1);
    out[wave] = late;
  }
}
