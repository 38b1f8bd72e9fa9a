// options: -cl-uniform-work-group-size

// Each pass draws a number from Marsaglia's XORWOW, adds 1 to that element of the table, and waits for it.
kernel void scatter(global ulong *table, ulong elements, int passes, uint seed) {
  uint id = get_global_id(0) + seed, sequence = 0, x[5];
  for (int i = 0; i < 5; i++) {
    id = (id ^ id >> 15) * 0x2c1b3c6d + i + 1;
    x[i] = id ^ id >> 13;
  }
#pragma nounroll
  for (int pass = 0; pass < passes; pass++) {
    uint t = x[0] ^ x[0] >> 2;
    x[0] = x[1], x[1] = x[2], x[2] = x[3], x[3] = x[4];
    x[4] ^= x[4] << 4 ^ t ^ t << 1;
    sequence += 362437;
    global atomic_ulong *element = (global atomic_ulong *)&table[(x[4] + sequence) % elements];
    if (__opencl_atomic_fetch_add(element, 1, memory_order_relaxed, memory_scope_device) == ULONG_MAX)
      return;
  }
}

// The compiler makes one addition of a whole wave's.
kernel void tally(global atomic_uint *counter, int passes) {
#pragma nounroll
  for (int pass = 0; pass < passes; pass++)
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, memory_scope_device);
}

// Reads a word of every 64 bytes.
kernel void warm(global volatile uint *table) { table[16 * get_global_id(0)]; }
