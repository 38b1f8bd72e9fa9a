// targets: gfx942
// options: -mprintf-kind=buffered

extern "C" __global__ void say(const char *format) {
  printf("lane %u: %-6s|%5.2f\n", (unsigned)threadIdx.x, "ab", 2.5);
  printf(format, 7);
}
