// Included before OpenCL sources that may print. Clang links in only the library functions that a
// source calls, and turns printf into calls of __printf_alloc later than that. This is such a call.
__global char *__printf_alloc(unsigned bytes);
__global char *__gfxsim_link_printf(unsigned bytes);
__global char *__gfxsim_link_printf(unsigned bytes) { return __printf_alloc(bytes); }
