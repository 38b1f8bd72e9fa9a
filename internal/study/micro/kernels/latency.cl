// Chains of dependent loads, for one work-item. Each leaves its last link in *end, so that it can be checked.

#define CHASE(name, link, step)                                       \
  kernel void name(ulong first, uint rounds, global ulong *end) {     \
    link;                                                             \
    for (uint round = 0; round < rounds; round++) {                   \
      _Pragma("unroll") for (int i = 0; i < 32; i++) p = step;        \
    }                                                                 \
    *end = p;                                                         \
  }

// The work-item's id is 0, but keeps the compiler from using scalar loads.
CHASE(chase_vector, ulong p = first + get_local_id(0), *(global ulong *)p)
CHASE(chase_coherent, ulong p = first + get_local_id(0),
      atomic_load_explicit((global atomic_ulong *)p, memory_order_relaxed, memory_scope_device))
CHASE(chase_scalar, ulong p = first, *(constant ulong *)p)

kernel void chase_lds(ulong first, uint rounds, global ulong *end) {
  local uint cell;
  cell = (uint)&cell + get_local_id(0);
  uint p = *(volatile local uint *)&cell;
  for (uint round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < 32; i++)
      p = *(volatile local uint *)p;
  }
  *end = first + p - (uint)&cell;
}

// Loads the given addresses in order, a wave's worth at a time.
kernel void visit(global const ulong *addresses, uint n, global ulong *end) {
  ulong sum = 0;
  for (uint i = get_local_id(0); i < n; i += get_local_size(0))
    sum += *(global ulong *)addresses[i];
  *end = sum;
}

// Every lane loads the same word, waits for it, and moves on by 64 bytes.
#define STEP                                                       \
  __asm__ volatile("" : "+v"(at) : "v"(*(global const uint *)at)); \
  at += 64;

kernel void walk(global const uint *x, uint before, uint steps) {
  for (int pass = 0; pass < 2; pass++) {
    ulong at = (ulong)x;
    uint left = pass ? steps : before;
    for (; left >= 8; left -= 8) {
      STEP STEP STEP STEP STEP STEP STEP STEP
    }
    for (; left > 0; left--) {
      STEP
    }
  }
}
