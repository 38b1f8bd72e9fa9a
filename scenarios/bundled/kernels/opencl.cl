__attribute__((work_group_size_hint(8, 16, 32), vec_type_hint(int4)))
kernel void hinted(global uint *size) { *size = get_local_size(0); }

__attribute__((reqd_work_group_size(512, 1, 1)))
kernel void required(global uint *size) { *size = get_local_size(0); }

kernel void plain(global uint *size) { *size = get_local_size(0); }

kernel void count(global uint *counter) { atomic_add(counter, 1); }
