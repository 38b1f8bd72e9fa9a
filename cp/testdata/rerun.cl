// Reads the even words of a buffer, and writes the odd ones.
kernel void interleaved(global uint *data) {
  size_t i = 2 * get_global_id(0);
  data[i + 1] = data[i] * 3;
}

// Only the last workgroup reads, and it reads what the first wrote.
kernel void last_reads_first(global uint *data) {
  uint value = 1;
  if (get_group_id(0) == get_num_groups(0) - 1)
    value = data[0];
  data[get_global_id(0)] = value;
}
