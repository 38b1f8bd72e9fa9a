"""Multiply-add rate of the whole GPU for each type."""

types = param("types", ["float", "double"], "types", choices = ["float", "float2", "half", "half2", "double", "int"])

for name in types:
    result(type = name, gflops = hip.microbenchmark("peak", type = name).gflops)
