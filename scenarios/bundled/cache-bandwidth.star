"""Read bandwidth against working set, from L1 outwards.

In shared-read every workgroup reads the same buffer, so it shows L1 and L2.
In chunked-read each reads a chunk of its own, so it shows L2, L3 and DRAM, and takes longer.
"""

sizes = param("sizes", [8 << 10, 16 << 10, 64 << 10, 1 << 20], "bytes in each buffer", min = 32)
pattern = param("pattern", "shared-read", "who reads what", choices = ["shared-read", "chunked-read"])

for size in sizes:
    result(working_set = size, gbps = hip.microbenchmark(pattern, working_set = size).gbps)
