// One pass of a bitonic sorting network. A work-item orders two keys that lie `distance` apart, within
// runs of `run` keys that alternately rise and fall. Both are powers of two.
kernel void bitonic(global uint *keys, uint run, uint distance, uint pairs) {
  uint pair = get_global_id(0);
  if (pair >= pairs)
    return;
  uint i = 2 * pair - (pair & (distance - 1));
  uint first = keys[i], second = keys[i + distance];
  bool rising = (i & run) == 0;
  if ((first > second) == rising) {
    keys[i] = second;
    keys[i + distance] = first;
  }
}
