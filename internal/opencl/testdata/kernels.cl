// targets: gfx803 gfx90a
// options: -cl-std=CL1.2
kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }

__attribute__((work_group_size_hint(8, 16, 32), vec_type_hint(int4)))
kernel void hinted(global int *x) { *x = get_local_size(0) * 1000 + get_local_size(1); }

__attribute__((reqd_work_group_size(512, 1, 1)))
kernel void required(global int *x) { *x = get_local_size(0); }
