// y = a * x for a matrix in compressed sparse rows, one row to a work-item.
kernel void spmv(global const int *starts, global const int *columns, global const float *values, global const float *x,
                 global float *y, int rows) {
  int row = get_global_id(0);
  if (row >= rows)
    return;
  float sum = 0;
  for (int i = starts[row], end = starts[row + 1]; i < end; i++)
    sum += values[i] * x[columns[i]];
  y[row] = sum;
}
