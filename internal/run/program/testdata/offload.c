// Sums the squares below 20,000 on the GPU, and prints where that ran.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  enum { N = 20000 };
  long *x = malloc(N * sizeof *x), sum = 0;
  int on_host = 1;
  for (int i = 0; i < N; i++) x[i] = i;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : x[ : N])
  for (int i = 0; i < N; i++) sum += x[i] * x[i];
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  printf("%ld on the %s\n", sum, on_host ? "host" : "GPU");
}
