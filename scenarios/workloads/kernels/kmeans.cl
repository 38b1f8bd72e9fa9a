// The GPU's half of k-means, one point to a work-item. The host moves the centres.

// Turns a row for each point into a row for each feature, which lanes read together.
kernel void by_feature(global const float *points, global float *columns, int n, int features) {
  int point = get_global_id(0);
  if (point >= n)
    return;
  for (int f = 0; f < features; f++)
    columns[f * n + point] = points[point * features + f];
}

// Finds each point's nearest centre.
kernel void assign(global const float *columns, global const float *centres, global int *nearest, int n, int features,
                   int clusters) {
  int point = get_global_id(0);
  if (point >= n)
    return;
  int best = 0;
  float least = INFINITY;
  for (int c = 0; c < clusters; c++) {
    float squares = 0;
    for (int f = 0; f < features; f++) {
      float d = columns[f * n + point] - centres[c * features + f];
      squares += d * d;
    }
    if (squares < least) {
      least = squares;
      best = c;
    }
  }
  nearest[point] = best;
}
