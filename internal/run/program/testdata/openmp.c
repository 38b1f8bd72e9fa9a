// Threads of GCC's OpenMP make GPU calls, with the schedule that SCHEDULE names.
#include <stdio.h>

int hipDeviceSynchronize(void);

int main(void) {
  int failures = 0;
#pragma omp parallel for num_threads(3) schedule(SCHEDULE) reduction(+ : failures)
  for (int i = 0; i < 9; i++) failures += hipDeviceSynchronize() != 0;
  puts(failures ? "failed" : "ok");
}
