// Negative elements become zero.
kernel void relu(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  if (i < n) {
    float x = in[i];
    out[i] = x > 0 ? x : 0;
  }
}
