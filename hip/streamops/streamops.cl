// The kernels behind hipStreamWaitValue and hipStreamWriteValue. One work-item runs each.
// options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define ORDER(order) memory_order_##order, memory_scope_all_svm_devices

enum { AT_LEAST, EQUAL, ANY_BIT, NOR };

kernel void wait_value(global void *word, ulong value, ulong mask, uint wide, uint condition) {
  for (;;) {
    ulong seen = mask & (wide ? atomic_load_explicit((global atomic_ulong *)word, ORDER(acquire))
                              : atomic_load_explicit((global atomic_uint *)word, ORDER(acquire)));
    if (condition == AT_LEAST ? seen >= value
        : condition == EQUAL  ? seen == value
        : condition == ANY_BIT ? (seen & value) != 0
                               : (~(seen | value) & mask) != 0)
      return;
    __builtin_amdgcn_s_sleep(1);
  }
}

kernel void write_value(global void *word, ulong value, ulong mask, uint wide, uint condition) {
  if (wide)
    atomic_store_explicit((global atomic_ulong *)word, value, ORDER(release));
  else
    atomic_store_explicit((global atomic_uint *)word, (uint)value, ORDER(release));
}
