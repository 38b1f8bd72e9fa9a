// Package oracles holds no code of the product. Its tests run other people's
// OpenCL programs on gfxsim, and compare gfxsim with another OpenCL implementation.
// docs/opencl.md has the commands and the results.
package oracles
