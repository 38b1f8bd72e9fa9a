"""Load latency against working set: a step for each cache, then DRAM."""

sizes = param("sizes", [4 << 10, 16 << 10, 64 << 10, 1 << 20, 3 << 20, 6 << 20, 16 << 20, 64 << 20, 512 << 20], "bytes in each chain", min = 128)
path = param("path", "vector", "kind of load", choices = ["vector", "coherent", "scalar", "lds"])

for size in sizes:
    load_time = hip.microbenchmark("pointer-chase", working_set = size, path = path)
    result(working_set = size, cycles = load_time.cycles, ns = load_time.ns)
