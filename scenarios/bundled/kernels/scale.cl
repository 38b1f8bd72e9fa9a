kernel void scale(float factor, global float *x, uint n) {
  uint i = get_global_id(0);
  if (i < n)
    x[i] *= factor;
}
