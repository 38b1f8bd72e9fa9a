#define GROUP __builtin_amdgcn_workgroup_id_x()
#define LOCAL __builtin_amdgcn_workitem_id_x()
#define ITEM (GROUP * 256 + LOCAL)

kernel void copy(global double *to, global const double *from, uint n) {
  if (ITEM < n)
    to[ITEM] = from[ITEM];
}

// Each workgroup writes a tile of a matrix that is 1024 floats wide.
kernel void tiles(global float *matrix, uint width) {
  uint across = 1024 / width, height = 256 / width;
  matrix[(GROUP / across * height + LOCAL / width) * 1024 + GROUP % across * width + LOCAL % width] = 1;
}

// A table of 256 KiB is read again and again while a stream goes by.
kernel void reread(global float *table, global const float *stream) {
  if (table[ITEM % 65536] + stream[ITEM] == 1)
    table[0] = 1;
}

kernel void reread_nontemporal(global float *table, global const float *stream) {
  if (table[ITEM % 65536] + __builtin_nontemporal_load(stream + ITEM) == 1)
    table[0] = 1;
}

// Its loads go through the scalar cache.
kernel void scalar_sum(global uint *sum, constant uint *values, uint n) {
  uint total = 0;
#pragma nounroll
  for (uint i = 0; i < n; i += 8)
    total += values[i];
  *sum = total;
}
