"""Rounds of create a view, launch and release keep the runtime's memory flat.

Each queue reuses its command buffers, a view gives up its reference, and released
buffers wait in a cache of at most runtime.resource_cache bytes.
"""

rounds = param("rounds", 10000, "rounds of create a view, launch, release", min = 1)
renew = param("renew", 100, "rounds after which the buffer is replaced by one of another size", min = 1)

count = hip.module("gfxsim:kernels/opencl.hsaco").kernel("count")
limit = machine.get("runtime.resource_cache")
first = None

for start in range(0, rounds, renew):
    launches = min(renew, rounds - start)
    buffer = hip.resource(MiB + start // renew % 256 * 4 * KiB)
    for _ in range(launches):
        view = buffer.view(256, 4)
        hip.launch(count, grid = 1, block = 1, args = [view.pointer()])
        view.release()
    check_equal(hip.download(buffer.pointer() + 256, "u32", 1)[0], launches, "the launches that reached the buffer")
    buffer.release()

    usage = hip.usage()
    result(rounds = start + launches, live_bytes = usage.live, command_bytes = usage.commands, cached_bytes = usage.cached, resources = usage.resources)
    first = first or usage
    check((usage.live, usage.commands, usage.resources) == (first.live, first.commands, 0), "memory has grown by round %d" % (start + launches))
    check(usage.cached <= limit, "the cache has outgrown its limit")

print("after %d rounds: %d bytes live, %d in command buffers, %d cached" % (rounds, usage.live, usage.commands, usage.cached))
