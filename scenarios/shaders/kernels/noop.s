// noop() ends at once.
KERNEL noop
	s_endpgm
