// atomic_inc(counter) adds 1 for each work-item.
KERNEL atomic_inc
	ARGUMENTS
.if GFX == 7
	v_mov_b32 v1, -1 // the value at which it would wrap
	flat_atomic_inc v[2:3], v1
.else
	v_mov_b32 v1, 1
	flat_atomic_add v[2:3], v1
.endif
	s_endpgm
