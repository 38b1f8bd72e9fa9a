// c = a * b, for row-major matrices of `width` float4s a row. A work-item computes 4x4 elements and a
// workgroup 32x32. Tiles of a pass through LDS; b comes straight from memory.
#define SIDE 8

__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void matmul(global const float4 *a, global const float4 *b, global float4 *c, int width) {
  local float4 tile[4 * SIDE][SIDE];
  int x = get_local_id(0), tileRow = 4 * get_local_id(1);
  int column = get_global_id(0), row = 4 * get_global_id(1);

  float4 sum[4] = {0};
  for (int start = 0; start < width; start += SIDE) {
    for (int r = 0; r < 4; r++)
      tile[tileRow + r][x] = a[(row + r) * width + start + x];
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma nounroll
    for (int k = 0; k < SIDE; k++) {
      int top = 4 * (start + k) * width + column;
      float4 b0 = b[top], b1 = b[top + width], b2 = b[top + 2 * width], b3 = b[top + 3 * width];
      for (int r = 0; r < 4; r++) {
        float4 left = tile[tileRow + r][k];
        sum[r] += left.x * b0 + left.y * b1 + left.z * b2 + left.w * b3;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int r = 0; r < 4; r++)
    c[(row + r) * width + column] = sum[r];
}
