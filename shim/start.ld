/* Keeps the loader from starting Go: see start.c. */
SECTIONS {
  .gfxsim_go : {
    HIDDEN(gfxsim_go_constructor = .);
    KEEP(*go.o(.init_array))
  }
}
INSERT AFTER .data;
