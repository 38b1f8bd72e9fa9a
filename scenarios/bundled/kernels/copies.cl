// Adds 1 to each element, rounds times over.
kernel void advance(global uint *x, uint n, uint rounds) {
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {
    uint value = x[i];
    for (uint round = 0; round < rounds; round++) {
      value++;
      __asm__ volatile("" : "+v"(value)); // keeps the additions apart
    }
    x[i] = value;
  }
}

// Adds one vector to another, four elements to a work-item.
kernel void accumulate(global uint *sum, global const uint *more, uint n) {
  uint i = get_global_id(0);
  if (4 * i + 4 <= n)
    vstore4(vload4(i, sum) + vload4(i, more), i, sum);
  else
    for (i *= 4; i < n; i++)
      sum[i] += more[i];
}
