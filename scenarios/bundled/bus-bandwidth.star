"""Copy time against size, in each direction, from pinned and pageable memory.

As in hipBusBandwidth, time_ns is one blocking copy between two events, or for
bidir an asynchronous copy each way. engine_ns runs from the first step's start
to the last one's end, which is what rocm-bandwidth-test reports.
"""

load("gfxsim:lib/copies.star", "gbps", "paths", "sizes")

smallest = param("min_size", 64, "bytes in the smallest copy", min = 1)
largest = param("max_size", 64 << 20, "bytes in the largest copy", min = 1)
factor = param("factor", 4, "from one size to the next", min = 2)
directions = param("directions", ["h2d", "d2h", "bidir"], "which way", choices = ["h2d", "d2h", "bidir"])
kinds = param("memory", ["pinned", "pageable"], "kinds of host memory", choices = ["pinned", "pageable"])

data = array.random("u8", largest, seed = 1)
target, source = hip.malloc(largest), hip.upload(data)
up, down = hip.stream(), hip.stream()
recorder = hip.transfers()

for kind in kinds:
    sent, received = data, array.zeros("u8", largest)
    if kind == "pinned":
        sent, received = hip.host_malloc(largest), hip.host_malloc(largest)
        sent.write(data)
    for direction in directions:
        for size in sizes(smallest, largest, factor):
            recorder.take()
            start = hip.event().record()
            if direction == "h2d":
                hip.memcpy(target, sent, size)
            elif direction == "d2h":
                hip.memcpy(received, source, size)
            else:
                hip.memcpy_async(target, sent, size, stream = up)
                hip.memcpy_async(received, source, size, stream = down)
            stop = hip.event().record()
            stop.synchronize()
            time, steps = hip.elapsed(start, stop), recorder.take()
            result(
                memory = kind,
                direction = direction,
                size = size,
                path = paths(steps),
                time_ns = time,
                engine_ns = max([step.end for step in steps]) - steps[0].start,
                gbps = gbps(size * (2 if direction == "bidir" else 1), time),
            )
    if directions != ["h2d"]:
        check_equal(received.read("u8") if kind == "pinned" else received, data, kind + " download")
if directions != ["d2h"]:
    check_equal(hip.download(target, "u8"), data, "upload")
