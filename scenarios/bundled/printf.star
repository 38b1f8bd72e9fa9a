"""Kernel printf through OpenCL's buffer, and launches that could print but do not.

OpenCL ends each line that lacks a newline. A silent launch must give its buffer back, which
AMD's runtime once forgot to do.
"""

items = param("items", 4, "work-items that print", min = 1)
launches = param("launches", 1000, "silent launches", min = 0)

module = hip.module("gfxsim:kernels/printf.hsaco")
hip.launch(module.kernel("greet"), items = items, block = 64, args = [0.5])

maybe = module.kernel("maybe")
for _ in range(launches):
    hip.launch(maybe, grid = 1, block = 1, args = [0])
hip.synchronize()

usage = hip.usage()
result(silent_launches = launches, buffers_held = usage.printf_held, buffers_allocated = usage.printf_allocated)
check(usage.printf_held == 0 and usage.printf_allocated == 1, "the launches should share one buffer, and return it")
