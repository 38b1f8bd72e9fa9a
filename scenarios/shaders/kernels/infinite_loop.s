// infinite_loop() never ends.
KERNEL infinite_loop
.Lagain:
	s_branch .Lagain
	s_endpgm
