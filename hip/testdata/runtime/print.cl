// targets: gfx90a gfx942

kernel void say(int speak) {
  if (!speak) return;
  printf("v:%d %s %f\n", (int)get_global_id(0) - 1, "abcde", 1.5f);
  printf("%v3hlf|%#v2hhx|%lu", (float3)(1, 2, 3), (uchar2)(10, 255), 1ul << 40);
}
