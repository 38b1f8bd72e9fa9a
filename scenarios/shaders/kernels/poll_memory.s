// poll_memory(flag, destination) waits for the flag to be 0x5678, and writes that to the destination.
// It does not wait for its loads, so it compares stale values and runs into the counter's limit.
KERNEL poll_memory
	ARGUMENTS
	s_mov_b32 s17, 0
.Lpoll:
	S_POLL s17, s[0:1]
	s_cmp_eq_u32 s17, 0x5678
	s_cbranch_scc0 .Lpoll
	v_mov_b32 v1, 0x5678
	STORE v[4:5], v1
	s_endpgm
