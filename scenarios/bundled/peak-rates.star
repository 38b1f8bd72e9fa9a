"""Multiply-add rate of the whole GPU for each type."""

known = [scalar + width for scalar in ["float", "half", "double", "int", "fastint"] for width in ["", "2", "4", "8", "16"]]
types = param("types", ["float", "double"], "types; fastint multiplies 24 bits", choices = known)

for name in types:
    result(type = name, gflops = hip.microbenchmark("peak", type = name).gflops)
