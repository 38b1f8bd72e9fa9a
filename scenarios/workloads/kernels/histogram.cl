// Counts values below `bins`. A workgroup counts its share in LDS, then adds that to `counts`.
#define GROUP 256
#define MAX_BINS 1024

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void histogram(global const uint *values, global uint *counts, int bins, int n) {
  local uint partial[MAX_BINS];
  int lane = get_local_id(0), stride = get_global_size(0);
  for (int bin = lane; bin < bins; bin += GROUP)
    partial[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = get_global_id(0); i < n; i += stride)
    atomic_inc(&partial[values[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int bin = lane; bin < bins; bin += GROUP)
    if (partial[bin] != 0)
      atomic_add(&counts[bin], partial[bin]);
}
