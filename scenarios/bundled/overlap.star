"""Hide copies behind compute: upload, run and download in chunks, on several streams.

speedup is against the first row. With --param memory=pageable most of it goes,
because the copies then block the host.
"""

counts = param("streams", [1, 2, 4], "numbers of streams to try", min = 1, max = 64)
chunks = param("chunks", 8, "pieces of the work", min = 1, max = 4096)
n = param("n", 1 << 18, "elements in a chunk", min = 1, max = 1 << 30)
rounds = param("rounds", 8, "additions to each element, which sets the kernel's length", min = 0, max = 1 << 20)
groups = param("groups", 32, "workgroups of the kernel", min = 1, max = 1 << 20)
kind = param("memory", "pinned", "the kind of host memory", choices = ["pinned", "pageable"])

advance = hip.module("gfxsim:kernels/copies.hsaco").kernel("advance")
values = [array.random("u32", n, seed = chunk) for chunk in range(chunks)]
device = [hip.malloc(4 * n) for _ in values]
streams = [hip.stream() for _ in range(max(counts))]

def host_copy(a):
    if kind == "pageable":
        return a.copy()
    pinned = hip.host_malloc(4 * n)
    pinned.write(a)
    return pinned

first = None
for count in counts:
    host = [host_copy(a) for a in values]
    start = hip.now()
    for chunk in range(chunks):
        stream = streams[chunk % count]
        hip.memcpy_async(device[chunk], host[chunk], stream = stream)
        hip.launch(advance, grid = groups, block = 256, args = [device[chunk], n, rounds], stream = stream)
        hip.memcpy_async(host[chunk], device[chunk], stream = stream)
    hip.synchronize()
    time = hip.now() - start
    first = first or time
    for got, a in zip(host, values):
        check_equal(got if kind == "pageable" else got.read("u32"), a + rounds)
        if kind == "pinned":
            hip.free(got)
    result(streams = count, memory = kind, time_ns = time, speedup = (first * 1000 // time) / 1000)
