// Each workgroup sums twice its size in values, by a tree in LDS.
#define GROUP 256

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void reduce(global const uint *values, global uint *sums, int n) {
  local uint partial[GROUP];
  int lane = get_local_id(0), i = 2 * GROUP * get_group_id(0) + lane;
  partial[lane] = (i < n ? values[i] : 0) + (i + GROUP < n ? values[i + GROUP] : 0);
  for (int active = GROUP / 2; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < active)
      partial[lane] += partial[lane + active];
  }
  if (lane == 0)
    sums[get_group_id(0)] = partial[0];
}
