"""Time of a dependent launch against its size: the launch bounds it first, then the dispatcher or memory."""

sizes = param("sizes", [64 << 10, 512 << 10, 4 << 20], "bytes that a launch touches", min = 16)
blocks = param("blocks", [64, 256], "work-items in a workgroup", min = 1, max = 1024)
submit = param("submit", "stream", "launch each kernel, or replay a graph", choices = ["stream", "graph"])

for block in blocks:
    for size in sizes:
        period = hip.microbenchmark("small-kernels", working_set = size, block = block, submit = submit)
        result(block = block, working_set = size, ns = period.ns, gbps = period.gbps)
