// targets: gfx90a gfx942 gfx950
// options: -mllvm -amdgpu-kernarg-preload-count=3
kernel void affine(global uint *out, uint slope, uint base) { out[get_group_id(0)] = slope * get_group_id(0) + base; }
