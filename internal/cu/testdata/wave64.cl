// targets: gfx1030
// options: -mwavefrontsize64

kernel void plain(int rounds) {
  for (int i = 0; i < rounds; i++)
    __asm volatile(".rept 64\nv_mov_b32 v8, v10\n.endr" ::: "v15");
}
