load("data/lib.star", "scale")

def scaled(x, factor, stream):
    hip.launch(scale, items = 64, block = 64, args = [factor, x, 64], stream = stream)

x, stream = hip.upload(array.full("f32", 64, 1)), hip.stream()

# A captured graph with memory of its own: x = 2 x, by way of a copy.
stream.begin_capture()
own = hip.malloc_async(256, stream)
hip.memcpy_async(own, x, stream = stream)
scaled(own, 2.0, stream)
hip.memcpy_async(x, own, stream = stream)
hip.free_async(own, stream)
captured = stream.end_capture()
check_equal(len(captured.nodes()), 5)
doubles = captured.instantiate()
doubles.launch(stream)
doubles.launch(stream)
check_equal(hip.download(x, "f32")[0], 4)

# A built graph with a child, and then other work in the same shape.
def build(factor):
    child, graph = hip.graph(), hip.graph()
    child.add(lambda s: scaled(x, factor, s))
    return graph, graph.add(lambda s: scaled(x, 5.0, s), after = [graph.add(child)])

graph, last = build(3.0)
executable = graph.instantiate()
executable.launch()
executable.update(build(7.0)[0])
executable.enable(last, False)
executable.launch()
check_equal(hip.download(x, "f32")[0], 4 * 3 * 5 * 7)
check_equal(hip.attempt(lambda: executable.update(captured)).code, "hipErrorGraphExecUpdateFailure")

# A pool keeps up to its threshold.
pool = hip.pool(release_threshold = "1MiB")
first = hip.malloc_async("1MiB", stream, pool)
hip.free_async(first, stream)
hip.synchronize()
check_equal((pool.sizes().used, pool.sizes().reserved), (0, MiB))
pool.trim()
check_equal(pool.sizes().reserved, 0)

# One page at two addresses.
addresses, page = hip.reserve(8 * KiB), hip.physical(4 * KiB)
page.map(addresses)
page.map(addresses + 4 * KiB)
hip.write_value(addresses, 7, stream)
hip.wait_value(addresses + 4 * KiB, 7)
check_equal(hip.download(addresses, "u32").sum(), 14)
page.unmap(addresses)
page.unmap(addresses + 4 * KiB)
page.release()
hip.unreserve(addresses)

# A prefetch moves managed memory to the GPU and back.
managed, before = hip.malloc_managed("64MiB"), hip.mem_info().free
hip.advise(managed, "coarse-grain")
hip.prefetch(managed)
hip.synchronize()
check(hip.mem_info().free <= before - 64 * MiB, "it takes the GPU's memory")
hip.prefetch(managed, -1)
hip.synchronize()
check(hip.mem_info().free > before - 64 * MiB, "it has left the GPU")
check_equal(hip.attempt(lambda: hip.advise(x, "coarse-grain", on = False)).code, "hipErrorInvalidValue")
