"""Explicit copies against prefetching, demand paging and access in place.

The host fills a buffer, kernels update its first part, and the host reads
that part back. A copy or a prefetch moves the whole buffer, as a program must
that cannot tell which part will be used. The driver's times are estimates.
"""

load("gfxsim:lib/paging.star", "ITEM", "check_all", "incrementer", "share")

machine.prefer("mi210", "runtime.xnack=true")

size = param("size", 8 * MiB, "bytes in the buffer", min = 4 * KiB, max = 1 * GiB) // ITEM * ITEM
percents = param("used_percent", [5, 100], "share of it that the kernels use", min = 1, max = 100)
all_passes = param("passes", [1, 8], "kernels between the host's accesses", min = 1)
STRATEGIES = ["copy", "prefetch", "demand", "in-place"]
strategies = param("strategies", STRATEGIES, "how the data reaches the kernels", choices = STRATEGIES)

HOST = -1
increment = incrementer()
ones = array.full("u32", size // 4, 1)

def measure(strategy, used, passes):
    on_host = hip.host_malloc(size) if strategy == "copy" else hip.malloc_managed(size)
    on_device = hip.malloc(size) if strategy == "copy" else on_host
    on_host.write(ones)
    if strategy == "in-place":
        hip.advise(on_host, "accessed-by", device = 0)

    start = hip.now()
    if strategy == "copy":
        hip.memcpy(on_device, on_host, size)
    elif strategy == "prefetch":
        hip.prefetch(on_host, 0)
    hip.synchronize()
    arrived = hip.now()
    for _ in range(passes):
        increment(on_device, used)
    hip.synchronize()
    computed = hip.now()
    if strategy == "copy":
        hip.memcpy(on_host, on_device, size)
    elif strategy == "prefetch":
        hip.prefetch(on_host, HOST)
    check_all(on_host.read("u32", used // 4), 1 + passes)
    end = hip.now()

    hip.free(on_host)
    if strategy == "copy":
        hip.free(on_device)
    return dict(in_ns = arrived - start, kernels_ns = computed - arrived, out_ns = end - computed, total_ns = end - start)

for strategy in strategies:  # the first use of a queue or a copy engine is slow
    measure(strategy, ITEM, 1)
for percent in percents:
    for passes in all_passes:
        for strategy in strategies:
            result(strategy = strategy, used_percent = percent, passes = passes, **measure(strategy, share(size, percent), passes))
