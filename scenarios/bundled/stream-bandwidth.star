"""Bandwidth of streaming kernels against occupancy: latency bounds it first, then memory."""

size = param("size", 16 << 20, "bytes in all the arrays together; a grid of 2^30 wraps around them", min = 1024)
operations = param("operations", ["read"], "kernels", choices = ["read", "write", "scale", "add", "triad"])
blocks = param("blocks", [64, 256, 1024], "work-items in a workgroup", min = 1, max = 1024)
groups = param("groups_per_cu", 2, "most workgroups on a multiprocessor; 0 sets no limit", min = 0, max = 64)

for operation in operations:
    for block in blocks:
        rate = hip.microbenchmark("stream", working_set = size, operation = operation, block = block, groups_per_cu = groups, grid = "wrapped")
        result(operation = operation, block = block, gbps = rate.gbps)
