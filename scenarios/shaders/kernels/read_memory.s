// read_memory(flag, buffer, bytes) reads a dword from each 4 KiB of the buffer (64 MiB if bytes is 0),
// round and round, until the flag's dword 0 is 0x5678. It then writes that to the flag's dword 1.
KERNEL read_memory
	ARGUMENTS
	s_cmp_eq_u32 s16, 0
	s_cselect_b32 s16, 64 << 20, s16
	v_mov_b32 v9, s16
	v_mov_b32 v10, 4096
.Lsweep:
	v_mov_b32 v8, 0
.Lpage:
	V_ADD_CO_U32 v6, v8, v4
	V_ADD_CO_CI_U32 v7, 0, v5
	LOAD v1, v[6:7]
	V_ADD_CO_U32 v8, v10, v8
	V_CMP_LT_U32 v8, v9
	s_cbranch_vccnz .Lpage
	S_POLL s17, s[0:1]
	WAIT
	s_cmp_eq_u32 s17, 0x5678
	s_cbranch_scc0 .Lsweep
	v_mov_b32 v1, s17
	ADVANCE v2, v3, 4
	STORE v[2:3], v1
	s_endpgm
