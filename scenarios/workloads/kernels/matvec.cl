// The two matrix-vector products of atax and bicg, one result to a work-item. Like the textbook
// versions, they accumulate in memory.

// out = a * v. Neighbouring lanes read a whole row apart.
kernel void by_rows(global const float *a, global const float *v, global float *out, int n) {
  int row = get_global_id(0);
  if (row >= n)
    return;
  out[row] = 0;
  for (int column = 0; column < n; column++)
    out[row] += a[row * n + column] * v[column];
}

// out = transpose(a) * v. Neighbouring lanes read neighbouring elements.
kernel void by_columns(global const float *a, global const float *v, global float *out, int n) {
  int column = get_global_id(0);
  if (column >= n)
    return;
  out[column] = 0;
  for (int row = 0; row < n; row++)
    out[column] += a[row * n + column] * v[row];
}
