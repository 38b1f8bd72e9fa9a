// Transposes an n x n matrix through LDS, so that both reads and writes run along rows.
#define SIDE 16

__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void transpose(global const float *in, global float *out, int n) {
  local float tile[SIDE][SIDE + 1]; // the extra column spreads a column over the banks
  int x = get_local_id(0), y = get_local_id(1);
  int left = SIDE * get_group_id(0), top = SIDE * get_group_id(1);
  if (left + x < n && top + y < n)
    tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (top + x < n && left + y < n)
    out[(left + y) * n + top + x] = tile[x][y];
}
