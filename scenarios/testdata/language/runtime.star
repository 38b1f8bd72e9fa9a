load("data/lib.star", "scale")

check_equal(hip.properties().warp_size, 64)
check_equal(machine.get("gpu.l2.size"), 4 * MiB)

began = hip.now()
hip.sleep("1.5us")
hip.sleep(2 * us)
check_equal(hip.now() - began, 3500)

# A kernel works in pinned memory, on a stream, between two events.
x = hip.host_malloc("1KiB")
x.write(array.arange("f32", 256))
stream = hip.stream(priority = "high", cus = range(8))
start = hip.event().record(stream)
hip.launch(scale, grid = [2, 1], block = 64, args = [2, x + 512, 128], stream = stream)
stop = hip.event().record(stream)
check(not stop.done())
hip.wait_event(stop)
hip.synchronize(stream)
check(stream.done() and hip.elapsed(start, stop) > 0)
check_close(hip.elapsed(start, stop), stop.time() - start.time(), atol = 1)
check_equal(x.read("f32"), list(range(128)) + list(range(256, 512, 2)))

# A registered array is the script's own memory.
mine = array.full("f32", 64, 1)
hip.launch(scale, items = 64, block = 64, args = [0.5, hip.host_register(mine), 64])
hip.synchronize()
hip.host_unregister(mine)
check_equal(mine.sum(), 32)

free = hip.mem_info().free
big = hip.malloc(GiB)
check_equal(free - hip.mem_info().free, GiB)
hip.free(big)

# Errors can be looked at, and a fault stays in its own process.
check_equal(hip.attempt(hip.synchronize), None)
check_equal(hip.attempt(lambda: hip.free(big)).code, "hipErrorInvalidValue")
other = hip.process()
other.launch(other.module("gfxsim:kernels/scale.hsaco").kernel("scale"), grid = 1, block = 1, args = [1, None, 1])
check_equal(other.attempt(other.synchronize).code, "hipErrorIllegalAddress")
hip.synchronize()
