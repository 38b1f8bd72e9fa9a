// targets: gfx90a gfx942
// options: -cl-std=CL2.0 -mcode-object-version=6
#include "basic.cl"
