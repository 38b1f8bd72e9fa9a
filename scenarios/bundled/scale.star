"""Scale a vector and time it: a small scenario to copy and edit."""

n = param("n", 1 << 20, "elements", min = 1)

# Name your own .hsaco here, or a .hip, .cl or .s file if clang is installed.
scale = hip.module("gfxsim:kernels/scale.hsaco").kernel("scale")

values = array.random("f32", n, seed = 1)
x = hip.upload(values)

start = hip.event().record()
hip.launch(scale, items = n, block = 256, args = [2.0, x, n])
stop = hip.event().record()

check_equal(hip.download(x, "f32"), 2 * values)
result(n = n, time_ns = hip.elapsed(start, stop))
