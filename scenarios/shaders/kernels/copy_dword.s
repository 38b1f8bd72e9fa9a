// copy_dword(source, destination) copies one dword.
KERNEL copy_dword
	ARGUMENTS
	LOAD v1, v[2:3]
	WAIT
	STORE v[4:5], v1
	s_endpgm
