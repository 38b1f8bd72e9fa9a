"""Passes over managed memory, from half to twice the size of the GPU's.

A row has the time of the last pass. Once the buffer does not fit, evicting the
oldest block loses each just before it is used again: try --set
paging.eviction=random. The driver's times are estimates.
"""

load("gfxsim:lib/paging.star", "check_all", "incrementer", "share")

machine.prefer("mi210", "runtime.xnack=true", "gpu.dram.size=64MiB")

percents = param("percents", [50, 90, 110, 150, 200], "size of the buffer, against the GPU's memory", min = 1, max = 1000)
passes = param("passes", 2, "kernels over each buffer", min = 1)

increment = incrementer()

for percent in percents:
    size = share(hip.mem_info().total, percent)
    if size > 1 * GiB:
        refuse("%d%% of the GPU's memory is over 1 GiB; make it smaller with --set gpu.dram.size=64MiB" % percent)
    buffer = hip.malloc_managed(size)
    times = []
    for _ in range(passes):
        start = hip.now()
        increment(buffer, size)
        hip.synchronize()
        times.append(hip.now() - start)
    check_all(buffer.read("u32"), passes)
    hip.free(buffer)
    result(percent = percent, size = size, first_pass_ns = times[0], last_pass_ns = times[-1], gbps = size / times[-1])
