// A finite impulse response filter, one sample to a work-item. `before` has the `taps` samples that
// came before in[0], oldest first.
kernel void fir(global const float *in, global const float *before, global const float *weights, global float *out,
                int taps, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float sum = 0;
  for (int age = 0; age < taps; age++) {
    int at = i - age;
    sum += weights[age] * (at >= 0 ? in[at] : before[taps + at]);
  }
  out[i] = sum;
}
